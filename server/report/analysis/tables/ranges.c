#include "report/analysis/tables/ranges.h"

#include "report/analysis/gpu/launch_owners.h"
#include "report/analysis/gpu/steps.h"
#include "report/index/runs.h"
#include "report/index/stats.h"
#include "report/order.h"

const Shape folded_range_columns = SHAPE(RangeRow, FIELD(RangeRow, name), FIELD(RangeRow, count),
                                         FIELD(RangeRow, total_ns), FIELD(RangeRow, gpu_ns));
const Shape operator_columns = SHAPE(
    RangeRow, FIELD(RangeRow, name), FIELD(RangeRow, count), FIELD_AS("cpu_ns", RangeRow, total_ns),
    FIELD(RangeRow, gpu_ns), FIELD(RangeRow, launches), FIELD(RangeRow, self_gpu_ns));
const Shape kernel_caller_columns =
    SHAPE(KernelCallerRow, FIELD(KernelCallerRow, name), FIELD(KernelCallerRow, short_name),
          FIELD_AS("operator", KernelCallerRow, operator_name), FIELD(KernelCallerRow, range),
          FIELD(KernelCallerRow, count), FIELD(KernelCallerRow, gpu_ns));
const Shape step_columns =
    SHAPE(Step, FIELD(Step, index), FIELD(Step, name), FIELD(Step, start_ns), FIELD(Step, end_ns),
          FIELD_AS("total_ns", Step, time.total_ns), FIELD_AS("gpu_ns", Step, time.gpu_ns),
          FIELD_AS("communication_ns", Step, time.communication_ns),
          FIELD_AS("idle_ns", Step, time.idle_ns), FIELD(Step, warm_up), FIELD(Step, slow));

/* A row for each family, with the figures that the index has for its names. */
static RangeRow *sum_families(const TableQuery *query, const RangeFamilies *families)
{
    const NsysIndex *index = query->subject->nsys;
    g_autoptr(Pool) scratch = pool_create();
    Rows found =
        statistics_within(scratch, index, MEASURE_TIME, KIND_BIT(KIND_NVTX), query->window);
    RangeRow *sums = g_new0(RangeRow, families->all->len + 1);
    for (size_t i = 0; i < found.count; i++) {
        const Row *row = &found.items[i];
        if (name_kind(index, row->name) == KIND_NVTX) {
            RangeRow *sum = &sums[families->of_name[row->name]];
            sum->name = family_at(families, families->of_name[row->name])->name;
            sum->count += row->count;
            sum->total_ns = sum_capped(sum->total_ns, MAX(row->total, 0));
            sum->gpu_ns = sum_capped(sum->gpu_ns, MAX(row->gpu_ns, 0));
        }
    }
    return sums;
}

static double cpu_weight(const void *row)
{
    return (double)((const RangeRow *)row)->total_ns;
}

static double gpu_weight(const void *row)
{
    return (double)((const RangeRow *)row)->gpu_ns;
}

GArray *table_ranges(const TableQuery *query)
{
    RangeFamilies families = range_families(query->pool, query->subject->nsys);
    g_autofree RangeRow *sums = sum_families(query, &families);
    GArray *rows = pool_list(query->pool, sizeof(RangeRow));
    for (guint i = 0; i < families.all->len; i++) {
        if (sums[i].count > 0) {
            g_array_append_val(rows, sums[i]);
        }
    }
    order_by_weight(rows, cpu_weight);
    return rows;
}

typedef struct {
    RangeFamilies families;
    RangeRow *sums;
    uint32_t *counted; /* By family, the last work: an operator may call itself. */
} OperatorSums;

static bool add_to_operators(void *data, const OwnedWork *work)
{
    OperatorSums *all = data;
    for (size_t i = 0; i < work->depth; i++) {
        uint32_t family = all->families.of_name[work->ranges[i]];
        if (family != NO_ID && all->counted[family] != work->work + 1) {
            all->counted[family] = work->work + 1;
            all->sums[family].gpu_ns = sum_capped(all->sums[family].gpu_ns, work->gpu_ns);
            all->sums[family].launches++;
        }
    }
    uint32_t innermost = work_owners(&all->families, work).operator_family;
    if (innermost != NO_ID) {
        RangeRow *sum = &all->sums[innermost];
        sum->self_gpu_ns = sum_capped(sum->self_gpu_ns, work->gpu_ns);
    }
    return true;
}

