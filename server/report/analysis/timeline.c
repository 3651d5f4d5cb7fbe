#include "report/analysis/timeline.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "report/index/counters.h"
#include "report/index/runs.h"

#define PERCENT 100
#define LOOK_AHEAD_PX 4

struct Painter {
    Pool *pool;
    const NsysIndex *index;
    ReportWindow window;
    size_t width_px;
    bool *chosen; /* By lane. */
    size_t next_lane;
    int64_t *edges_ns;              /* Where each pixel starts, and the last one ends. */
    uint32_t *firsts;               /* In one lane, the first event at or after each of those. */
    int64_t *columns[ITEM_COLUMNS]; /* One lane's items. */
    size_t item_count;
    uint32_t *name_slots; /* By name: its position in `names` plus one, or 0. */
    GArray *names;
};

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
    painter->columns[ITEM_START][item] = start_ns;
    painter->columns[ITEM_DURATION][item] = duration_ns;
    painter->columns[ITEM_NAME][item] = painter->name_slots[name] - 1;
    painter->columns[ITEM_COUNT][item] = run.count;
    painter->columns[ITEM_BUSY][item] = run.count == 1 ? PERCENT : percentage(busy_ns, duration_ns);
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
    int64_t *levels = painter->columns[ITEM_BUSY];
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
    painter->item_count = painter->width_px;
}

/* A pixel has the counter's mean, as a share of its scale. Any value above the bottom shows. */
static void paint_counter(Painter *painter, const Counter *counter)
{
    const int64_t *edges_ns = painter->edges_ns;
    double low = (double)counter->low;
    double range = MAX((double)counter->high - low, 1);
    for (size_t pixel = 0; pixel < painter->width_px; pixel++) {
        ReportWindow span = {edges_ns[pixel], MAX(edges_ns[pixel + 1], edges_ns[pixel] + 1)};
        CounterStats stats = counter_stats(painter->index, counter, span);
        double level = stats.covered_ns > 0 ? PERCENT * (stats.mean - low) / range : 0;
        painter->columns[ITEM_BUSY][pixel] = level > 0 ? llround(CLAMP(level, 1, PERCENT)) : 0;
    }
    painter->item_count = painter->width_px;
}

bool timeline_next_lane(Painter *painter, PaintedLane *painted)
{
    size_t lane_count = painter->index->overview.shown_lanes;
    while (painter->next_lane < lane_count && !painter->chosen[painter->next_lane]) {
        painter->next_lane++;
    }
    if (painter->next_lane == lane_count) {
        return false;
    }
    size_t id = painter->next_lane++;
    const Lane *lane = index_lane(painter->index, id);
    if (lane->kind == LANE_COUNTER) {
        paint_counter(painter, index_counter(painter->index, lane->counter));
    } else if (lane_is_graph(lane)) {
        paint_graph(painter, lane->run);
    } else {
        paint_events(painter, lane->run);
    }
    *painted = (PaintedLane){
        .lane = lanes_describe(painter->index, id),
        .is_graph = lane_is_graph(lane),
        .item_count = painter->item_count,
    };
    for (size_t column = 0; column < ITEM_COLUMNS; column++) {
        painted->columns[column] = painter->columns[column];
    }
    return true;
}

TimelineNames timeline_names(const Painter *painter)
{
    const NsysIndex *index = painter->index;
    TimelineNames used = {pool_list(painter->pool, sizeof(char *)),
                          pool_list(painter->pool, sizeof(char *))};
    for (guint i = 0; i < painter->names->len; i++) {
        uint32_t name = g_array_index(painter->names, uint32_t, i);
        const char *text = index_text(index, index_name(index, name)->short_text);
        const char *kind = event_kind_word(name_kind(index, name));
        g_array_append_vals(used.names, (const void *)&text, 1);
        g_array_append_vals(used.kinds, (const void *)&kind, 1);
    }
    return used;
}

void timeline_place_pixels(ReportWindow window, size_t width_px, int64_t *edges_ns)
{
    /* The pixel's share of the window, rounded down, in two parts that cannot overflow. */
    int64_t length_ns = window.end_ns - window.start_ns;
    int64_t width = (int64_t)width_px;
    for (int64_t pixel = 0; pixel <= width; pixel++) {
        edges_ns[pixel] =
            window.start_ns + (length_ns / width * pixel) + (length_ns % width * pixel / width);
    }
}

static Painter *painter_create(Pool *pool, const NsysIndex *index, ReportWindow window,
                               size_t width_px)
{
    Painter *painter = pool_new(pool, Painter);
    *painter = (Painter){
        .pool = pool,
        .index = index,
        .window = window,
        .width_px = width_px,
        .chosen = pool_keep(pool, g_new0(bool, index->overview.shown_lanes + 1), g_free),
        .edges_ns = pool_keep(pool, g_new(int64_t, width_px + 1), g_free),
        .firsts = pool_keep(pool, g_new0(uint32_t, width_px + 1), g_free),
        .name_slots = pool_keep(pool, g_new0(uint32_t, index_count(index, SECTION_NAMES)), g_free),
        .names = pool_list(pool, sizeof(uint32_t)),
    };
    for (size_t column = 0; column < ITEM_COLUMNS; column++) {
        painter->columns[column] = pool_keep(pool, g_new(int64_t, (2 * width_px) + 1), g_free);
    }
    timeline_place_pixels(window, width_px, painter->edges_ns);
    return painter;
}

bool timeline_choose_lanes(const char *list, bool *chosen, size_t count, Error **error)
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

bool timeline_check_view(ReportWindow all, ReportWindow *window, int64_t width_px, Error **error)
{
    if (width_px < 1 || width_px > LIMIT_TIMELINE_WIDTH_PX) {
        return error_set(error, ERROR_INVALID, "invalid_width", "Ask for the width of the view.",
                         "The width must be from 1 to %d pixels.", LIMIT_TIMELINE_WIDTH_PX);
    }
    ReportWindow asked = *window;
    *window = (ReportWindow){time_clamp(asked.start_ns), time_clamp(asked.end_ns)};
    if (asked.start_ns == INT64_MIN) {
        window->start_ns = MIN(all.start_ns, window->end_ns - 1);
    }
    if (asked.end_ns == INT64_MAX) {
        /* One more, so that an instant at the very end is inside. */
        window->end_ns = MAX(all.end_ns, window->start_ns) + 1;
    }
    return window->start_ns < window->end_ns ||
           error_set(error, ERROR_INVALID, "invalid_window", "Give an end_ns above start_ns.",
                     "The window is empty.");
}

Painter *timeline_begin(Pool *pool, const NsysIndex *index, ReportWindow *window, int64_t width_px,
                        const char *lanes, Error **error)
{
    const ReportWindow all = {index->overview.start_ns, index->overview.end_ns};
    if (!timeline_check_view(all, window, width_px, error)) {
        return NULL;
    }
    Painter *painter = painter_create(pool, index, *window, (size_t)width_px);
    size_t lane_count = index->overview.shown_lanes;
    if (lanes == NULL) {
        memset(painter->chosen, true, lane_count);
        return painter;
    }
    return timeline_choose_lanes(lanes, painter->chosen, lane_count, error) ? painter : NULL;
}
