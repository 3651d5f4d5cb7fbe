/* Each table's row, its columns, and the function that makes its rows, the costliest first.
 * schema/api/nsys.yaml and ncu.yaml say what the columns mean. */
#pragma once

#include "report/analysis/subject.h"

typedef struct {
    Pool *pool;
    const Subject *subject;
    ReportWindow window;
    size_t limit; /* Rows past it are dropped, so they need not be made. */
    /* For table_statistics: what to measure, of the events whose KIND_BIT is in `kinds`. */
    Measure measure;
    unsigned int kinds;
} TableQuery;

/* statistics.c: the tables of `nsys stats`. Amounts are in the unit of the measure. */
typedef struct {
    const char *name;
    int64_t count;
    int64_t total;
    int64_t mean;
    int64_t median;
    int64_t min;
    int64_t max;
    int64_t stddev;
    const char *short_name; /* NULL but for a kernel. */
    const char *style;      /* NULL but for an NVTX range. */
    int64_t gpu_ns;
} StatisticsRow;
extern const Shape time_columns, size_columns, kernel_columns, range_columns;
GArray *table_statistics(const TableQuery *query);

/* The index's own rows behind those. They may include other kinds than were asked for. */
Rows statistics_within(Pool *pool, const NsysIndex *index, Measure measure, unsigned int kinds,
                       ReportWindow window);

/* python_lines.c */
typedef struct {
    const char *file;
    int64_t line;
    const char *function;
    const char *source;
    int64_t samples;
    double share;
    int64_t total_ns;
    int64_t waiting_ns;
    int64_t gpu_ns;
    bool gpu_estimated;
} LineRow;
extern const Shape line_columns;
GArray *table_python_lines(const TableQuery *query);

/* A line's source where that is known, or else its place. */
const char *line_row_name(Pool *pool, const LineRow *row);

/* functions.c */
typedef struct {
    const char *function;
    const char *file;
    int64_t self_ns;
    int64_t total_ns;
    const char *kind;
    const char *short_name;
    int64_t frame;
} FunctionRow;
extern const Shape function_columns;
GArray *table_functions(const TableQuery *query);

/* threads.c */
typedef struct {
    const char *name;
    const char *process;
    int64_t pid;
    int64_t tid;
    int64_t cpu_ns;
    double cpu_share;
    int64_t samples;
    int64_t os_runtime_ns;
    int64_t cuda_api_ns;
} ThreadRow;
extern const Shape thread_columns;
GArray *table_threads(const TableQuery *query);

/* cells.c */
typedef struct {
    const char *name;
    int64_t execution_count;
    const char *cell_id;
    int64_t start_ns;
    int64_t end_ns;
    int64_t total_ns;
    int64_t gpu_ns;
} CellRow;
extern const Shape cell_columns;
GArray *table_cells(const TableQuery *query);

/* The same rows, in the order in which the cells ran. */
GArray *cells_as_run(Pool *pool, const NsysIndex *index, ReportWindow window);

/* gpu_launches.c: a row is a GpuLaunch. */
GArray *table_gpu_launches(const TableQuery *query);
