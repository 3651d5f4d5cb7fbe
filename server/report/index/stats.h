/* Statistics by name over a window. */
#pragma once

#include "report/index/index.h"

#define KIND_BIT(kind) (1U << (kind))
#define ALL_KINDS (KIND_BIT(KIND_COUNT) - 1)

/* An array of Row, the largest total first, for the events whose KIND_BIT is in `kinds`. */
GArray *stats_compute(const NsysIndex *index, Measure measure, unsigned int kinds,
                      ReportWindow window);

/* Puts rows in that order. */
void stats_sort(GArray *rows);
