/* The short summary that a profiled cell or a terminal shows, as `{"text/plain", "text/html"}`. */
#pragma once

#include "report/queries.h"

typedef struct {
    const Report *report;
    const char *name;
    const char *id;         /* Optional: adds a button that opens the report. */
    const Report *previous; /* Optional: the same cell's last capture. */
    const char *previous_id;
    bool unsynced;  /* The capture ended without waiting for the GPU. */
    bool is_longer; /* For a terminal: more findings, rows and tables. */
} Brief;

json_t *brief_of_report(const Brief *brief);

/* The same for the result of compare_reports. */
json_t *brief_of_comparison(const json_t *comparison, const char *base_name, const char *new_name);
