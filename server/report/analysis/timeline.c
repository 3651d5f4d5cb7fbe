/* The timeline: its lanes, and what they show in a window. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/limits.h"
#include "report/analysis/queries.h"
#include "report/index/runs.h"

/* A screen full of dense lanes takes a few megabytes. */
#define REPLY_BYTES_MAX (64 * MIB)
#define PERCENT 100
#define LOOK_AHEAD_PX 4

static const char *lane_label(const Lane *lane)
{
    static const char *const labels[LANE_KIND_COUNT] = {
        "Cells", "Busy", "GPU work", "CPU", "Python", "NVTX", "CUDA API", "OS runtime",
    };
    return labels[lane->kind];
}

static json_t *group_json(const NsysIndex *index, size_t id)
{
    static const char *const kinds[GROUP_KIND_COUNT] = {"cells", "gpu", "stream", "process",
                                                        "thread"};
    const Group *group = index_group(index, id);
    return json_pack("{sI so? ss so sb}", "id", (json_int_t)id, "parent",
                     group->parent < id ? json_integer(group->parent) : NULL, "kind",
                     kinds[group->kind % GROUP_KIND_COUNT], "label",
                     json_text(index_text(index, group->label)), "idle", group->idle != 0);
}

json_t *nsys_lanes(const NsysIndex *index)
{
    json_t *groups = json_array();
    for (size_t id = 0; id < index_count(index, SECTION_GROUPS); id++) {
        json_array_append_new(groups, group_json(index, id));
    }
    json_t *lanes = json_array();
    for (size_t id = 0; id < index->overview.shown_lanes; id++) {
        const Lane *lane = index_lane(index, id);
        json_array_append_new(lanes,
                              json_pack("{sI sI ss ss sI sI}", "id", (json_int_t)id, "group",
                                        (json_int_t)lane->group, "kind", lane_kind_word(lane->kind),
                                        "label", lane_label(lane), "depth", (json_int_t)lane->depth,
                                        "count", (json_int_t)lane->run.count));
    }
    return json_pack("{so so}", "groups", groups, "lanes", lanes);
}

enum {
    START,
    DURATION,
    NAME,
    COUNT,
    BUSY,
    COLUMN_COUNT
};

typedef struct {
    const NsysIndex *index;
    ReportWindow window;
    size_t width_px;
    int64_t *edges_ns;              /* Where each pixel starts, and the last one ends. */
    uint32_t *firsts;               /* In one lane, the first event at or after each of those. */
    int64_t *columns[COLUMN_COUNT]; /* One lane's items. */
    size_t item_count;
    uint32_t *name_slots; /* By name: its position in `names` plus one, or 0. */
    GArray *names;
    GString *out;
} Painter;

/* Writes a number's digits two at a time. Formatting is most of a reply's cost. */
static char *put_number(char *out, int64_t number)
{
    static const char pairs[] =
        "00010203040506070809101112131415161718192021222324252627282930313233"
        "34353637383940414243444546474849505152535455565758596061626364656667"
        "6869707172737475767778798081828384858687888990919293949596979899";
    enum {
        DIGITS_MAX = 20
    };
    uint64_t rest = (uint64_t)number;
    if (number < 0) {
        *out++ = '-';
        rest = -rest;
    }
    if (rest < 10) {
        *out = (char)('0' + rest);
        return out + 1;
    }
    char *end = out + 2;
    for (uint64_t bound = 100; rest >= bound; bound *= 10) {
        end++;
    }
    char *next = end;
    for (; rest >= 10; rest /= 100) {
        next -= 2;
        memcpy(next, pairs + (2 * (rest % 100)), 2);
    }
    if (next > out) {
        *out = (char)('0' + rest);
    }
    return end;
}

