/* The tables of a brief. */
#pragma once

#include "report/present/page.h"
#include "report/queries.h"

/* The top of each table that says where the time went; with `all`, of the lesser tables too. */
void brief_add_tables(Page *page, const Report *report, const json_t *summary, size_t rows_max,
                      bool all);

/* A comparison's largest changes. */
void brief_add_changes(Page *page, const json_t *comparison, size_t rows_max);
