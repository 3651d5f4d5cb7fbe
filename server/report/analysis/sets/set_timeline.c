#include "report/analysis/sets/set_timeline.h"

#include "report/analysis/ranks/job.h"
#include "report/shape.h"

struct SetPainter {
    Pool *pool;
    const SetLanes *lanes;
    ReportWindow window;
    int64_t width_px;
    bool *chosen;
    guint next_lane;
    RowPainter *rows;
    TimelineNames names;

    /* For the rank whose own lanes are being painted. */
    uint32_t rank;
    Pool *scratch;
    Painter *own;
    int64_t *starts_ns;
    int64_t *name_ids;
};

static void painter_destroy(void *data)
{
    SetPainter *painter = data;
    g_clear_pointer(&painter->scratch, pool_destroy);
    g_free(painter->chosen);
    g_free(painter->starts_ns);
    g_free(painter->name_ids);
    g_free(painter);
}

SetPainter *set_timeline_begin(Pool *pool, const SetLanes *lanes, ReportWindow *window,
                               int64_t width_px, const char *list, Error **error)
{
    bool is_open = window->start_ns == INT64_MIN || window->end_ns == INT64_MAX;
    if (!timeline_check_view(is_open ? job_bounds(lanes->job) : *window, window, width_px, error)) {
        return NULL;
    }
    SetPainter *painter = pool_keep(pool, g_new0(SetPainter, 1), painter_destroy);
    *painter = (SetPainter){
        .pool = pool,
        .lanes = lanes,
        .window = *window,
        .width_px = width_px,
        .chosen = g_new0(bool, lanes->origins->len),
        .rows = row_painter_create(pool, lanes->job, *window, (size_t)width_px),
        .names = {pool_list(pool, sizeof(char *)), pool_list(pool, sizeof(char *))},
        .rank = NO_ID,
        .starts_ns = g_new(int64_t, (2 * (size_t)width_px) + 1),
        .name_ids = g_new(int64_t, (2 * (size_t)width_px) + 1),
    };
    row_painter_use_grids(pool, painter->rows, lanes->grids);
    for (guint i = 0; list == NULL && i < lanes->job->ranks->len; i++) {
        painter->chosen[lanes->folded[i]] = true;
    }
    return list == NULL || timeline_choose_lanes(list, painter->chosen, lanes->origins->len, error)
               ? painter
               : NULL;
}

static LaneOrigin origin_of(const SetPainter *painter, guint lane)
{
    return g_array_index(painter->lanes->origins, LaneOrigin, lane);
}

static void finish_rank(SetPainter *painter)
{
    if (painter->own != NULL) {
        TimelineNames used = timeline_names(painter->own);
        g_array_append_vals(painter->names.names, used.names->data, used.names->len);
        g_array_append_vals(painter->names.kinds, used.kinds->data, used.kinds->len);
    }
    painter->own = NULL;
    g_clear_pointer(&painter->scratch, pool_destroy);
}

/* Prepares for the chosen lanes of one rank, of which `first` is the first. */
static void begin_rank(SetPainter *painter, guint first)
{
    finish_rank(painter);
    painter->rank = origin_of(painter, first).rank;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint id = first;
         id < painter->lanes->origins->len && origin_of(painter, id).rank == painter->rank; id++) {
        if (painter->chosen[id]) {
            g_string_append_printf(list, "%s%u", list->len > 0 ? "," : "",
                                   origin_of(painter, id).lane);
        }
    }
    const Job *job = painter->lanes->job;
    const Rank *rank = job_rank(job, painter->rank);
    ReportWindow window = rank_window(job, rank, painter->window);
    painter->scratch = pool_create();
    painter->own = timeline_begin(painter->scratch, rank_index(job, rank), &window,
                                  painter->width_px, list->str, NULL);
}

static void paint_own_lane(SetPainter *painter, guint id, PaintedLane *painted)
{
    if (origin_of(painter, id).rank != painter->rank) {
        begin_rank(painter, id);
    }
    /* A window at the very end of time may be empty on the rank's own clock. */
    if (painter->own == NULL || !timeline_next_lane(painter->own, painted) || painted->is_graph) {
        return;
    }
    const Job *job = painter->lanes->job;
    int64_t offset_ns = job_member(job, job_rank(job, painter->rank)->member)->offset_ns;
    for (size_t i = 0; i < painted->item_count; i++) {
        painter->starts_ns[i] = painted->columns[ITEM_START][i] + offset_ns;
        painter->name_ids[i] = painted->columns[ITEM_NAME][i] + painter->names.names->len;
    }
    painted->columns[ITEM_START] = painter->starts_ns;
    painted->columns[ITEM_NAME] = painter->name_ids;
}

bool set_timeline_next_lane(SetPainter *painter, PaintedSetLane *lane)
{
    const SetLanes *lanes = painter->lanes;
    while (painter->next_lane < lanes->origins->len && !painter->chosen[painter->next_lane]) {
        painter->next_lane++;
    }
    if (painter->next_lane == lanes->origins->len) {
        return false;
    }
    guint id = painter->next_lane++;
    LaneOrigin origin = origin_of(painter, id);
    const Rank *rank = job_rank(lanes->job, origin.rank);
    *lane = (PaintedSetLane){.is_folded = origin.lane == NO_ID};
    if (lane->is_folded) {
        lane->folded = row_painter_paint(painter->rows, rank);
        lane->painted.item_count = (size_t)painter->width_px;
    } else {
        lane->painted.is_graph =
            lane_is_graph(index_lane(rank_index(lanes->job, rank), origin.lane));
        paint_own_lane(painter, id, &lane->painted);
    }
    lane->painted.lane = g_array_index(lanes->layout.lanes, LaneInfo, id);
    return true;
}

TimelineNames set_timeline_names(SetPainter *painter)
{
    finish_rank(painter);
    return painter->names;
}
