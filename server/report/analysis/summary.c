#include "report/analysis/summary.h"

#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/ncu/ncu_summary.h"
#include "report/analysis/tables/tables.h"
#include "report/analysis/unread_notes.h"
#include "report/workload.h"

static void add_losses(Pool *pool, const NsysIndex *index, GArray *dropped)
{
    static const char *const losses[LOSS_COUNT][2] = {
        [LOSS_BAD_TIME] = {"bad_time", "Events dropped for a missing or impossible start"},
        [LOSS_BAD_END] = {"bad_end", "Events given no length for a missing or impossible end"},
        [LOSS_OPEN_RANGE] = {"open_range",
                             "NVTX ranges that were still open, cut at the end of the capture"},
        [LOSS_NO_NAME] = {"no_name", "Names that the export lacks, shown as (unnamed)"},
        [LOSS_LONG_TEXT] = {"long_text", "Texts that were cut short"},
        [LOSS_UNREADABLE_SAMPLE] =
            {"unreadable_sample",
             "Python samples with no readable stack (export with --include-blobs true)"},
        [LOSS_TOO_DEEP] = {"too_deep",
                           "Events that nest too deeply to be drawn; tables count them"},
        [LOSS_UNPLACED_CELL] = {"unplaced_cell",
                                "Cells left off the timeline, as their time is unknown"},
    };
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        int64_t count = index->overview.losses[loss];
        if (count > 0) {
            const char *message =
                pool_printf(pool, "%s: %s.", losses[loss][1], format_count(count).text);
            g_array_append_vals(dropped, &(Dropped){losses[loss][0], count, message}, 1);
        }
    }
}

static void add_texts(const NsysIndex *index, Summary *summary)
{
    for (size_t i = 0; i < index_count(index, SECTION_SOURCES); i++) {
        const Source *source = index_source(index, i);
        int64_t count = source->execution_count;
        SampledSource sampled = {index_text(index, source->title), count < 0 ? NO_NUMBER : count,
                                 index_text(index, source->text)};
        g_array_append_val(summary->sources, sampled);
    }
    for (size_t i = 0; i < index_count(index, SECTION_DIAGNOSTICS); i++) {
        const Diagnostic *diagnostic = index_diagnostic(index, i);
        ToolMessage message = {diagnostic->is_error ? "error" : "warning",
                               index_text(index, diagnostic->text)};
        g_array_append_val(summary->diagnostics, message);
    }
}

static GpuUse measure_gpu(const NsysIndex *index, const Gpu *gpu, ReportWindow window,
                          int64_t cell_time_ns)
{
    ReportWindow all = {event_start(index, gpu->busy.first),
                        event_end(index, run_end(gpu->busy) - 1)};
    GpuUse use = {
        .device = gpu->device,
        .name = index_optional_text(index, gpu->name),
        .busy_ns = run_busy(index, gpu->busy, window),
        .span = window_clip(window, all),
        .span_ns = window_overlap(window, all),
    };
    /* A whole program's start-up would hide how well it uses the GPU once it does. But a cell that
     * launches one kernel would keep the GPU busy for all of that span. */
    use.whole_ns = cell_time_ns > 0 ? MAX(cell_time_ns, use.busy_ns) : use.span_ns;
    use.busy_share = (double)use.busy_ns / (double)MAX(use.whole_ns, 1);
    return use;
}

/* The cells and the GPU's work, or with no cells the events. */
static ReportWindow choose_focus(const Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Run cells = index_cells(index);
    if (cells.count == 0) {
        return index_bounds(index, false);
    }
    ReportWindow focus = {event_start(index, cells.first), event_end(index, run_end(cells) - 1)};
    if (index_count(index, SECTION_GPUS) > 0) {
        focus.start_ns = MIN(focus.start_ns, evidence->work.start_ns);
        focus.end_ns = MAX(focus.end_ns, evidence->work.end_ns);
    }
    return focus;
}

int64_t summary_count_events(const NsysIndex *index, ReportWindow window)
{
    int64_t count = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        if (lane->kind != LANE_CELL && !lane_is_graph(lane) && !lane_kind_is_overhead(lane->kind)) {
            count += run_within(index, lane->run, window).count;
        }
    }
    return count;
}

/* How long the tool collected; of a window, the part in which it did. */
static int64_t measure_collection(const Overview *overview, ReportWindow window)
{
    ReportWindow collected = {MIN(time_clamp(overview->start_ns), 0),
                              time_clamp(MAX(overview->end_ns, overview->duration_ns))};
    return MIN(window_overlap(window, collected), overview->duration_ns);
}

