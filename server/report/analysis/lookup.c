/* Single events: their details, their links, and the search for them. */
#include <string.h>

#include "base/json.h"
#include "report/analysis/queries.h"
#include "report/format.h"
#include "report/index/runs.h"

#define LINKS_MAX 100

static const Lane *lane_of(const NsysIndex *index, uint32_t event)
{
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        if (!lane_is_graph(lane) && event >= lane->run.first && event < run_end(lane->run)) {
            return lane;
        }
    }
    return index_lane(index, 0); /* Only in a damaged index. */
}

static json_t *event_ref(const NsysIndex *index, uint32_t event)
{
    const Name *name = index_name(index, event_name(index, event));
    return json_pack(
        "{sI sI ss so so sI sI}", "id", (json_int_t)event, "lane",
        (json_int_t)lane_of(index, event)->shown_as, "kind",
        event_kind_word(event_kind(index, event)), "name", json_text(index_text(index, name->text)),
        "short_name", json_text(index_text(index, name->short_text)), "start_ns",
        (json_int_t)event_start(index, event), "end_ns", (json_int_t)event_end(index, event));
}

G_GNUC_PRINTF(3, 4)
static void add_detail(json_t *details, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(details, json_pack("{ss so}", "label", label, "value", json_text(value)));
}

static void describe_kernel(const Detail *detail, json_t *details)
{
    const uint32_t *grid = detail->kernel.grid;
    const uint32_t *block = detail->kernel.block;
    add_detail(details, "Grid", "%u × %u × %u", grid[0], grid[1], grid[2]);
    add_detail(details, "Block", "%u × %u × %u", block[0], block[1], block[2]);
    add_detail(details, "Registers per thread", "%u", detail->kernel.registers);
    add_detail(details, "Shared memory", "%s", format_bytes(detail->kernel.shared_bytes).text);
}

static void describe_memory(const Detail *detail, int64_t duration_ns, json_t *details)
{
    /* By CUPTI's memory kind. */
    static const char *const kinds[] = {"pageable", "pinned",        "device",        "array",
                                        "managed",  "static device", "static managed"};
    int64_t bytes = CLAMP(detail->memory.bytes, 0, TIME_MAX_NS);
    add_detail(details, "Size", "%s", format_bytes(bytes).text);
    if (duration_ns > 0) {
        add_detail(details, "Throughput", "%.3g GB/s", (double)bytes / (double)duration_ns);
    }
    if (detail->memory.from < G_N_ELEMENTS(kinds)) {
        add_detail(details, "From", "%s memory", kinds[detail->memory.from]);
    }
    if (detail->memory.to < G_N_ELEMENTS(kinds)) {
        add_detail(details, "To", "%s memory", kinds[detail->memory.to]);
    }
}

static void describe_place(const NsysIndex *index, const Lane *lane, json_t *details)
{
    const Group *group = index_group(index, lane->group);
    if (group->parent < lane->group) {
        bool on_gpu = group->kind == GROUP_STREAM;
        add_detail(details, on_gpu ? "Device" : "Process", "%s",
                   index_text(index, index_group(index, group->parent)->label));
        add_detail(details, on_gpu ? "Stream" : "Thread", "%s", index_text(index, group->label));
    }
}

static json_t *describe(const NsysIndex *index, uint32_t event)
{
    json_t *details = json_array();
    const Detail *detail = event_detail(index, event);
    EventKind kind = event_kind(index, event);
    int64_t launched_ns = kind == KIND_NVTX ? event_projection(index, event).gpu_ns : 0;
    if (kind == KIND_KERNEL) {
        describe_kernel(detail, details);
    } else if (kind == KIND_COPY || kind == KIND_FILL) {
        describe_memory(detail, event_duration(index, event), details);
    } else if (kind == KIND_PYTHON) {
        add_detail(details, "File", "%s", index_text(index, detail->python.file));
        add_detail(details, "Line", "%u", detail->python.line);
        add_detail(details, "Function", "%s", index_text(index, detail->python.function));
    } else if (kind == KIND_CELL) {
        add_detail(details, "Source", "%s", index_text(index, detail->cell.source));
    } else if (launched_ns > 0) {
        add_detail(details, "GPU work launched", "%s", format_ns(launched_ns).text);
    }
    const Lane *lane = lane_of(index, event);
    uint32_t call = lane->kind == LANE_GPU ? event_launcher(index, event) : NO_ID;
    if (call != NO_ID) {
        int64_t latency_ns = event_start(index, event) - event_start(index, call);
        add_detail(details, "Started after its launch by", "%s",
                   format_ns(MAX(latency_ns, 0)).text);
    }
    describe_place(index, lane, details);
    return details;
}

