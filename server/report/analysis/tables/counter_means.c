#include "report/analysis/tables/counter_means.h"

#include "report/index/counters.h"

const Shape counter_columns =
    SHAPE(CounterRow, FIELD(CounterRow, name), FIELD(CounterRow, device), FIELD(CounterRow, unit),
          FIELD(CounterRow, mean), FIELD(CounterRow, min), FIELD(CounterRow, max),
          FIELD(CounterRow, covered_ns), FIELD(CounterRow, lane));

GArray *table_counters(const TableQuery *query)
{
    static const char *const units[UNIT_COUNT] = {
        [UNIT_PERCENT] = "%", [UNIT_HERTZ] = "Hz", [UNIT_BYTES] = "bytes"};
    const NsysIndex *index = query->subject->nsys;
    GArray *rows = pool_list(query->pool, sizeof(CounterRow));
    for (size_t i = 0; i < index->overview.shown_lanes && rows->len < query->limit; i++) {
        const Lane *lane = index_lane(index, i);
        if (lane->kind != LANE_COUNTER) {
            continue;
        }
        const Counter *counter = index_counter(index, lane->counter);
        CounterStats stats = counter_stats(index, counter, query->window);
        CounterRow row = {
            .name = index_text(index, counter->name),
            .device = counter->device == NO_DEVICE ? NO_NUMBER : counter->device,
            .unit = units[counter->unit % UNIT_COUNT],
            .mean = stats.mean,
            .min = stats.min,
            .max = stats.max,
            .covered_ns = stats.covered_ns,
            .lane = (int64_t)i,
            .counter = counter,
        };
        if (stats.covered_ns > 0) {
            g_array_append_val(rows, row);
        }
    }
    return rows;
}