static void put_array(GString *out, const char *key, const int64_t *numbers, size_t count)
{
    const size_t number_bytes_max = sizeof "-9223372036854775808";
    g_string_append(g_string_append(g_string_append(out, ",\""), key), "\":[");
    size_t length = out->len;
    g_string_set_size(out, length + (count * number_bytes_max));
    char *next = out->str + length;
    for (size_t i = 0; i < count; i++) {
        next = put_number(next, numbers[i]);
        *next++ = ',';
    }
    g_string_truncate(out, (size_t)(next - out->str) - (count > 0));
    g_string_append_c(out, ']');
}

/* From 1 to 100, so that even a sliver of work shows. */
static int64_t percentage(uint64_t part_ns, int64_t whole_ns)
{
    if (whole_ns <= 0 || part_ns >= (uint64_t)whole_ns) {
        return PERCENT;
    }
    return MAX(1, (((int64_t)part_ns * PERCENT) + (whole_ns / 2)) / whole_ns);
}

/* Adds one item for the events of `run`, whose durations sum to `busy_ns`. */
static void add_item(Painter *painter, Run run, uint64_t busy_ns)
{
    const NsysIndex *index = painter->index;
    uint32_t label = run.count == 1 ? event_label(index, run.first) : run_longest(index, run).label;
    uint32_t name = label_name(index, label);
    if (painter->name_slots[name] == 0) {
        g_array_append_val(painter->names, name);
        painter->name_slots[name] = painter->names->len;
    }
    int64_t start_ns = event_start(index, run.first);
    int64_t duration_ns = event_end(index, run_end(run) - 1) - start_ns;
    size_t item = painter->item_count++;
    painter->columns[START][item] = start_ns;
    painter->columns[DURATION][item] = duration_ns;
    painter->columns[NAME][item] = painter->name_slots[name] - 1;
    painter->columns[COUNT][item] = run.count;
    painter->columns[BUSY][item] = run.count == 1 ? PERCENT : percentage(busy_ns, duration_ns);
}

/* The events that start in one pixel become one item, except for a last one that is wider than the
 * pixel: that keeps its own name and bounds. */
static void add_pixel(Painter *painter, Run run, int64_t pixel_ns)
{
    const NsysIndex *index = painter->index;
    uint32_t last = run_end(run) - 1;
    bool wide_last = run.count > 1 && event_duration(index, last) > pixel_ns;
    run.count -= wide_last;
    add_item(painter, run, run.count > 1 ? run_total(index, run) : 0);
    if (wide_last) {
        add_item(painter, (Run){last, 1}, 0);
    }
}

static void look_ahead(const Painter *painter, size_t pixel)
{
    index_prefetch(painter->index, painter->firsts[MIN(pixel + LOOK_AHEAD_PX, painter->width_px)]);
}

static void paint_events(Painter *painter, Run lane)
{
    static const char *const keys[COLUMN_COUNT] = {"start_ns", "duration_ns", "name", "count",
                                                   "busy"};
    const NsysIndex *index = painter->index;
    const int64_t *edges_ns = painter->edges_ns;
    Run rest = run_within(index, lane, painter->window);
    painter->item_count = 0;
    if (rest.count > 0 && event_start(index, rest.first) < painter->window.start_ns) {
        add_item(painter, (Run){rest.first++, 1}, 0);
        rest.count--;
    }
    run_seek_all(index, rest, edges_ns, painter->width_px + 1, painter->firsts);
    for (size_t pixel = 0; pixel < painter->width_px; pixel++) {
        const uint32_t *first = painter->firsts + pixel;
        if (first[1] > first[0]) {
            look_ahead(painter, pixel);
            add_pixel(painter, (Run){first[0], first[1] - first[0]},
                      edges_ns[pixel + 1] - edges_ns[pixel]);
        }
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        put_array(painter->out, keys[column], painter->columns[column], painter->item_count);
    }
}

