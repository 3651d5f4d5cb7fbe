#include "report/analysis/event_details.h"

#include "report/analysis/gpu/launch_owners.h"
#include "report/format.h"
#include "report/index/runs.h"

#define LINKS_MAX 100

typedef struct {
    Pool *pool;
    GArray *list; /* Of EventFact. */
} Facts;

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

EventRef event_ref(const NsysIndex *index, uint32_t event)
{
    const Name *name = index_name(index, event_name(index, event));
    return (EventRef){
        .id = event,
        .lane = lane_of(index, event)->shown_as,
        .kind = event_kind_word(event_kind(index, event)),
        .name = index_text(index, name->text),
        .short_name = index_text(index, name->short_text),
        .span = event_window(index, event),
    };
}

G_GNUC_PRINTF(3, 4)
static void add_detail(const Facts *details, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_vals(details->list, &(EventFact){label, pool_text(details->pool, value)}, 1);
}

static void describe_kernel(const Detail *detail, const Facts *details)
{
    const uint32_t *grid = detail->kernel.grid;
    const uint32_t *block = detail->kernel.block;
    add_detail(details, "Grid", "%u × %u × %u", grid[0], grid[1], grid[2]);
    add_detail(details, "Block", "%u × %u × %u", block[0], block[1], block[2]);
    add_detail(details, "Registers per thread", "%u", detail->kernel.registers);
    add_detail(details, "Shared memory", "%s", format_bytes(detail->kernel.shared_bytes).text);
}

static void describe_memory(const Detail *detail, int64_t duration_ns, const Facts *details)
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
    static const char *const causes[] = {
        NULL, "a prefetch", "a page fault", "the driver's guess", "eviction", "access counters"};
    if (detail->memory.cause > 0 && detail->memory.cause < G_N_ELEMENTS(causes)) {
        add_detail(details, "Caused by", "%s", causes[detail->memory.cause]);
    }
}

static void describe_place(const NsysIndex *index, const Lane *lane, const Facts *details)
{
    const Group *group = index_group(index, lane->group);
    if (group->parent < lane->group) {
        bool on_gpu = group->kind == GROUP_STREAM;
        add_detail(details, on_gpu ? "Device" : "Process", "%s",
                   index_text(index, index_group(index, group->parent)->label));
        add_detail(details, on_gpu ? "Stream" : "Thread", "%s", index_text(index, group->label));
    }
}

/* The innermost operator, and the innermost other range, around a launch. */
static void describe_launch(const NsysIndex *index, uint32_t call, const Facts *details)
{
    g_autoptr(Pool) pool = pool_create();
    const GArray *ranges = ranges_around_call(pool, index, lane_of(index, call)->group, call);
    const char *innermost[2] = {NULL};
    for (guint i = 0; i < ranges->len; i++) {
        const char *text = g_array_index(ranges, const char *, i);
        innermost[range_is_operator(text)] = text;
    }
    if (innermost[true]) {
        add_detail(details, "Launched by operator", "%s", innermost[true]);
    }
    if (innermost[false]) {
        add_detail(details, "Launched in range", "%s", innermost[false]);
    }
}

static void describe(const NsysIndex *index, uint32_t event, const Facts *details)
{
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
    } else if (kind == KIND_PAGE_FAULT) {
        add_detail(details, "Faults", "%s", format_count(detail->faults.count).text);
    } else if (kind == KIND_CUDA_API && detail->call.result != 0) {
        add_detail(details, "Returned", "%u", detail->call.result);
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
        describe_launch(index, call, details);
    }
    describe_place(index, lane, details);
}

static void add_link(const NsysIndex *index, uint32_t event, GArray *links)
{
    EventRef link = event_ref(index, event);
    g_array_append_val(links, link);
}

static void list_links(const NsysIndex *index, uint32_t event, GArray *links)
{
    LaneKind kind = lane_of(index, event)->kind;
    if (kind == LANE_GPU && event_launcher(index, event) != NO_ID) {
        add_link(index, event_launcher(index, event), links);
    }
    for (size_t nth = 0; kind == LANE_CUDA_API && nth < LINKS_MAX; nth++) {
        uint32_t work = event_launched(index, event, nth);
        if (work == NO_ID) {
            break;
        }
        add_link(index, work, links);
    }
}

EventDetails *event_details(Pool *pool, const NsysIndex *index, int64_t id, Error **error)
{
    if (id < 0 || (uint64_t)id >= index_event_count(index)) {
        error_set(error, ERROR_NOT_FOUND, "event_not_found",
                  "Pick an event from the timeline or from a search.",
                  "The report has no such event.");
        return NULL;
    }
    EventDetails *event = pool_new(pool, EventDetails);
    *event = (EventDetails){event_ref(index, (uint32_t)id), pool_list(pool, sizeof(EventFact)),
                            pool_list(pool, sizeof(EventRef))};
    describe(index, (uint32_t)id, &(Facts){pool, event->details});
    list_links(index, (uint32_t)id, event->links);
    return event;
}

int64_t event_longest_at(const NsysIndex *index, int64_t lane, ReportWindow window)
{
    Run run = {0, 0};
    if (lane >= 0 && lane < index->overview.shown_lanes &&
        !lane_is_graph(index_lane(index, (size_t)lane))) {
        run = run_within(index, index_lane(index, (size_t)lane)->run, window);
    }
    return run.count > 0 ? (int64_t)run_longest(index, run).event : -1;
}
