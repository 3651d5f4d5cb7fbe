/* The raw page: one row a launch, one column a metric. */
#include "report/import/ncu/ncu_pages.h"
#include "report/names.h"

/* A fused multiply-add is two operations. */
#define FMA_OPERATIONS 2

static const char *text_or_null(Pool *pool, const CsvRows *raw, const char *column)
{
    const char *field = rows_text(raw, column);
    return field != NULL && *field != '\0' ? pool_text(pool, field) : NULL;
}

static double metric(const CsvRows *raw, const char *name)
{
    return field_number(rows_text(raw, name));
}

static GpuLaunch read_launch(Pool *pool, const CsvRows *raw, int64_t id)
{
    const char *name = text_or_null(pool, raw, "Kernel Name");
    g_autofree char *short_name = name_shorten(name);
    return (GpuLaunch){
        .id = id,
        .name = name ? name : "",
        .short_name = pool_text(pool, short_name),
        .duration_ns = field_integer(rows_text(raw, "gpu__time_duration.sum")),
        .compute_percent = metric(raw, "sm__throughput.avg.pct_of_peak_sustained_elapsed"),
        .memory_percent =
            metric(raw, "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"),
        .achieved_occupancy_percent =
            metric(raw, "sm__warps_active.avg.pct_of_peak_sustained_active"),
        .theoretical_occupancy_percent = metric(raw, "sm__maximum_warps_per_active_cycle_pct"),
        .registers = field_integer(rows_text(raw, "launch__registers_per_thread")),
        .grid = text_or_null(pool, raw, "Grid Size"),
        .block = text_or_null(pool, raw, "Block Size"),
        .device = field_integer(rows_text(raw, "Device")),
        .device_name = text_or_null(pool, raw, "device__attribute_display_name"),
        .compute_capability = text_or_null(pool, raw, "CC"),
        .stream = field_integer(rows_text(raw, "Stream")),
        .process = text_or_null(pool, raw, "Process Name"),
    };
}

static double instructions_per_cycle(const CsvRows *raw, const char *unit, char precision,
                                     const char *operation, const char *rate)
{
    g_autofree char *name = g_strdup_printf("%s__sass_thread_inst_executed_op_%c%s_pred_on.sum.%s",
                                            unit, precision, operation, rate);
    return metric(raw, name);
}

static double peak_flops(const CsvRows *raw, char precision)
{
    return FMA_OPERATIONS * instructions_per_cycle(raw, "sm", precision, "fma", "peak_sustained") *
           metric(raw, "sm__cycles_elapsed.avg.per_second");
}

static double achieved_flops(const CsvRows *raw, char precision)
{
    const char *rate = "per_cycle_elapsed";
    double per_cycle = instructions_per_cycle(raw, "smsp", precision, "add", rate) +
                       instructions_per_cycle(raw, "smsp", precision, "mul", rate) +
                       instructions_per_cycle(raw, "smsp", precision, "fma", rate) * FMA_OPERATIONS;
    return per_cycle * metric(raw, "smsp__cycles_elapsed.avg.per_second");
}

/* All but the sections, which the details page has. */
static LaunchMetrics read_rates(Pool *pool, const CsvRows *raw)
{
    const FlopRate rates[] = {
        {"FP32", peak_flops(raw, 'f'), achieved_flops(raw, 'f')},
        {"FP64", peak_flops(raw, 'd'), achieved_flops(raw, 'd')},
    };
    return (LaunchMetrics){
        .sections = pool_list(pool, sizeof(MetricSection)),
        .flop_rates =
            g_array_append_vals(pool_list(pool, sizeof(FlopRate)), rates, G_N_ELEMENTS(rates)),
        .dram_bytes_per_s = metric(raw, "dram__bytes.sum.per_second"),
        .peak_dram_bytes_per_s = metric(raw, "dram__bytes.sum.peak_sustained") *
                                 metric(raw, "dram__cycles_elapsed.avg.per_second"),
    };
}

bool ncu_write_index(GBytes *raw, GBytes *details, int fd)
{
    g_auto(CsvRows) raw_rows = {0};
    g_auto(CsvRows) detail_rows = {0};
    rows_init(&raw_rows, raw);
    rows_init(&detail_rows, details);

    /* Both pages go by ascending id, and a launch may have no details. */
    g_autoptr(Pool) pool = pool_create();
    GArray *launches = pool_list(pool, sizeof(GpuLaunch));
    int64_t detail_id = 0;
    bool has_detail = rows_next(&detail_rows, &detail_id);
    for (int64_t id = 0; rows_next(&raw_rows, &id);) {
        g_autoptr(Pool) scratch = pool_create();
        LaunchMetrics metrics = read_rates(scratch, &raw_rows);
        GArray *rule_results = pool_list(scratch, sizeof(RuleResult));
        for (; has_detail && detail_id <= id; has_detail = rows_next(&detail_rows, &detail_id)) {
            if (detail_id == id) {
                details_page_add_row(scratch, &detail_rows, metrics.sections, rule_results);
            }
        }
        GpuLaunch launch = read_launch(pool, &raw_rows, id);
        g_array_append_val(launches, launch);
        if (!ncu_write_launch(fd, rule_results, &metrics)) {
            return false;
        }
    }
    return ncu_write_ending(fd, launches);
}