/* The busy time, modulo 2^64, before `time_ns`; `next` is the first interval to start after it. */
static uint64_t busy_until(const NsysIndex *index, Run lane, uint32_t next, int64_t time_ns)
{
    int64_t beyond_ns = next > lane.first ? MAX(event_end(index, next - 1) - time_ns, 0) : 0;
    return index_busy_before(index, next) - (uint64_t)beyond_ns;
}

static void paint_graph(Painter *painter, Run lane)
{
    const NsysIndex *index = painter->index;
    const int64_t *edges_ns = painter->edges_ns;
    int64_t *levels = painter->columns[BUSY];
    run_seek_all(index, run_within(index, lane, painter->window), edges_ns, painter->width_px + 1,
                 painter->firsts);
    uint64_t before_ns = busy_until(index, lane, painter->firsts[0], edges_ns[0]);
    for (size_t pixel = 0; pixel < painter->width_px; pixel++) {
        int64_t end_ns = edges_ns[pixel + 1];
        look_ahead(painter, pixel);
        uint64_t until_ns = busy_until(index, lane, painter->firsts[pixel + 1], end_ns);
        if (end_ns > edges_ns[pixel]) {
            levels[pixel] = until_ns == before_ns
                                ? 0
                                : percentage(until_ns - before_ns, end_ns - edges_ns[pixel]);
        } else {
            /* Several pixels share one nanosecond. */
            levels[pixel] = PERCENT * run_busy(index, lane, (ReportWindow){end_ns, end_ns + 1});
        }
        before_ns = until_ns;
    }
    put_array(painter->out, "levels", levels, painter->width_px);
}

static void paint_lane(Painter *painter, uint32_t id)
{
    const Lane *lane = index_lane(painter->index, id);
    g_string_append_printf(painter->out, "{\"id\":%u,\"kind\":\"%s\",\"label\":\"%s\"", id,
                           lane_kind_word(lane->kind), lane_label(lane));
    if (lane_is_graph(lane)) {
        paint_graph(painter, lane->run);
    } else {
        paint_events(painter, lane->run);
    }
    g_string_append_c(painter->out, '}');
}

static void put_names(Painter *painter)
{
    g_autoptr(json_t) names = json_array();
    g_autoptr(json_t) kinds = json_array();
    for (guint i = 0; i < painter->names->len; i++) {
        uint32_t name = g_array_index(painter->names, uint32_t, i);
        TextId text = index_name(painter->index, name)->short_text;
        json_array_append_new(names, json_text(index_text(painter->index, text)));
        json_array_append_new(kinds, json_string(event_kind_word(name_kind(painter->index, name))));
    }
    g_autofree char *names_text = json_to_text(names);
    g_autofree char *kinds_text = json_to_text(kinds);
    g_string_append_printf(painter->out, ",\"names\":%s,\"kinds\":%s", names_text, kinds_text);
}

static void painter_init(Painter *painter, const NsysIndex *index, ReportWindow window,
                         size_t width_px)
{
    *painter = (Painter){
        .index = index,
        .window = window,
        .width_px = width_px,
        .edges_ns = g_new(int64_t, width_px + 1),
        .firsts = g_new0(uint32_t, width_px + 1),
        .name_slots = g_new0(uint32_t, index_count(index, SECTION_NAMES)),
        .names = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .out = g_string_new(NULL),
    };
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        painter->columns[column] = g_new(int64_t, (2 * width_px) + 1);
    }
    /* The pixel's share of the window, rounded down, in two parts that cannot overflow. */
    int64_t length_ns = window.end_ns - window.start_ns;
    int64_t width = (int64_t)width_px;
    for (int64_t pixel = 0; pixel <= width; pixel++) {
        painter->edges_ns[pixel] =
            window.start_ns + (length_ns / width * pixel) + (length_ns % width * pixel / width);
    }
}

static void painter_finish(Painter *painter)
{
    g_free(painter->edges_ns);
    g_free(painter->firsts);
    g_free(painter->name_slots);
    g_array_unref(painter->names);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        g_free(painter->columns[column]);
    }
    if (painter->out) {
        g_string_free(painter->out, TRUE);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Painter, painter_finish)