static void nsys_summarize(Pool *pool, const Subject *subject, ReportWindow window,
                           Summary *summary)
{
    const NsysIndex *index = subject->nsys;
    summary->cells = cells_as_run(pool, index, window);
    for (guint i = 0; i < summary->cells->len; i++) {
        int64_t cell_ns = g_array_index(summary->cells, CellRow, i).total_ns;
        summary->cell_time_ns = sum_capped(summary->cell_time_ns, cell_ns);
    }
    for (size_t i = 0; i < index_count(index, SECTION_GPUS); i++) {
        GpuUse use = measure_gpu(index, index_gpu(index, i), window, summary->cell_time_ns);
        g_array_append_val(summary->gpus, use);
    }
    g_auto(Evidence) evidence;
    evidence_init(&evidence, pool, index, window);
    evidence.subject = subject;
    finding_rules_run(&evidence);
    ReportWindow *focus = pool_new(pool, ReportWindow);
    *focus = window_clip(window, choose_focus(&evidence));

    summary->findings = evidence.findings;
    summary->gpu_busy_ns = evidence.busy_ns;
    summary->one_time_ns = evidence.one_time_ns;
    summary->steps = steps_summarize(pool, &evidence.steps, window, summary->gpus->len > 0);
    summary->focus = focus;
    summary->events = window_clip(window, index_bounds(index, false));
    summary->duration_ns = window_overlap(window, index_bounds(index, true));
    summary->collected_ns = measure_collection(&index->overview, window);
    summary->event_count = summary_count_events(index, window);
    add_losses(pool, index, summary->dropped);
    add_texts(index, summary);
    note_unread(pool, index, summary);
}

static void list_tables(const Subject *subject, ReportWindow window, Summary *summary)
{
    for (size_t i = 0; table_name(subject, i) != NULL; i++) {
        const char *name = table_name(subject, i);
        /* These two are as dear as all the GPU work, and already known. */
        bool is_cells = g_str_equal(name, "cells");
        bool is_known = is_cells || g_str_equal(name, "steps");
        bool has_known = is_cells ? summary->cells->len > 0 : summary->steps != NULL;
        if (is_known ? has_known : table_has_rows(subject, name, window)) {
            g_array_append_vals(summary->tables, (const void *)&name, 1);
        }
    }
}

static void add_workload(Pool *pool, const Subject *subject, Summary *summary)
{
    Workload workload = workload_read(pool, subject->manifest ? subject->manifest->cells : NULL);
    if (workload.ending != ENDING_WHOLE) {
        summary->unfinished = pool_printf(pool, "%s %s, so these times are of a part of the work.",
                                          workload.is_program ? "The program" : "A cell",
                                          ending_phrase(workload.ending, workload.is_program));
    } else if (workload.warm_up > 0 && subject->nsys != NULL) {
        GArray *times = workload_times(pool, &workload);
        Repeats *repeats = pool_new(pool, Repeats);
        repeats->runs = workload.passes->len;
        repeats->warm_up_ns = g_array_index(workload.passes, Pass, 0).total_ns;
        repeats->median_ns = workload.typical_ns;
        repeats->min_ns = (int64_t)g_array_index(times, double, 0);
        repeats->max_ns = (int64_t)g_array_index(times, double, times->len - 1);
        summary->repeats = repeats;
    }
}

Summary *summary_compute(Pool *pool, const Subject *subject, ReportWindow window, Error **error)
{
    if (!subject_check_window(subject, window, error)) {
        return NULL;
    }
    Summary *summary = pool_new(pool, Summary);
    *summary = (Summary){
        .tool = tool_name(subject_tool(subject)),
        .gpus = pool_list(pool, sizeof(GpuUse)),
        .findings = pool_list(pool, sizeof(Finding)),
        .tables = pool_list(pool, sizeof(char *)),
        .cells = pool_list(pool, sizeof(CellRow)),
        .sources = pool_list(pool, sizeof(SampledSource)),
        .dropped = pool_list(pool, sizeof(Dropped)),
        .diagnostics = pool_list(pool, sizeof(ToolMessage)),
        .warnings = pool_list(pool, sizeof(char *)),
    };
    subject_add_warning(subject, summary->warnings);
    add_workload(pool, subject, summary);
    if (subject->nsys != NULL) {
        nsys_summarize(pool, subject, window, summary);
    } else {
        ncu_summarize(pool, subject->ncu, summary);
    }
    list_tables(subject, window, summary);
    return summary;
}
