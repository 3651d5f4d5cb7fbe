/* The summary of a whole report. */
#include "base/json.h"
#include "report/analysis/findings/findings.h"
#include "report/analysis/queries.h"
#include "report/analysis/tables.h"
#include "report/format.h"
#include "report/index/runs.h"

static json_t *list_losses(const NsysIndex *index)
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
             "Python samples with no readable stack (export with --include-json true)"},
        [LOSS_TOO_DEEP] = {"too_deep",
                           "Events that nest too deeply to be drawn; tables count them"},
        [LOSS_UNPLACED_CELL] = {"unplaced_cell",
                                "Cells left off the timeline, as their time is unknown"},
    };
    json_t *list = json_array();
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        json_int_t count = index->overview.losses[loss];
        if (count > 0) {
            json_array_append_new(list, json_pack("{ss sI ss+++}", "reason", losses[loss][0],
                                                  "count", count, "message", losses[loss][1], ": ",
                                                  format_count(count).text, "."));
        }
    }
    return list;
}

static json_t *list_gpus(const NsysIndex *index)
{
    json_t *list = json_array();
    for (size_t i = 0; i < index_count(index, SECTION_GPUS); i++) {
        const Gpu *gpu = index_gpu(index, i);
        json_int_t start_ns = event_start(index, gpu->busy.first);
        json_int_t end_ns = event_end(index, run_end(gpu->busy) - 1);
        json_array_append_new(
            list, json_pack("{sI so sI sI sI sI}", "device", (json_int_t)gpu->device, "name",
                            json_text(index_optional_text(index, gpu->name)), "busy_ns",
                            (json_int_t)run_total(index, gpu->busy), "span_ns", end_ns - start_ns,
                            "start_ns", start_ns, "end_ns", end_ns));
    }
    return list;
}

static json_t *list_tables(const NsysIndex *index, bool has_cells)
{
    json_t *list = json_array();
    for (const char *const *name = nsys_table_names(); *name; name++) {
        /* The cells' table is as dear as all the GPU work, and already made. */
        bool cells = g_str_equal(*name, "cells");
        g_autoptr(json_t) rows = cells ? NULL : nsys_table(index, *name, REPORT_WHOLE, 1);
        if (cells ? has_cells : json_array_size(rows) > 0) {
            json_array_append_new(list, json_string(*name));
        }
    }
    return list;
}

static void set_window(json_t *object, ReportWindow window)
{
    json_object_set_new(object, "start_ns", json_integer(window.start_ns));
    json_object_set_new(object, "end_ns", json_integer(window.end_ns));
}

static json_t *list_sources(const NsysIndex *index)
{
    json_t *list = json_array();
    for (size_t i = 0; i < index_count(index, SECTION_SOURCES); i++) {
        const Source *source = index_source(index, i);
        int64_t count = source->execution_count;
        json_array_append_new(
            list, json_pack("{so so? so}", "file", json_text(index_text(index, source->title)),
                            "execution_count", count < 0 ? NULL : json_integer(count), "source",
                            json_text(index_text(index, source->text))));
    }
    return list;
}

static json_t *list_diagnostics(const NsysIndex *index)
{
    json_t *list = json_array();
    for (size_t i = 0; i < index_count(index, SECTION_DIAGNOSTICS); i++) {
        const Diagnostic *diagnostic = index_diagnostic(index, i);
        json_array_append_new(list, json_pack("{ss so}", "severity",
                                              diagnostic->is_error ? "error" : "warning", "message",
                                              json_text(index_text(index, diagnostic->text))));
    }
    return list;
}

json_t *nsys_used_sources(const NsysIndex *index)
{
    json_t *list = json_array();
    for (size_t i = 0; i < index_count(index, SECTION_SOURCES); i++) {
        const Source *source = index_source(index, i);
        if (source->earlier) {
            json_array_append_new(list, json_text(index_text(index, source->text)));
        }
    }
    return list;
}

json_t *nsys_summary(const NsysIndex *index)
{
    g_auto(Evidence) evidence;
    evidence_init(&evidence, index);
    size_t cells = index_cells(index).count;
    ReportWindow events = index_bounds(index, false);
    json_t *focus = json_object();
    set_window(focus, cells > 0 ? spans_bounds(evidence.periods.spans) : events);

    json_t *summary = json_object();
    json_object_set_new(summary, "duration_ns", json_integer(index->overview.duration_ns));
    set_window(summary, events);
    json_object_set_new(summary, "focus", focus);
    json_object_set_new(summary, "event_count",
                        json_integer((json_int_t)(index_event_count(index) - cells)));
    json_object_set_new(summary, "gpu_busy_ns", json_integer(evidence.busy_ns));
    json_object_set_new(summary, "gpus", list_gpus(index));
    json_object_set_new(summary, "cells", table_cells(index, REPORT_WHOLE));
    json_object_set_new(summary, "sources", list_sources(index));
    json_object_set_new(summary, "findings", evidence_findings(&evidence));
    json_object_set_new(summary, "tables", list_tables(index, cells > 0));
    json_object_set_new(summary, "dropped", list_losses(index));
    json_object_set_new(summary, "diagnostics", list_diagnostics(index));
    return summary;
}
