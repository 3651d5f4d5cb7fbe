/* Counter tracks: values that change over time. */
#pragma once

#include "report/format.h"
#include "report/index/index.h"

/* A blank, with no steps, for an id out of range. A step's value is its interval_value. */
const Counter *index_counter(const NsysIndex *index, size_t counter);

typedef struct {
    int64_t covered_ns; /* How much of the window has a value. If none, the rest are zeros. */
    double mean;        /* Weighted by time. */
    int64_t min;
    int64_t max;
} CounterStats;

/* Takes time in proportion to the steps in `window`. */
CounterStats counter_stats(const NsysIndex *index, const Counter *counter, ReportWindow window);

/* A value in a CounterUnit, for a sentence: "3.4%", "1.41 GHz", "1.50 MB". */
Formatted counter_format(uint32_t unit, double value);
