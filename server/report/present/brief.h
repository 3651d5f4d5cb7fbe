/* The short summary that a profiled cell or a terminal shows, as `{"text/plain", "text/html"}`. */
#pragma once

#include <jansson.h>

#include "report/present/brief_facts.h"

json_t *brief_of_report(const Brief *brief);

/* The same for a comparison, with up to `rows_max` of its largest changes. */
json_t *brief_of_comparison(const Comparison *comparison, const char *base_name,
                            const char *new_name, size_t rows_max);

/* As many of them as suit a terminal. */
#define BRIEF_CHANGES_MAX 15
