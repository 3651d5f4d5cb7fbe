/* The parts of an index, as its writer puts them together. */
#pragma once

#include "report/ncu/rows.h"

/* Launch, from the raw page's current row. */
json_t *launch_from_row(const Rows *raw, int64_t id);

/* That row's roofline, or JSON null. */
json_t *roofline_from_row(const Rows *raw);

/* A launch's `{advice, sections}`, before any row. */
json_t *details_create(void);

/* Adds the details page's current row, a metric or a rule's result. */
void details_add_row(json_t *details, const Rows *page);

/* Ranks the advice, once all rows are in. */
void details_finish(json_t *details);

/* Gathers launches, one by one, into a Summary. */
typedef struct {
    json_t *gpus;     /* By device. */
    json_t *findings; /* By kernel and rule. */
    int64_t launches;
    int64_t untimed;
    int64_t duration_ns;
    int64_t failed_rules;
} Totals;

void totals_init(Totals *totals);
void totals_finish(Totals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Totals, totals_finish)

void totals_add(Totals *totals, const json_t *launch, const json_t *advice);
json_t *totals_summary(const Totals *totals);
