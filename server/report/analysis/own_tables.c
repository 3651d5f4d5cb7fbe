#include "base/clock.h"
#include "base/json.h"
#include "report/analysis/tables.h"
#include "report/index/runs.h"
#include "report/index/spans.h"

/* The cells' times come from another clock than the events', which agrees to a few milliseconds. */
#define CELL_CLOCK_SLACK_NS (5 * NS_PER_MS)

typedef struct {
    json_int_t samples;
    json_int_t total_ns;
} LineCost;

static json_t *line_row(const NsysIndex *index, uint32_t label, LineCost cost, int64_t all_ns)
{
    const Detail *detail = label_detail(index, label);

    return json_pack(
        "{so sI so so sI sf sI}", "file", json_text(index_text(index, detail->python.file)), "line",
        (json_int_t)detail->python.line, "function",
        json_text(index_text(index, detail->python.function)), "source",
        json_text(index_optional_text(index, detail->python.source)), "samples", cost.samples,
        "share", (double)cost.total_ns / (double)MAX(all_ns, 1), "total_ns", cost.total_ns);
}

json_t *table_python_lines(const NsysIndex *index, ReportWindow window)
{
    size_t labels = index_count(index, SECTION_LABELS);
    g_autofree LineCost *costs = g_new0(LineCost, labels + 1);
    int64_t all_ns = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->kind == LANE_PYTHON ? run_within(index, lane->run, window) : (Run){0, 0};
        for (uint32_t event = run.first; event < run_end(run); event++) {
            LineCost *cost = &costs[MIN(event_label(index, event), labels)];
            cost->samples++;
            int64_t sampled_ns = window_overlap(window, event_window(index, event));
            cost->total_ns = sum_capped(cost->total_ns, sampled_ns);
            all_ns = sum_capped(all_ns, sampled_ns);
        }
    }
    json_t *rows = json_array();
    for (uint32_t label = 0; label < labels; label++) {
        if (costs[label].samples > 0) {
            json_array_append_new(rows, line_row(index, label, costs[label], all_ns));
        }
    }
    return rows;
}

json_t *table_threads(const NsysIndex *index, ReportWindow window)
{
    const Overview *overview = &index->overview;
    ReportWindow whole = {MIN(overview->start_ns, 0),
                          MAX(overview->end_ns, time_clamp(overview->duration_ns))};
    double length_ns = (double)MAX(window_overlap(window, whole), 1);
    json_t *rows = json_array();
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        json_int_t cpu_ns = run_busy(index, thread->on_cpu, window);
        json_int_t samples = run_within(index, thread->samples, window).count;
        bool known = overview->has_context_switches;
        json_array_append_new(
            rows,
            json_pack("{so so sI sI so? so? sI sI sI}", "name",
                      json_text(index_text(index, thread->name)), "process",
                      json_text(index_text(index, thread->process)), "pid", (json_int_t)thread->pid,
                      "tid", (json_int_t)thread->tid, "cpu_ns", known ? json_integer(cpu_ns) : NULL,
                      "cpu_share", known ? json_real((double)cpu_ns / length_ns) : NULL, "samples",
                      samples, "os_runtime_ns",
                      (json_int_t)run_busy(index, thread->os_runtime, window), "cuda_api_ns",
                      (json_int_t)run_busy(index, thread->cuda_api, window)));
    }
    return rows;
}

Run index_cells(const NsysIndex *index)
{
    bool any = index_count(index, SECTION_LANES) > 0 && index_lane(index, 0)->kind == LANE_CELL;
    return any ? index_lane(index, 0)->run : (Run){0, 0};
}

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

json_t *table_cells(const NsysIndex *index, ReportWindow window)
{
    json_t *rows = json_array();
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
        TextId name = index_name(index, event_name(index, cell))->text;
        json_array_append_new(
            rows,
            json_pack("{so so? so sI sI sI sI}", "name", json_text(index_text(index, name)),
                      "execution_count", count < 0 ? NULL : json_integer(count), "cell_id",
                      json_text(index_optional_text(index, detail->cell.cell_id)), "start_ns",
                      (json_int_t)span.start_ns, "end_ns", (json_int_t)span.end_ns, "total_ns",
                      (json_int_t)window_overlap(window, span), "gpu_ns", (json_int_t)gpu_ns[i]));
    }
    return rows;
}
