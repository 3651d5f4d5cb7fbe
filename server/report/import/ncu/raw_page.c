/* The raw page: one row a launch, one column a metric. */
#include <math.h>

#include "report/import/ncu/flop_rates.h"
#include "report/import/ncu/ncu_pages.h"
#include "report/short_names.h"

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
/* A unit this close to the memory throughput is the one that sets it. */
#define UNIT_SLACK_PERCENT 3

static const char *text_or_null(Pool *pool, const CsvRows *raw, const char *column)
{
    const char *field = rows_text(raw, column);
    return field != NULL && *field != '\0' ? pool_text(pool, field) : NULL;
}

static double metric(const CsvRows *raw, const char *name)
{
    return field_number(rows_text(raw, name));
}

static double dram_percent(const CsvRows *raw)
{
    return fmax(metric(raw, "gpu__dram_throughput" OF_PEAK),
                metric(raw, "dram__throughput" OF_PEAK));
}

/* ncu's memory throughput is that of the busiest of these units. */
static const char *busiest_memory(const CsvRows *raw, double memory_percent)
{
    double dram = dram_percent(raw);
    double l2 = metric(raw, "lts__throughput" OF_PEAK);
    double least = memory_percent - UNIT_SLACK_PERCENT;
    if (dram >= least || l2 >= least) {
        return dram >= least ? "DRAM" : "L2";
    }
    return dram < least && l2 < least ? "L1" : NULL;
}

static GpuLaunch read_launch(Pool *pool, const CsvRows *raw, int64_t id)
{
    const char *name = text_or_null(pool, raw, "Kernel Name");
    double memory_percent = metric(raw, "gpu__compute_memory_throughput" OF_PEAK);
    return (GpuLaunch){
        .id = id,
        .name = name ? name : "",
        .duration_ns = field_integer(rows_text(raw, "gpu__time_duration.sum")),
        .compute_percent = metric(raw, "sm__throughput" OF_PEAK),
        .memory_percent = memory_percent,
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
        .memory_unit = busiest_memory(raw, memory_percent),
        .waves = metric(raw, "launch__waves_per_multiprocessor"),
        .dram_percent = dram_percent(raw),
    };
}

/* All but the sections, which the details page has. */
static LaunchMetrics read_rates(Pool *pool, const CsvRows *raw)
{
    return (LaunchMetrics){
        .sections = pool_list(pool, sizeof(MetricSection)),
        .flop_rates = flop_rates_read(pool, raw),
        .dram_bytes_per_s = metric(raw, "dram__bytes.sum.per_second"),
        .peak_dram_bytes_per_s = metric(raw, "dram__bytes.sum.peak_sustained") *
                                 metric(raw, "dram__cycles_elapsed.avg.per_second"),
    };
}

static void shorten_names(Pool *pool, GArray *launches)
{
    g_autofree const char **names = g_new(const char *, launches->len + 1);
    for (guint i = 0; i < launches->len; i++) {
        names[i] = g_array_index(launches, GpuLaunch, i).name;
    }
    g_auto(GStrv) labels = short_names(names, launches->len);
    for (guint i = 0; i < launches->len; i++) {
        g_array_index(launches, GpuLaunch, i).short_name = pool_text(pool, labels[i]);
    }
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
    shorten_names(pool, launches);
    return ncu_write_ending(fd, launches);
}
