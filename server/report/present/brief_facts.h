/* What the brief of a report is made from. */
#pragma once

#include "report/analysis/compare.h"

typedef struct {
    const Subject *subject;
    const Summary *summary;
    const char *name;
    const char *file;             /* Optional: adds how to open it outside JupyterLab. */
    const char *id;               /* Optional: adds a button that opens the report. */
    const Comparison *comparison; /* Optional: with the cell's baseline, */
    const char *baseline_id;      /* which is this one. */
    bool baseline_is_pinned;
    bool can_be_pinned;
    bool is_longer;             /* For a terminal: more findings, rows and tables. */
    const ReportWindow *window; /* Optional: the part of the report that `summary` is of. */
    size_t rows_max;            /* Optional: the length of every list. */
} Brief;

static inline ReportWindow brief_window(const Brief *brief)
{
    return brief->window != NULL ? *brief->window : REPORT_WHOLE;
}
