/* The tables of an exported page. */
#pragma once

#include "report/analysis/compare.h"
#include "report/analysis/tables/tables.h"
#include "report/present/share/markup.h"

/* The top of a table, which folds. Only the columns that are listed as safe are shown, so a new one
 * stays out until it is. Nothing for a table with no rows. */
void shown_table_add(Markup *markup, const Table *table);

/* A comparison's largest changes. */
void shown_changes_add(Markup *markup, const Comparison *comparison);
