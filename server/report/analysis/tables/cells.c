#include "base/clock.h"
#include "report/analysis/tables/table_rows.h"
#include "report/index/runs.h"
#include "report/index/spans.h"
#include "report/order.h"

/* The cells' times come from another clock than the events', which agrees to a few milliseconds. */
#define CELL_CLOCK_SLACK_NS (5 * NS_PER_MS)

const Shape cell_columns =
    SHAPE(CellRow, FIELD(CellRow, name), FIELD(CellRow, execution_count), FIELD(CellRow, cell_id),
          FIELD(CellRow, start_ns), FIELD(CellRow, end_ns), FIELD(CellRow, total_ns),
          FIELD(CellRow, gpu_ns));

/* The cell that was running at a time, or else one that very nearly was; or NO_ID. */
static uint32_t cell_at(const NsysIndex *index, Run cells, int64_t time_ns)
{
    uint32_t next = run_seek(index, cells, time_ns + 1, 0);
    int64_t since_ns = next > cells.first ? time_ns - event_end(index, next - 1) : INT64_MAX;
    int64_t until_ns = next < run_end(cells) ? event_start(index, next) - time_ns : INT64_MAX;
    if (MIN(since_ns, until_ns) > CELL_CLOCK_SLACK_NS) {
        return NO_ID;
    }
    return since_ns <= until_ns ? next - 1 : next;
}

/* For each cell, the time in `window` in which some work that it launched ran. */
static int64_t *cells_gpu_time(const NsysIndex *index, Run cells, ReportWindow window)
{
    g_autoptr(GArray) work = spans_create();
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->kind == LANE_GPU ? run_within(index, lane->run, window) : (Run){0, 0};
        for (uint32_t event = run.first; event < run_end(run); event++) {
            uint32_t call = event_launcher(index, event);
            uint32_t cell = cell_at(index, cells, event_start(index, call == NO_ID ? event : call));
            if (cell != NO_ID) {
                spans_add(work, (Span){event_start(index, event), event_end(index, event),
                                       cell - cells.first, 0});
            }
        }
    }
    spans_sort(work);

    int64_t *gpu_ns = g_new0(int64_t, cells.count);
    g_autofree int64_t *counted_until = g_new(int64_t, cells.count);
    for (uint32_t cell = 0; cell < cells.count; cell++) {
        counted_until[cell] = -TIME_MAX_NS;
    }
    for (guint i = 0; i < work->len; i++) {
        const Span *piece = spans_at(work, i);
        int64_t *until_ns = &counted_until[piece->label];
        gpu_ns[piece->label] +=
            window_overlap(window, (ReportWindow){MAX(piece->start_ns, *until_ns), piece->end_ns});
        *until_ns = MAX(*until_ns, piece->end_ns);
    }
    return gpu_ns;
}

GArray *cells_as_run(Pool *pool, const NsysIndex *index, ReportWindow window)
{
    GArray *rows = pool_list(pool, sizeof(CellRow));
    Run cells = index_cells(index);
    g_autofree int64_t *gpu_ns = cells.count > 0 ? cells_gpu_time(index, cells, window) : NULL;
    for (uint32_t i = 0; i < cells.count; i++) {
        uint32_t cell = cells.first + i;
        ReportWindow span = event_window(index, cell);
        if (!window_meets(window, span) && gpu_ns[i] == 0) {
            continue;
        }
        const Detail *detail = event_detail(index, cell);
        int64_t count = detail->cell.execution_count;
        CellRow row = {
            .name = index_text(index, index_name(index, event_name(index, cell))->text),
            .execution_count = count < 0 ? NO_NUMBER : count,
            .cell_id = index_optional_text(index, detail->cell.cell_id),
            .start_ns = span.start_ns,
            .end_ns = span.end_ns,
            .total_ns = window_overlap(window, span),
            .gpu_ns = gpu_ns[i],
        };
        g_array_append_val(rows, row);
    }
    return rows;
}

static double cell_weight(const void *row)
{
    return (double)((const CellRow *)row)->total_ns;
}

GArray *table_cells(const TableQuery *query)
{
    GArray *rows = cells_as_run(query->pool, query->subject->nsys, query->window);
    order_by_weight(rows, cell_weight);
    return rows;
}
