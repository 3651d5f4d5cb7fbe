/* The tables of a report that holds several ranks. Any other report has no rows in them. */
#pragma once

#include "report/analysis/ranks/job_rows.h"
#include "report/analysis/tables/table_rows.h"

GArray *table_ranks(const TableQuery *query);
GArray *table_collectives(const TableQuery *query);
GArray *table_collective_calls(const TableQuery *query);
GArray *table_rank_steps(const TableQuery *query);

bool has_ranks(const TableQuery *query);
bool has_collectives(const TableQuery *query);