GArray *table_operators(const TableQuery *query)
{
    RangeFamilies families = range_families(query->pool, query->subject->nsys);
    GArray *rows = pool_list(query->pool, sizeof(RangeRow));
    if (!families_have_operators(&families)) {
        return rows;
    }
    g_autofree RangeRow *sums = sum_families(query, &families);
    g_autofree uint32_t *counted = g_new0(uint32_t, families.all->len);
    for (guint i = 0; i < families.all->len; i++) {
        sums[i].gpu_ns = 0;
    }
    owned_work_visit(query->subject->nsys, query->window, add_to_operators,
                     &(OperatorSums){families, sums, counted});
    for (guint i = 0; i < families.all->len; i++) {
        if (family_at(&families, i)->is_operator && (sums[i].count > 0 || sums[i].launches > 0)) {
            sums[i].name = family_at(&families, i)->name;
            g_array_append_val(rows, sums[i]);
        }
    }
    order_by_weight(rows, cpu_weight);
    order_by_weight(rows, gpu_weight);
    return rows;
}

typedef struct {
    uint32_t kernel;
    WorkOwners owners;
    guint row;
} CallerKey;

typedef struct {
    const NsysIndex *index;
    RangeFamilies families;
    GHashTable *keys;
    GArray *rows;
} CallerSums;

static guint hash_key(const void *item)
{
    const guint prime = 8191;
    const CallerKey *key = item;
    return (((key->kernel * prime) + key->owners.operator_family) * prime) +
           key->owners.range_family;
}

static gboolean keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(CallerKey, row)) == 0;
}

static const char *optional_name(const RangeFamilies *families, uint32_t family)
{
    return family == NO_ID ? NULL : family_at(families, family)->name;
}

static bool add_to_callers(void *data, const OwnedWork *work)
{
    CallerSums *all = data;
    CallerKey key = {event_name(all->index, work->work), work_owners(&all->families, work),
                     all->rows->len};
    if (name_kind(all->index, key.kernel) != KIND_KERNEL) {
        return true;
    }
    const CallerKey *known = g_hash_table_lookup(all->keys, &key);
    if (!known) {
        const Name *name = index_name(all->index, key.kernel);
        KernelCallerRow row = {
            .name = index_text(all->index, name->text),
            .short_name = index_text(all->index, name->short_text),
            .operator_name = optional_name(&all->families, key.owners.operator_family),
            .range = optional_name(&all->families, key.owners.range_family),
        };
        g_array_append_val(all->rows, row);
        g_hash_table_add(all->keys, g_memdup2(&key, sizeof key));
    }
    KernelCallerRow *row = list_item(all->rows, known ? known->row : key.row);
    row->count++;
    row->gpu_ns = sum_capped(row->gpu_ns, work->gpu_ns);
    return true;
}

static double caller_weight(const void *row)
{
    return (double)((const KernelCallerRow *)row)->gpu_ns;
}

GArray *table_kernel_callers(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    g_autoptr(GHashTable) keys = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
    CallerSums all = {index, range_families(query->pool, index), keys,
                      pool_list(query->pool, sizeof(KernelCallerRow))};
    owned_work_visit(index, query->window, add_to_callers, &all);
    order_by_weight(all.rows, caller_weight);
    return all.rows;
}

static bool is_no_kernel(void *data, const OwnedWork *work)
{
    return event_kind(data, work->work) != KIND_KERNEL;
}

bool has_kernel_callers(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    return !owned_work_visit(index, query->window, is_no_kernel, (void *)index);
}

/* Whether the window meets a range, or one that is an operator. */
static bool meets_range(const TableQuery *query, bool of_operator)
{
    const NsysIndex *index = query->subject->nsys;
    g_autofree bool *tried = g_new0(bool, index_count(index, SECTION_NAMES));
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->kind == LANE_NVTX ? run_within(index, lane->run, query->window) : (Run){0};
        for (uint32_t event = run.first; event < run_end(run); event++) {
            uint32_t name = event_name(index, event);
            if (!tried[name] && name_kind(index, name) == KIND_NVTX &&
                (!of_operator ||
                 range_is_operator(index_text(index, index_name(index, name)->text)))) {
                return true;
            }
            tried[name] = true;
        }
    }
    return false;
}

bool has_ranges(const TableQuery *query)
{
    return meets_range(query, false);
}

bool has_operators(const TableQuery *query)
{
    return meets_range(query, true);
}

GArray *table_steps(const TableQuery *query)
{
    RangeFamilies families = range_families(query->pool, query->subject->nsys);
    Steps steps = steps_find(query->pool, query->subject->nsys, &families);
    GArray *rows = pool_list(query->pool, sizeof(Step));
    for (guint i = 0; i < steps.all->len; i++) {
        if (step_is_within(step_at(&steps, i), query->window)) {
            g_array_append_vals(rows, step_at(&steps, i), 1);
        }
    }
    return rows;
}
