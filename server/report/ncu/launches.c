/* The raw page: one row a launch, one column a metric. */
#include <math.h>

#include "base/json.h"
#include "report/names.h"
#include "report/ncu/parts.h"

/* A fused multiply-add is two operations. */
#define FMA_OPERATIONS 2

static json_t *text_or_null(const char *field)
{
    return json_text(field != NULL && *field != '\0' ? field : NULL);
}

static json_t *real_or_null(const char *field)
{
    return json_finite(field_number(field));
}

static const struct {
    const char *key;
    const char *column;
    json_t *(*read)(const char *field);
} launch_fields[] = {
    {"duration_ns", "gpu__time_duration.sum", field_integer},
    {"compute_percent", "sm__throughput.avg.pct_of_peak_sustained_elapsed", real_or_null},
    {"memory_percent", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
     real_or_null},
    {"achieved_occupancy_percent", "sm__warps_active.avg.pct_of_peak_sustained_active",
     real_or_null},
    {"theoretical_occupancy_percent", "sm__maximum_warps_per_active_cycle_pct", real_or_null},
    {"registers", "launch__registers_per_thread", field_integer},
    {"grid", "Grid Size", text_or_null},
    {"block", "Block Size", text_or_null},
    {"device", "Device", field_integer},
    {"device_name", "device__attribute_display_name", text_or_null},
    {"compute_capability", "CC", text_or_null},
    {"stream", "Stream", field_integer},
    {"process", "Process Name", text_or_null},
};

json_t *launch_from_row(const Rows *raw, int64_t id)
{
    const char *name = rows_text(raw, "Kernel Name");
    g_autofree char *short_name = name_shorten(name);
    json_t *launch = json_pack("{s:I, s:o, s:o}", "id", (json_int_t)id, "name",
                               json_text(name ? name : ""), "short_name", json_text(short_name));
    for (size_t i = 0; i < G_N_ELEMENTS(launch_fields); i++) {
        json_object_set_new(launch, launch_fields[i].key,
                            launch_fields[i].read(rows_text(raw, launch_fields[i].column)));
    }
    return launch;
}

static double metric(const Rows *raw, const char *name)
{
    return field_number(rows_text(raw, name));
}

static double instructions_per_cycle(const Rows *raw, const char *unit, char precision,
                                     const char *operation, const char *rate)
{
    g_autofree char *name = g_strdup_printf("%s__sass_thread_inst_executed_op_%c%s_pred_on.sum.%s",
                                            unit, precision, operation, rate);
    return metric(raw, name);
}

static double peak_flops(const Rows *raw, char precision)
{
    return FMA_OPERATIONS * instructions_per_cycle(raw, "sm", precision, "fma", "peak_sustained") *
           metric(raw, "sm__cycles_elapsed.avg.per_second");
}

static double achieved_flops(const Rows *raw, char precision)
{
    const char *rate = "per_cycle_elapsed";
    double per_cycle = instructions_per_cycle(raw, "smsp", precision, "add", rate) +
                       instructions_per_cycle(raw, "smsp", precision, "mul", rate) +
                       instructions_per_cycle(raw, "smsp", precision, "fma", rate) * FMA_OPERATIONS;
    return per_cycle * metric(raw, "smsp__cycles_elapsed.avg.per_second");
}

/* Whether a value has a place on a logarithmic axis. */
static bool is_plottable(double value)
{
    return isfinite(value) && value > 0;
}

json_t *roofline_from_row(const Rows *raw)
{
    static const struct {
        char letter;
        const char *name;
    } precisions[] = {{'f', "FP32"}, {'d', "FP64"}};

    g_autoptr(json_t) peaks = json_array();
    g_autoptr(json_t) points = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(precisions); i++) {
        const char *name = precisions[i].name;
        double peak = peak_flops(raw, precisions[i].letter);
        double flops = achieved_flops(raw, precisions[i].letter);
        double intensity = flops / metric(raw, "dram__bytes.sum.per_second");
        if (is_plottable(peak)) {
            json_array_append_new(peaks, json_pack("{s:s, s:f}", "name", name, "flops", peak));
        }
        if (is_plottable(peak) && is_plottable(flops) && is_plottable(intensity)) {
            json_array_append_new(points, json_pack("{s:s, s:f, s:f}", "name", name, "intensity",
                                                    intensity, "flops", flops));
        }
    }
    double bandwidth = metric(raw, "dram__bytes.sum.peak_sustained") *
                       metric(raw, "dram__cycles_elapsed.avg.per_second");
    if (json_array_size(peaks) == 0 || !is_plottable(bandwidth)) {
        return json_null();
    }
    return json_pack("{s:O, s:[{s:s, s:f}], s:O}", "peaks", peaks, "bandwidths", "name", "DRAM",
                     "bytes_per_s", bandwidth, "points", points);
}
