/* The short summary that a profiled cell or a terminal shows, as `{"text/plain", "text/html"}`. */
#pragma once

#include <jansson.h>

#include "report/analysis/compare.h"

typedef struct {
    const Subject *subject;
    const Summary *summary;
    const char *name;
    const char *id;               /* Optional: adds a button that opens the report. */
    const Comparison *comparison; /* Optional: with the cell's baseline, */
    const char *baseline_id;      /* which is this one. */
    bool baseline_is_pinned;
    bool can_be_pinned;
    bool is_longer; /* For a terminal: more findings, rows and tables. */
} Brief;

json_t *brief_of_report(const Brief *brief);

/* The same for a comparison, with up to `rows_max` of its largest changes. */
json_t *brief_of_comparison(const Comparison *comparison, const char *base_name,
                            const char *new_name, size_t rows_max);

/* As many of them as suit a terminal. */
#define BRIEF_CHANGES_MAX 15
