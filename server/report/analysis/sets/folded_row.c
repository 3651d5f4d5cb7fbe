#include "report/analysis/sets/folded_row.h"

#include "report/analysis/ranks/job.h"
#include "report/analysis/timeline.h"
#include "report/index/runs.h"

#define PERCENT 100
#define SLIVER_PERCENT 0.005
#define LOOK_AHEAD_PX 16

/* The cells of one rank's grid, and of all together, which take 12 bytes each. */
#define CELLS_MAX 65536
#define ALL_CELLS_MAX (64 * CELLS_MAX)
#define UNITS_PER_CELL 32768
/* With a grid, times may be drawn up to a cell from where they are. */
#define CELLS_PER_PIXEL_MIN 4
/* Fewer events are searched quickly enough. */
#define GRID_EVENTS_MIN 4096

/* The time before a cell in each Fold, as in `before_ns`. */
typedef struct {
    uint32_t units[FOLD_COUNT];
} Cell;

struct RowGrids {
    const Job *job;
    guint rank_count;
    int64_t start_ns;
    int64_t cell_ns;
    size_t cell_count;
    Cell **cells; /* By rank: one more than `cell_count`, or NULL. */
};

/* Where a pixel's edge lies in a grid. */
typedef struct {
    uint32_t cell;
    float fraction;
} GridPlace;

struct RowPainter {
    const Job *job;
    RowGrids *grids;
    GridPlace *places; /* NULL if the pixels are too narrow for a grid. */
    size_t width_px;
    int64_t *edges_ns; /* Where each pixel starts, and the last one ends. */
    int64_t *own_edges_ns;
    uint32_t *firsts;
    /* For each edge, the time before it in which the rank is busy, waits and communicates. */
    int64_t *before_ns[FOLD_COUNT];
    uint8_t *levels[FOLD_COUNT];
};

static void grids_destroy(void *data)
{
    RowGrids *grids = data;
    for (guint i = 0; i < grids->rank_count; i++) {
        g_free(grids->cells[i]);
    }
    g_free((void *)grids->cells);
    g_free(grids);
}

RowGrids *row_grids_create(Pool *pool, const Job *job)
{
    ReportWindow bounds = job_bounds(job);
    size_t count = CLAMP(ALL_CELLS_MAX / job->ranks->len, 1, CELLS_MAX);
    RowGrids *grids = g_new(RowGrids, 1);
    *grids = (RowGrids){
        .job = job,
        .rank_count = job->ranks->len,
        .start_ns = bounds.start_ns,
        .cell_ns = (window_length(bounds) / (int64_t)count) + 1,
        .cell_count = count,
        .cells = g_new0(Cell *, job->ranks->len),
    };
    return pool_keep(pool, grids, grids_destroy);
}

static GridPlace *place_edges(const RowGrids *grids, const int64_t *edges_ns, size_t count)
{
    GridPlace *places = g_new(GridPlace, count);
    for (size_t i = 0; i < count; i++) {
        double place = (double)(edges_ns[i] - grids->start_ns) / (double)grids->cell_ns;
        place = CLAMP(place, 0, (double)grids->cell_count);
        uint32_t cell = (uint32_t)MIN((size_t)place, grids->cell_count - 1);
        places[i] = (GridPlace){cell, (float)(place - cell)};
    }
    return places;
}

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

void row_painter_use_grids(Pool *pool, RowPainter *painter, RowGrids *grids)
{
    const int64_t *edges_ns = painter->edges_ns;
    if (edges_ns[1] - edges_ns[0] >= CELLS_PER_PIXEL_MIN * grids->cell_ns) {
        painter->grids = grids;
        painter->places =
            pool_keep(pool, place_edges(grids, edges_ns, painter->width_px + 1), g_free);
    }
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

static void sum_exactly(const RowPainter *painter, const Rank *rank)
{
    size_t count = painter->width_px + 1;
    sum_work(painter, rank);
    sum_cover(rank->waiting, painter->edges_ns, count, painter->before_ns[FOLD_WAITING]);
    sum_cover(rank->communicating, painter->edges_ns, count, painter->before_ns[FOLD_TRANSFER]);
}

static Cell *make_grid(RowGrids *grids, const Rank *rank)
{
    g_autoptr(Pool) pool = pool_create();
    int64_t length_ns = grids->cell_ns * (int64_t)grids->cell_count;
    const RowPainter *painter = row_painter_create(
        pool, grids->job, (ReportWindow){grids->start_ns, grids->start_ns + length_ns},
        grids->cell_count);
    sum_exactly(painter, rank);
    Cell *cells = g_new(Cell, grids->cell_count + 1);
    double per_ns = UNITS_PER_CELL / (double)grids->cell_ns;
    for (size_t fold = 0; fold < FOLD_COUNT; fold++) {
        const int64_t *before_ns = painter->before_ns[fold];
        for (size_t i = 0; i <= grids->cell_count; i++) {
            int64_t ns = CLAMP(before_ns[i] - before_ns[0], 0, length_ns);
            cells[i].units[fold] = (uint32_t)((double)ns * per_ns);
        }
    }
    return cells;
}

static const Cell *find_grid(RowGrids *grids, const Rank *rank)
{
    Cell **cells = &grids->cells[rank - job_rank(grids->job, 0)];
    if (g_atomic_pointer_get(cells) == NULL) {
        Cell *made = make_grid(grids, rank);
        if (!g_atomic_pointer_compare_and_exchange(cells, NULL, made)) {
            g_free(made);
        }
    }
    return g_atomic_pointer_get(cells);
}

static void sum_from_grid(const RowPainter *painter, const Cell *cells)
{
    double unit_ns = (double)painter->grids->cell_ns / UNITS_PER_CELL;
    for (size_t i = 0; i <= painter->width_px; i++) {
        GridPlace place = painter->places[i];
        const Cell *cell = &cells[place.cell];
        __builtin_prefetch(&cells[painter->places[MIN(i + LOOK_AHEAD_PX, painter->width_px)].cell]);
        for (size_t fold = 0; fold < FOLD_COUNT; fold++) {
            double before = cell[0].units[fold];
            double units = before + ((cell[1].units[fold] - before) * place.fraction);
            painter->before_ns[fold][i] = (int64_t)(units * unit_ns);
        }
    }
}

/* Even a sliver shows, if there is room, but not the rounding of a grid. */
static uint8_t level_of(int64_t part_ns, double per_ns, int room)
{
    double percent = (double)MAX(part_ns, 0) * per_ns;
    int level = (int)((2 * percent) + 1) / 2;
    return (uint8_t)MIN(MAX(level, percent > SLIVER_PERCENT), room);
}

FoldedRow row_painter_paint(RowPainter *painter, const Rank *rank)
{
    const int64_t *edges_ns = painter->edges_ns;
    int64_t *const *before_ns = painter->before_ns;
    uint8_t *const *levels = painter->levels;
    if (painter->places != NULL && rank->busy_run.count + rank->arrivals->len >= GRID_EVENTS_MIN) {
        sum_from_grid(painter, find_grid(painter->grids, rank));
    } else {
        sum_exactly(painter, rank);
    }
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
