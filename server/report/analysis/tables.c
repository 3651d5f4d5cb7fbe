#include "report/analysis/tables.h"

#include "base/json.h"
#include "report/analysis/queries.h"
#include "report/index/stats.h"

typedef struct {
    /* Either the statistics of some kinds of events, */
    Measure measure;
    unsigned int kinds;
    /* or rows of our own, with the columns to sort them by. */
    json_t *(*rows)(const NsysIndex *index, ReportWindow window);
    const char *order[4];
} TableRule;

#define MEMORY_KINDS (KIND_BIT(KIND_COPY) | KIND_BIT(KIND_FILL))

#define FOR_EACH_TABLE(X)                                                                          \
    X("cuda_gpu_kern_sum", .measure = MEASURE_TIME, .kinds = KIND_BIT(KIND_KERNEL))                \
    X("cuda_gpu_graph_sum", .measure = MEASURE_TIME, .kinds = KIND_BIT(KIND_GRAPH))                \
    X("cuda_gpu_mem_time_sum", .measure = MEASURE_TIME, .kinds = MEMORY_KINDS)                     \
    X("cuda_gpu_mem_size_sum", .measure = MEASURE_BYTES, .kinds = MEMORY_KINDS)                    \
    X("cuda_api_sum", .measure = MEASURE_TIME, .kinds = KIND_BIT(KIND_CUDA_API))                   \
    X("nvtx_sum", .measure = MEASURE_TIME, .kinds = KIND_BIT(KIND_NVTX))                           \
    X("nvtx_gpu_proj_sum", .measure = MEASURE_PROJECTION, .kinds = KIND_BIT(KIND_NVTX))            \
    X("osrt_sum", .measure = MEASURE_TIME, .kinds = KIND_BIT(KIND_OS_RUNTIME))                     \
    X("python_lines", .rows = table_python_lines, .order = {"total_ns", "samples"})                \
    X("threads", .rows = table_threads, .order = {"cpu_ns", "samples", "cuda_api_ns"})             \
    X("cells", .rows = table_cells, .order = {"total_ns"})

#define TABLE_NAME(name, ...) name,
#define TABLE_RULE(name, ...) {__VA_ARGS__},
static const char *const names[] = {FOR_EACH_TABLE(TABLE_NAME) NULL};
static const TableRule rules[] = {FOR_EACH_TABLE(TABLE_RULE)};

const char *const *nsys_table_names(void)
{
    return names;
}

static json_t *row_json(const NsysIndex *index, const Row *row, Measure measure)
{
    static const char *const keys[][2] = {
        {"total_ns", "total_bytes"}, {"mean_ns", "mean_bytes"}, {"median_ns", "median_bytes"},
        {"min_ns", "min_bytes"},     {"max_ns", "max_bytes"},   {"stddev_ns", "stddev_bytes"},
    };
    const Name *name = index_name(index, row->name);
    int64_t count = MAX(row->count, 1);
    int64_t mean = sum_capped(row->total, count / 2) / count;
    const int64_t values[] = {row->total, mean, row->median, row->min, row->max, row->stddev};

    json_t *object = json_object();
    json_object_set_new_nocheck(object, "name", json_text(index_text(index, name->text)));
    json_object_set_new_nocheck(object, "count", json_integer(row->count));
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        json_object_set_new_nocheck(object, keys[i][measure == MEASURE_BYTES],
                                    json_integer(values[i]));
    }
    if (name->kind == KIND_KERNEL) {
        json_object_set_new(object, "short_name", json_text(index_text(index, name->short_text)));
    } else if (name->kind == KIND_NVTX) {
        json_object_set_new(object, "style", json_string(name->start_end ? "StartEnd" : "PushPop"));
        json_object_set_new(object, "gpu_ns", json_integer(row->gpu_ns));
    }
    return object;
}

static json_t *statistics(const NsysIndex *index, const TableRule *rule, ReportWindow window,
                          size_t limit)
{
    Rows rows = index_rows(index, rule->measure);
    g_autoptr(GArray) computed = NULL;
    if (window.start_ns > index->overview.start_ns || window.end_ns <= index->overview.end_ns) {
        computed = stats_compute(index, rule->measure, rule->kinds, window);
        rows = (Rows){(const Row *)computed->data, computed->len};
    }
    json_t *array = json_array();
    for (size_t i = 0; i < rows.count && json_array_size(array) < limit; i++) {
        const Row *row = &rows.items[i];
        if (rule->kinds & KIND_BIT(name_kind(index, row->name))) {
            json_array_append_new(array, row_json(index, row, rule->measure));
        }
    }
    return array;
}

static int compare_own_rows(const void *left, const void *right, void *data)
{
    for (const char *const *key = ((const TableRule *)data)->order; *key; key++) {
        int order = compare_numbers(json_get_int(*(json_t *const *)right, *key),
                                    json_get_int(*(json_t *const *)left, *key));
        if (order != 0) {
            return order;
        }
    }
    return 0;
}

static json_t *own_rows(const NsysIndex *index, const TableRule *rule, ReportWindow window,
                        size_t limit)
{
    g_autoptr(json_t) all = rule->rows(index, window);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(all); i++) {
        g_ptr_array_add(sorted, json_array_get(all, i));
    }
    g_ptr_array_sort_with_data(sorted, compare_own_rows, (void *)rule);
    json_t *array = json_array();
    for (size_t i = 0; i < MIN(sorted->len, limit); i++) {
        json_array_append(array, sorted->pdata[i]);
    }
    return array;
}

json_t *nsys_table(const NsysIndex *index, const char *name, ReportWindow window, int64_t limit)
{
    size_t row_limit = limit < 0 ? SIZE_MAX : (size_t)limit;
    for (size_t i = 0; names[i]; i++) {
        if (g_str_equal(names[i], name)) {
            return rules[i].rows ? own_rows(index, &rules[i], window, row_limit)
                                 : statistics(index, &rules[i], window, row_limit);
        }
    }
    return NULL;
}
