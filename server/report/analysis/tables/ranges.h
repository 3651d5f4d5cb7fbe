/* The tables that say whose GPU time it is, and that of steps. schema/api/nsys.yaml says what their
 * columns mean. */
#pragma once

#include "report/analysis/tables/table_rows.h"

typedef struct {
    const char *name;
    int64_t count;
    int64_t total_ns;
    int64_t gpu_ns;
    /* Of an operator. */
    int64_t self_gpu_ns;
    int64_t launches;
} RangeRow;
extern const Shape folded_range_columns, operator_columns;
GArray *table_ranges(const TableQuery *query);
GArray *table_operators(const TableQuery *query);

typedef struct {
    const char *name;
    const char *short_name;
    const char *operator_name; /* Or NULL, like the next. */
    const char *range;
    int64_t count;
    int64_t gpu_ns;
} KernelCallerRow;
extern const Shape kernel_caller_columns;
GArray *table_kernel_callers(const TableQuery *query);

/* Whether those have rows, which is quicker to tell. */
bool has_ranges(const TableQuery *query);
bool has_operators(const TableQuery *query);
bool has_kernel_callers(const TableQuery *query);

/* A row is a Step. They are in time order. */
extern const Shape step_columns;
GArray *table_steps(const TableQuery *query);
