/* The table `counters`: each counter over a window, in the order of the timeline. */
#pragma once

#include "report/analysis/tables/table_rows.h"

typedef struct {
    const char *name;
    int64_t device;
    const char *unit;
    double mean;
    int64_t min;
    int64_t max;
    int64_t covered_ns;
    int64_t lane;
    const Counter *counter;
} CounterRow;
extern const Shape counter_columns;
GArray *table_counters(const TableQuery *query);
