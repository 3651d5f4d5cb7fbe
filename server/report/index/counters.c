#include "report/index/counters.h"

#include "report/index/runs.h"

const Counter *index_counter(const NsysIndex *index, size_t counter)
{
    static const Counter blank;
    const Counter *item = index_item(index, SECTION_COUNTERS, counter);
    return item ? item : &blank;
}

CounterStats counter_stats(const NsysIndex *index, const Counter *counter, ReportWindow window)
{
    CounterStats stats = {.min = INT64_MAX, .max = INT64_MIN};
    double area = 0;
    Run steps = run_within(index, counter->steps, window);
    for (uint32_t step = steps.first; step < run_end(steps); step++) {
        int64_t value = interval_value(index, step);
        int64_t held_ns = window_overlap(window, event_window(index, step));
        stats.covered_ns = sum_capped(stats.covered_ns, held_ns);
        stats.min = MIN(stats.min, value);
        stats.max = MAX(stats.max, value);
        area += (double)value * (double)held_ns;
    }
    if (stats.covered_ns == 0) {
        return (CounterStats){0};
    }
    stats.mean = area / (double)stats.covered_ns;
    return stats;
}

Formatted counter_format(uint32_t unit, double value)
{
    const double percent = 100;
    const double giga = 1e9;
    value = CLAMP(value, -(double)TIME_MAX_NS, (double)TIME_MAX_NS);
    if (unit == UNIT_PERCENT || unit == UNIT_BYTES) {
        return unit == UNIT_PERCENT ? format_share(value, percent) : format_bytes((int64_t)value);
    }
    Formatted text;
    g_snprintf(text.text, sizeof text.text, unit == UNIT_HERTZ ? "%.2f GHz" : "%.4g",
               unit == UNIT_HERTZ ? value / giga : value);
    return text;
}
