#include "report/analysis/compare.h"

#include "base/json.h"
#include "report/analysis/changes.h"
#include "report/format.h"

/* In a cell, a change on the GPU that is less than this share of the cell's time decides nothing.
 */
#define GPU_MATERIAL_SHARE 0.01

static const Compared compared_tables[] = {
    {"launches", "kernel", TIMING_REPLAYED},
    {"cuda_gpu_kern_sum", "kernel", TIMING_GPU},
    {"cuda_gpu_graph_sum", "graph", TIMING_GPU},
    {"cuda_gpu_mem_time_sum", "memory", TIMING_GPU},
    {"nvtx_sum", "nvtx", TIMING_CPU},
    {"cuda_api_sum", "cuda_api", TIMING_CPU},
    {"python_lines", "line", TIMING_SAMPLED},
};

typedef struct {
    const char *id;
    const char *label;
    Timing timing;
    int64_t (*read_ns)(const json_t *summary); /* 0 if the report lacks it. */
} Measure;

int64_t compare_cell_time_ns(const json_t *summary)
{
    const json_t *cells = json_object_get(summary, "cells");
    int64_t total_ns = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        total_ns += json_get_int(json_array_get(cells, i), "total_ns");
    }
    return total_ns;
}

static int64_t elapsed_ns(const json_t *summary)
{
    return json_get_int(summary, "end_ns") - json_get_int(summary, "start_ns");
}

static int64_t gpu_busy_ns(const json_t *summary)
{
    return json_get_int(summary, "gpu_busy_ns");
}

static int64_t kernel_time_ns(const json_t *summary)
{
    return json_get_int(summary, "duration_ns");
}

static const Measure cell_time = {"cell_time", "Cell time", TIMING_WALL, compare_cell_time_ns};
static const Measure elapsed = {"elapsed", "Elapsed time", TIMING_WALL, elapsed_ns};
static const Measure gpu_busy = {"gpu_busy", "GPU busy time", TIMING_GPU, gpu_busy_ns};
static const Measure kernel_time = {"kernel_time", "Kernel time", TIMING_REPLAYED, kernel_time_ns};

/* Appends a measure to `measures` and returns it, if both reports have it. */
static json_t *take_measure(json_t *measures, const Measure *measure, const json_t *base,
                            const json_t *new)
{
    /* A total stands for many events, however few there were. */
    const Cost before = {.total_ns = measure->read_ns(base), .count = INT64_MAX};
    const Cost after = {.total_ns = measure->read_ns(new), .count = INT64_MAX};
    if (before.total_ns <= 0 || after.total_ns <= 0) {
        return NULL;
    }
    json_t *taken = json_pack("{s:s, s:s}", "id", measure->id, "label", measure->label);
    json_object_update_new(taken, noise_judge(measure->timing, before, after));
    json_array_append_new(measures, taken);
    return taken;
}

static bool has_changed(const json_t *measure)
{
    return measure != NULL && !g_str_equal(json_get_text(measure, "change"), "same");
}

/* The time that the user waits comes first. Where that is within noise, the GPU's steadier clock
 * may still show a change. */
static json_t *choose_nsys_measure(json_t *measures, const json_t *base, const json_t *new)
{
    json_t *cells = take_measure(measures, &cell_time, base, new);
    json_t *wall = cells ? cells : take_measure(measures, &elapsed, base, new);
    json_t *gpu = take_measure(measures, &gpu_busy, base, new);
    double material_ns = GPU_MATERIAL_SHARE * (double)json_get_int(cells, "base_ns");
    bool gpu_decides = !has_changed(wall) && has_changed(gpu) &&
                       (double)llabs(json_get_int(gpu, "delta_ns")) >= material_ns;
    return gpu_decides ? gpu : wall;
}

static void describe_measure(GString *message, const json_t *measure)
{
    g_string_append_printf(message, " %s went from %s to %s%s.", json_get_text(measure, "label"),
                           format_ns(json_get_int(measure, "base_ns")).text,
                           format_ns(json_get_int(measure, "new_ns")).text,
                           has_changed(measure) ? "" : ", which is within noise");
}

static char *describe(const json_t *measure, const json_t *measures)
{
    if (measure == NULL) {
        return g_strdup("The reports cannot be compared: one of them recorded no times.");
    }
    GString *message = g_string_new("No clear change.");
    if (has_changed(measure)) {
        g_string_printf(
            message, "%s.",
            format_change(json_get_int(measure, "base_ns"), json_get_int(measure, "new_ns")).text);
    }
    describe_measure(message, measure);
    for (size_t i = 0; i < json_array_size(measures); i++) {
        if (json_array_get(measures, i) != measure) {
            describe_measure(message, json_array_get(measures, i));
        }
    }
    return g_string_free(message, false);
}

json_t *compare_summaries(const json_t *base, const json_t *new)
{
    const char *tool = json_get_text(base, "tool");
    json_t *measures = json_array();
    json_t *measure = tool_from_name(tool) == TOOL_NCU
                          ? take_measure(measures, &kernel_time, base, new)
                          : choose_nsys_measure(measures, base, new);
    g_autofree char *message = describe(measure, measures);
    return json_pack("{s:s, s:s, s:s, s:O?, s:o}", "tool", tool, "verdict",
                     has_changed(measure) ? json_get_text(measure, "change") : "unclear", "message",
                     message, "measure", measure, "measures", measures);
}

json_t *compare_reports(const Report *base, const Report *new, Error **error)
{
    if (report_tool(base) != report_tool(new)) {
        error_set(error, ERROR_UNPROCESSABLE, "different_tools", "Choose two reports of one tool.",
                  "A %s report cannot be compared with a %s report.", tool_title(report_tool(base)),
                  tool_title(report_tool(new)));
        return NULL;
    }
    g_autoptr(json_t) base_summary = report_summary(base);
    g_autoptr(json_t) new_summary = report_summary(new);
    json_t *comparison = compare_summaries(base_summary, new_summary);
    json_t *changes = json_array();
    /* Launches that were not timed would all look infinitely fast. */
    bool has_times = !json_is_null(json_object_get(comparison, "measure"));
    for (size_t i = 0; i < G_N_ELEMENTS(compared_tables); i++) {
        const Compared *compared = &compared_tables[i];
        const char *table = compared->table;
        if (g_strv_contains(report_table_names(base), table) &&
            (has_times || compared->timing != TIMING_REPLAYED)) {
            g_autoptr(json_t) base_rows =
                report_table(base, table, REPORT_WHOLE, REPORT_ALL_ROWS, NULL);
            g_autoptr(json_t) new_rows =
                report_table(new, table, REPORT_WHOLE, REPORT_ALL_ROWS, NULL);
            changes_add(changes, compared, base_rows, new_rows);
        }
    }
    changes_order(changes);
    json_object_set_new(comparison, "rows", changes);
    return comparison;
}
