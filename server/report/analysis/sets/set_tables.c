#include "report/analysis/sets/set_tables.h"

#include "report/analysis/ranks/job_rows.h"
#include "report/order.h"

/* A median cannot be had from the members' medians. */
/* clang-format off */
#define SUMS_IN(unit)                                                                              \
    FIELD(StatisticsRow, name),                                                                    \
    FIELD(StatisticsRow, count),                                                                   \
    FIELD_AS("total_" unit, StatisticsRow, total),                                                 \
    FIELD_AS("mean_" unit, StatisticsRow, mean),                                                   \
    FIELD_AS("min_" unit, StatisticsRow, min),                                                     \
    FIELD_AS("max_" unit, StatisticsRow, max)
/* clang-format on */

static const Shape summed_times = SHAPE(StatisticsRow, SUMS_IN("ns"));
static const Shape summed_sizes = SHAPE(StatisticsRow, SUMS_IN("bytes"));
static const Shape summed_kernels =
    SHAPE(StatisticsRow, SUMS_IN("ns"), FIELD(StatisticsRow, short_name));

typedef struct {
    const char *name;
    const Shape *columns;
    GArray *(*rows)(Pool *pool, const Job *job, ReportWindow window); /* NULL for a sum. */
} SetTableRule;

static const SetTableRule rules[] = {
    {"ranks", &rank_columns, job_rank_rows},
    {"collectives", &collective_columns, job_collective_rows},
    {"collective_calls", &collective_call_columns, job_collective_call_rows},
    {"rank_steps", &rank_step_columns, job_rank_step_rows},
    {"cuda_gpu_kern_sum", &summed_kernels, NULL},
    {"cuda_gpu_graph_sum", &summed_times, NULL},
    {"cuda_gpu_mem_time_sum", &summed_times, NULL},
    {"cuda_gpu_mem_size_sum", &summed_sizes, NULL},
    {"cuda_api_sum", &summed_times, NULL},
    {"nvtx_sum", &summed_times, NULL},
    {"osrt_sum", &summed_times, NULL},
    {"mpi_sum", &summed_times, NULL},
};

const char *set_table_name(size_t nth)
{
    return nth < G_N_ELEMENTS(rules) ? rules[nth].name : NULL;
}

static const SetTableRule *find_rule(const char *name, Error **error)
{
    g_autoptr(GString) hint = g_string_new("Open one rank's file for any other. A set's are:");
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (g_str_equal(rules[i].name, name)) {
            return &rules[i];
        }
        g_string_append_printf(hint, " %s%c", rules[i].name, set_table_name(i + 1) ? ',' : '.');
    }
    error_set(error, ERROR_NOT_FOUND, "unknown_table", hint->str,
              "A set of reports has no table named \"%s\".", name);
    return NULL;
}

static void add_row(GArray *sums, GHashTable *positions, const StatisticsRow *row)
{
    size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(positions, row->name));
    if (position == 0) {
        g_array_append_vals(sums, row, 1);
        g_hash_table_insert(positions, (char *)row->name, GSIZE_TO_POINTER(sums->len));
        return;
    }
    StatisticsRow *sum = list_item(sums, position - 1);
    sum->count += row->count;
    sum->total = sum_capped(sum->total, MAX(row->total, 0));
    sum->mean = sum_capped(sum->total, sum->count / 2) / MAX(sum->count, 1);
    sum->min = MIN(sum->min, row->min);
    sum->max = MAX(sum->max, row->max);
}

static double weigh_sum(const void *row)
{
    return (double)((const StatisticsRow *)row)->total;
}

static GArray *add_up(Pool *pool, const Job *job, const char *name, ReportWindow window)
{
    GArray *sums = pool_list(pool, sizeof(StatisticsRow));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < job->members->len; i++) {
        const Member *member = job_member(job, i);
        g_autoptr(Pool) scratch = pool_create();
        const Table *table =
            member->subject.nsys == NULL
                ? NULL
                : table_compute(scratch, &member->subject, name,
                                window_shift(window, -member->offset_ns), REPORT_ALL_ROWS, NULL);
        for (guint k = 0; table != NULL && k < table->rows->len; k++) {
            add_row(sums, positions, list_item(table->rows, k));
        }
    }
    order_by_weight(sums, weigh_sum);
    return sums;
}

GArray *set_rank_rows(Pool *pool, const SetLanes *lanes, ReportWindow window)
{
    GArray *rows = job_rank_rows(pool, lanes->job, window);
    for (guint i = 0; i < rows->len; i++) {
        g_array_index(rows, RankRow, i).lane = lanes->folded[i];
    }
    return rows;
}

bool set_check_window(const SetLanes *lanes, ReportWindow window, Error **error)
{
    const Job *job = lanes->job;
    return subject_check_window(&job_member(job, job_rank(job, 0)->member)->subject, window, error);
}

Table *set_table_compute(Pool *pool, const SetLanes *lanes, const char *name, ReportWindow window,
                         int64_t limit, Error **error)
{
    const SetTableRule *rule = find_rule(name, error);
    if (rule == NULL || !set_check_window(lanes, window, error)) {
        return NULL;
    }
    Table *table = pool_new(pool, Table);
    *table = (Table){.name = rule->name, .columns = rule->columns};
    if (rule->rows == job_rank_rows) {
        table->rows = set_rank_rows(pool, lanes, window);
    } else {
        table->rows = rule->rows ? rule->rows(pool, lanes->job, window)
                                 : add_up(pool, lanes->job, rule->name, window);
    }
    if (limit >= 0 && limit < table->rows->len) {
        g_array_set_size(table->rows, (guint)limit);
    }
    return table;
}

bool set_table_has_rows(const SetLanes *lanes, const char *name, ReportWindow window)
{
    const Job *job = lanes->job;
    const SetTableRule *rule = find_rule(name, NULL);
    if (rule->rows != NULL) {
        g_autoptr(Pool) pool = pool_create();
        return rule->rows == job_rank_rows || job_collective_rows(pool, job, window)->len > 0;
    }
    for (guint i = 0; i < job->members->len; i++) {
        const Member *member = job_member(job, i);
        if (member->subject.nsys != NULL &&
            table_has_rows(&member->subject, name, window_shift(window, -member->offset_ns))) {
            return true;
        }
    }
    return false;
}
