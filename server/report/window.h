/* The part of a report that a query is about. */
#pragma once

#include <stdint.h>

/* Half-open. Each bound of REPORT_WHOLE also stands alone, for a side that is left open. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} ReportWindow;
#define REPORT_WHOLE ((ReportWindow){INT64_MIN, INT64_MAX})
#define REPORT_ALL_ROWS (-1)