/* Sets the flag of each lane that `list` names. */
static bool choose_lanes(const char *list, bool *chosen, size_t count, Error **error)
{
    g_auto(GStrv) parts = g_strsplit(list, ",", -1);
    for (char **part = parts; *part; part++) {
        g_auto(GStrv) bounds = g_strsplit(*part, "-", 2);
        guint64 first = 0;
        guint64 last = 0;
        if (!bounds[0] || count == 0 ||
            !g_ascii_string_to_unsigned(bounds[0], 10, 0, count - 1, &first, NULL) ||
            !g_ascii_string_to_unsigned(bounds[bounds[1] ? 1 : 0], 10, first, count - 1, &last,
                                        NULL)) {
            return error_set(error, ERROR_INVALID, "invalid_lanes",
                             "List lane ids and ranges of them, such as 0-3,7.",
                             "\"%s\" names none of the report's %zu lanes.", *part, count);
        }
        memset(chosen + first, true, last - first + 1);
    }
    return true;
}

static bool check_view(const NsysIndex *index, ReportWindow *window, int64_t width_px,
                       Error **error)
{
    if (width_px < 1 || width_px > LIMIT_TIMELINE_WIDTH_PX) {
        return error_set(error, ERROR_INVALID, "invalid_width", "Ask for the width of the view.",
                         "The width must be from 1 to %d pixels.", LIMIT_TIMELINE_WIDTH_PX);
    }
    ReportWindow asked = *window;
    *window = (ReportWindow){time_clamp(asked.start_ns), time_clamp(asked.end_ns)};
    if (asked.start_ns == INT64_MIN) {
        window->start_ns = MIN(index->overview.start_ns, window->end_ns - 1);
    }
    if (asked.end_ns == INT64_MAX) {
        /* One more, so that an instant at the very end is inside. */
        window->end_ns = MAX(index->overview.end_ns, window->start_ns) + 1;
    }
    return window->start_ns < window->end_ns ||
           error_set(error, ERROR_INVALID, "invalid_window", "Give an end_ns above start_ns.",
                     "The window is empty.");
}

char *nsys_timeline(const NsysIndex *index, ReportWindow window, int64_t width_px,
                    const char *lanes, Error **error)
{
    size_t lane_count = index->overview.shown_lanes;
    g_autofree bool *chosen = g_new0(bool, lane_count + 1);
    if (!check_view(index, &window, width_px, error) ||
        (lanes && !choose_lanes(lanes, chosen, lane_count, error))) {
        return NULL;
    }
    g_auto(Painter) painter;
    painter_init(&painter, index, window, (size_t)width_px);
    g_string_printf(painter.out,
                    "{\"start_ns\":%" G_GINT64_FORMAT ",\"end_ns\":%" G_GINT64_FORMAT
                    ",\"width\":%" G_GINT64_FORMAT ",\"lanes\":[",
                    window.start_ns, window.end_ns, width_px);
    const char *separator = "";
    for (uint32_t id = 0; id < lane_count; id++) {
        if (lanes && !chosen[id]) {
            continue;
        }
        g_string_append(painter.out, separator);
        separator = ",";
        paint_lane(&painter, id);
        if (painter.out->len > REPLY_BYTES_MAX) {
            error_set(error, ERROR_TOO_LARGE, "too_many_items",
                      "Ask for fewer lanes or a smaller width.",
                      "These lanes need a reply of more than %" G_GINT64_FORMAT " MiB.",
                      REPLY_BYTES_MAX / MIB);
            return NULL;
        }
    }
    g_string_append_c(painter.out, ']');
    put_names(&painter);
    g_string_append_c(painter.out, '}');
    return g_string_free(g_steal_pointer(&painter.out), FALSE);
}