static json_t *list_links(const NsysIndex *index, uint32_t event)
{
    json_t *links = json_array();
    LaneKind kind = lane_of(index, event)->kind;
    if (kind == LANE_GPU && event_launcher(index, event) != NO_ID) {
        json_array_append_new(links, event_ref(index, event_launcher(index, event)));
    }
    for (size_t nth = 0; kind == LANE_CUDA_API && nth < LINKS_MAX; nth++) {
        uint32_t work = event_launched(index, event, nth);
        if (work == NO_ID) {
            break;
        }
        json_array_append_new(links, event_ref(index, work));
    }
    return links;
}

json_t *nsys_event(const NsysIndex *index, int64_t id, Error **error)
{
    if (id < 0 || (uint64_t)id >= index_event_count(index)) {
        error_set(error, ERROR_NOT_FOUND, "event_not_found",
                  "Pick an event from the timeline or from a search.",
                  "The report has no such event.");
        return NULL;
    }
    json_t *event = event_ref(index, (uint32_t)id);
    json_object_set_new(event, "details", describe(index, (uint32_t)id));
    json_object_set_new(event, "links", list_links(index, (uint32_t)id));
    return event;
}

json_t *nsys_event_at(const NsysIndex *index, int64_t lane, ReportWindow window, Error **error)
{
    Run run = {0, 0};
    if (lane >= 0 && lane < index->overview.shown_lanes &&
        !lane_is_graph(index_lane(index, (size_t)lane))) {
        run = run_within(index, index_lane(index, (size_t)lane)->run, window);
    }
    return nsys_event(index, run.count > 0 ? (int64_t)run_longest(index, run).event : -1, error);
}

/* A flag for each label: whether its name matches. */
static bool *match_labels(const NsysIndex *index, const NsysSearch *search)
{
    g_autofree char *valid = g_utf8_make_valid(search->text, -1);
    g_autofree char *needle = g_utf8_casefold(valid, -1);
    size_t name_count = index_count(index, SECTION_NAMES);
    g_autofree bool *names = g_new0(bool, name_count);
    for (uint32_t name = 0; name < name_count; name++) {
        const char *text = index_text(index, index_name(index, name)->text);
        if (search->exact) {
            names[name] = g_str_equal(text, valid);
        } else if (needle[0] != '\0' && g_str_is_ascii(text)) {
            names[name] = strcasestr(text, needle) != NULL;
        } else if (needle[0] != '\0' && g_utf8_validate(text, -1, NULL)) {
            g_autofree char *folded = g_utf8_casefold(text, -1);
            names[name] = strstr(folded, needle) != NULL;
        }
    }
    size_t label_count = index_count(index, SECTION_LABELS);
    bool *labels = g_new0(bool, label_count + 1);
    for (uint32_t label = 0; label < label_count; label++) {
        labels[label] = names[label_name(index, label)];
    }
    return labels;
}

/* A place in the order of matches. */
typedef struct {
    int64_t start_ns;
    int64_t event;
} Place;

static bool is_before(Place a, Place b)
{
    return a.start_ns < b.start_ns || (a.start_ns == b.start_ns && a.event < b.event);
}

/* The matches on one side of the cursor. */
typedef struct {
    int64_t count;
    Place first;
    Place last;
} Side;

static void side_add(Side *side, Place place)
{
    side->first = side->count == 0 || is_before(place, side->first) ? place : side->first;
    side->last = side->count == 0 || is_before(side->last, place) ? place : side->last;
    side->count++;
}

json_t *nsys_search(const NsysIndex *index, const NsysSearch *search)
{
    size_t events = index_event_count(index);
    size_t labels = index_count(index, SECTION_LABELS);
    Place cursor = {search->from_ns, -1};
    if (search->from_event >= 0 && (uint64_t)search->from_event < events) {
        /* The event itself belongs to the side that the search leaves. */
        cursor = (Place){event_start(index, (uint32_t)search->from_event),
                         search->from_event + !search->backward};
    }
    g_autofree bool *matches = match_labels(index, search);
    Side before = {0};
    Side after = {0};
    for (uint32_t event = 0; event < events; event++) {
        if (matches[MIN(event_label(index, event), labels)]) {
            Place place = {event_start(index, event), event};
            side_add(is_before(place, cursor) ? &before : &after, place);
        }
    }
    json_int_t count = before.count + after.count;
    if (count == 0) {
        return json_pack("{si sn sn}", "count", 0, "position", "event");
    }
    Place found = after.count > 0 ? after.first : before.first;
    json_int_t position = after.count > 0 ? before.count + 1 : 1;
    if (search->backward) {
        found = before.count > 0 ? before.last : after.last;
        position = before.count > 0 ? before.count : count;
    }
    return json_pack("{sI sI so}", "count", count, "position", position, "event",
                     event_ref(index, (uint32_t)found.event));
}
