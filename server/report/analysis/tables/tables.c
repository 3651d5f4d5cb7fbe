#include "report/analysis/tables/tables.h"

#include "report/analysis/tables/counter_means.h"
#include "report/analysis/tables/ranges.h"
#include "report/analysis/tables/rank_tables.h"
#include "report/index/stats.h"

typedef struct {
    const char *name;
    ToolKind tool;
    const Shape *columns;
    GArray *(*rows)(const TableQuery *query);
    Measure measure;
    unsigned int kinds;
    bool (*has_rows)(const TableQuery *query); /* Optional: a quicker way to tell. */
} TableRule;

#define STATISTICS(what, of_kinds) .rows = table_statistics, .measure = (what), .kinds = (of_kinds)
#define TIME_OF(kind) STATISTICS(MEASURE_TIME, KIND_BIT(kind))
#define MEMORY_KINDS (KIND_BIT(KIND_COPY) | KIND_BIT(KIND_FILL))

static const TableRule rules[] = {
    {"cuda_gpu_kern_sum", TOOL_NSYS, &kernel_columns, TIME_OF(KIND_KERNEL)},
    {"cuda_gpu_graph_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_GRAPH)},
    {"cuda_gpu_mem_time_sum", TOOL_NSYS, &time_columns, STATISTICS(MEASURE_TIME, MEMORY_KINDS)},
    {"cuda_gpu_mem_size_sum", TOOL_NSYS, &size_columns, STATISTICS(MEASURE_BYTES, MEMORY_KINDS)},
    {"cuda_api_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_CUDA_API)},
    {"nvtx_sum", TOOL_NSYS, &range_columns, TIME_OF(KIND_NVTX)},
    {"nvtx_gpu_proj_sum", TOOL_NSYS, &range_columns,
     STATISTICS(MEASURE_PROJECTION, KIND_BIT(KIND_NVTX))},
    {"ranges", TOOL_NSYS, &folded_range_columns, .rows = table_ranges, .has_rows = has_ranges},
    {"operators", TOOL_NSYS, &operator_columns, .rows = table_operators, .has_rows = has_operators},
    {"kernel_callers", TOOL_NSYS, &kernel_caller_columns, .rows = table_kernel_callers,
     .has_rows = has_kernel_callers},
    {"steps", TOOL_NSYS, &step_columns, .rows = table_steps},
    {"ranks", TOOL_NSYS, &rank_columns, .rows = table_ranks, .has_rows = has_ranks},
    {"collectives", TOOL_NSYS, &collective_columns, .rows = table_collectives},
    {"collective_calls", TOOL_NSYS, &collective_call_columns, .rows = table_collective_calls,
     .has_rows = has_collectives},
    {"rank_steps", TOOL_NSYS, &rank_step_columns, .rows = table_rank_steps,
     .has_rows = has_collectives},
    {"osrt_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_OS_RUNTIME)},
    {"mpi_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_MPI)},
    {"openmp_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_OPENMP)},
    {"openacc_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_OPENACC)},
    {"library_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_LIBRARY)},
    {"page_fault_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_PAGE_FAULT)},
    {"cuda_overhead_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_CUDA_OVERHEAD)},
    {"profiler_overhead_sum", TOOL_NSYS, &time_columns, TIME_OF(KIND_PROFILER_OVERHEAD)},
    {"counters", TOOL_NSYS, &counter_columns, .rows = table_counters},
    {"python_lines", TOOL_NSYS, &line_columns, .rows = table_python_lines},
    {"functions", TOOL_NSYS, &function_columns, .rows = table_functions},
    {"threads", TOOL_NSYS, &thread_columns, .rows = table_threads},
    {"cells", TOOL_NSYS, &cell_columns, .rows = table_cells},
    {"launches", TOOL_NCU, &gpu_launch_shape, .rows = table_gpu_launches},
};

const char *table_name(const Subject *subject, size_t nth)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].tool == subject_tool(subject) && nth-- == 0) {
            return rules[i].name;
        }
    }
    return NULL;
}

static const TableRule *find_rule(const Subject *subject, const char *name, Error **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].tool == subject_tool(subject) && g_str_equal(rules[i].name, name)) {
            return &rules[i];
        }
    }
    g_autoptr(GString) hint = g_string_new("Its tables are:");
    for (size_t i = 0; table_name(subject, i) != NULL; i++) {
        g_string_append_printf(hint, " %s%c", table_name(subject, i),
                               table_name(subject, i + 1) ? ',' : '.');
    }
    error_set(error, ERROR_NOT_FOUND, "unknown_table", hint->str,
              "A %s report has no table named \"%s\".", tool_title(subject_tool(subject)), name);
    return NULL;
}

Table *table_compute(Pool *pool, const Subject *subject, const char *name, ReportWindow window,
                     int64_t limit, Error **error)
{
    const TableRule *rule = find_rule(subject, name, error);
    if (rule == NULL || !subject_check_window(subject, window, error)) {
        return NULL;
    }
    const TableQuery query = {
        pool, subject, window, limit < 0 ? SIZE_MAX : (size_t)limit, rule->measure, rule->kinds};
    Table *table = pool_new(pool, Table);
    *table = (Table){rule->name, rule->columns, rule->rows(&query)};
    g_array_set_size(table->rows, (guint)MIN(table->rows->len, query.limit));
    return table;
}

bool table_has_rows(const Subject *subject, const char *name, ReportWindow window)
{
    g_autoptr(Pool) pool = pool_create();
    const TableRule *rule = find_rule(subject, name, NULL);
    const TableQuery query = {pool, subject, window, 1, rule->measure, rule->kinds};
    return rule->has_rows ? rule->has_rows(&query) : rule->rows(&query)->len > 0;
}
