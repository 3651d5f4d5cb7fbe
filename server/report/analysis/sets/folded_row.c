#include "report/analysis/sets/folded_row.h"

#include "report/analysis/timeline.h"
#include "report/index/runs.h"

#define PERCENT 100

struct RowPainter {
    const Job *job;
    size_t width_px;
    int64_t *edges_ns; /* Where each pixel starts, and the last one ends. */
    int64_t *own_edges_ns;
    uint32_t *firsts;
    /* For each edge, the time before it in which the rank is busy, waits and communicates. */
    int64_t *before_ns[FOLD_COUNT];
    uint8_t *levels[FOLD_COUNT];
};

RowPainter *row_painter_create(Pool *pool, const Job *job, ReportWindow window, size_t width_px)
{
    RowPainter *painter = pool_new(pool, RowPainter);
    *painter = (RowPainter){
        .job = job,
        .width_px = width_px,
        .edges_ns = pool_keep(pool, g_new0(int64_t, width_px + 1), g_free),
        .own_edges_ns = pool_keep(pool, g_new0(int64_t, width_px + 1), g_free),
        .firsts = pool_keep(pool, g_new0(uint32_t, width_px + 1), g_free),
    };
    for (size_t fold = 0; fold < FOLD_COUNT; fold++) {
        painter->before_ns[fold] = pool_keep(pool, g_new0(int64_t, width_px + 1), g_free);
        painter->levels[fold] = pool_keep(pool, g_new0(uint8_t, width_px), g_free);
    }
    timeline_place_pixels(window, width_px, painter->edges_ns);
    return painter;
}

static void sum_cover(const Cover *cover, const int64_t *edges_ns, size_t count, int64_t *before_ns)
{
    const Span *next = cover_next(cover, edges_ns[0], NULL);
    for (size_t i = 0; i < count; i++) {
        if (next != NULL && next->end_ns <= edges_ns[i]) {
            next = cover_next(cover, edges_ns[i], next);
        }
        before_ns[i] = next == NULL ? cover->total_ns
                                    : cover->before_ns[next - spans_at(cover->spans, 0)] +
                                          MAX(edges_ns[i] - next->start_ns, 0);
    }
}

static void sum_run(const RowPainter *painter, const NsysIndex *index, Run run, int64_t *before_ns)
{
    const int64_t *edges_ns = painter->own_edges_ns;
    size_t count = painter->width_px + 1;
    run = run_within(index, run, (ReportWindow){edges_ns[0], edges_ns[count - 1]});
    run_seek_all(index, run, edges_ns, count, painter->firsts);
    uint64_t zero_ns = index_busy_before(index, run.first);
    for (size_t i = 0; i < count; i++) {
        uint32_t next = painter->firsts[i];
        int64_t beyond_ns = next > run.first ? MAX(event_end(index, next - 1) - edges_ns[i], 0) : 0;
        before_ns[i] = time_clamp((int64_t)(index_busy_before(index, next) - zero_ns)) - beyond_ns;
    }
}

/* A rank with no GPU counts as busy for as long as it is recorded. */
static void sum_work(const RowPainter *painter, const Rank *rank)
{
    const NsysIndex *index = rank_index(painter->job, rank);
    int64_t offset_ns = job_member(painter->job, rank->member)->offset_ns;
    int64_t *edges_ns = painter->own_edges_ns;
    int64_t *before_ns = painter->before_ns[FOLD_WORKING];
    for (size_t i = 0; i <= painter->width_px; i++) {
        edges_ns[i] = time_clamp(painter->edges_ns[i] - offset_ns);
    }
    if (rank->busy != NULL) {
        sum_cover(rank->busy, edges_ns, painter->width_px + 1, before_ns);
    } else if (rank->busy_run.count > 0) {
        sum_run(painter, index, rank->busy_run, before_ns);
    } else {
        ReportWindow recorded = index_bounds(index, true);
        for (size_t i = 0; i <= painter->width_px; i++) {
            before_ns[i] = CLAMP(edges_ns[i], recorded.start_ns, recorded.end_ns);
        }
    }
}

/* Even a sliver shows, if there is room. */
static uint8_t level_of(int64_t part_ns, double per_ns, int room)
{
    int level = (int)(((double)MAX(part_ns, 0) * per_ns) + 0.5);
    return (uint8_t)MIN(MAX(level, part_ns > 0), room);
}

FoldedRow row_painter_paint(RowPainter *painter, const Rank *rank)
{
    const int64_t *edges_ns = painter->edges_ns;
    int64_t *const *before_ns = painter->before_ns;
    uint8_t *const *levels = painter->levels;
    sum_work(painter, rank);
    sum_cover(rank->waiting, edges_ns, painter->width_px + 1, before_ns[FOLD_WAITING]);
    sum_cover(rank->communicating, edges_ns, painter->width_px + 1, before_ns[FOLD_TRANSFER]);
    /* A GPU is busy in NCCL's kernels, but works on while its CPU is in MPI. */
    bool is_busy_in_calls = rank->gpu != NO_ID || (rank->busy == NULL && rank->busy_run.count == 0);
    for (size_t i = 0; i < painter->width_px; i++) {
        int64_t pixel_ns = MAX(edges_ns[i + 1] - edges_ns[i], 1);
        double per_ns = PERCENT / (double)pixel_ns;
        int64_t busy_ns =
            MIN(before_ns[FOLD_WORKING][i + 1] - before_ns[FOLD_WORKING][i], pixel_ns);
        int64_t wait_ns = before_ns[FOLD_WAITING][i + 1] - before_ns[FOLD_WAITING][i];
        int64_t call_ns = before_ns[FOLD_TRANSFER][i + 1] - before_ns[FOLD_TRANSFER][i];
        int room = PERCENT;
        room -= levels[FOLD_WAITING][i] = level_of(wait_ns, per_ns, room);
        room -= levels[FOLD_TRANSFER][i] = level_of(call_ns - wait_ns, per_ns, room);
        levels[FOLD_WORKING][i] =
            level_of(busy_ns - (is_busy_in_calls ? call_ns : 0), per_ns, room);
    }
    return (FoldedRow){{levels[FOLD_WORKING], levels[FOLD_WAITING], levels[FOLD_TRANSFER]}};
}
