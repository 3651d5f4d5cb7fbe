#include "report/analysis/compare.h"

#include <math.h>
#include <string.h>

#include "report/analysis/gpu/range_names.h"
#include "report/analysis/tables/table_rows.h"
#include "report/analysis/tables/tables.h"

/* Kernels are the same mix on both sides if those whose launches grew by one factor, give or take
 * the first share, take the second share of the kernel time on each. */
#define MIX_TOLERANCE 0.15
#define MIX_SHARE_MIN 0.8
#define NAMES_CHUNK_BYTES 4096

const char *const change_kind_words[CHANGE_KIND_COUNT + 1] = {
    [CHANGE_KERNEL] = "kernel", [CHANGE_GRAPH] = "graph",       [CHANGE_MEMORY] = "memory",
    [CHANGE_NVTX] = "nvtx",     [CHANGE_CUDA_API] = "cuda_api", [CHANGE_LINE] = "line",
};

static const Compared compared_tables[] = {
    {"launches", CHANGE_KERNEL, TIMING_REPLAYED},
    {"cuda_gpu_kern_sum", CHANGE_KERNEL, TIMING_GPU},
    {"cuda_gpu_graph_sum", CHANGE_GRAPH, TIMING_GPU},
    {"cuda_gpu_mem_time_sum", CHANGE_MEMORY, TIMING_GPU},
    {"nvtx_sum", CHANGE_NVTX, TIMING_CPU},
    {"cuda_api_sum", CHANGE_CUDA_API, TIMING_CPU},
    {"python_lines", CHANGE_LINE, TIMING_SAMPLED},
};

/* One report, as its rows are taken. */
typedef struct {
    const Subject *subject;
    Measurement measurement;
    int64_t pieces; /* What its rows are divided by. */
} Side;

static bool has_numbered_names(const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        if (strpbrk(g_array_index(rows, StatisticsRow, i).name, G_CSET_DIGITS) != NULL) {
            return true;
        }
    }
    return false;
}

/* Gives each row of nvtx_sum the name of its family, which it copies to `pool`. */
static void name_by_family(Pool *pool, const NsysIndex *index, GArray *rows)
{
    g_autoptr(Pool) scratch = pool_create();
    RangeFamilies families = range_families(scratch, index);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        if (families.of_name[name] != NO_ID) {
            g_hash_table_insert(names, (char *)index_text(index, index_name(index, name)->text),
                                (char *)family_at(&families, families.of_name[name])->name);
        }
    }
    GStringChunk *copies =
        pool_keep(pool, g_string_chunk_new(NAMES_CHUNK_BYTES), (GDestroyNotify)g_string_chunk_free);
    for (guint i = 0; i < rows->len; i++) {
        StatisticsRow *row = list_item(rows, i);
        const char *family = g_hash_table_lookup(names, row->name);
        if (family != NULL && !g_str_equal(family, row->name)) {
            row->name = g_string_chunk_insert_const(copies, family);
        }
    }
}

/* NULL if its tool has no such table. The rows go in `scratch`, and new names in `pool`. */
static const GArray *rows_of(Pool *scratch, Pool *pool, const Side *side, const Compared *compared)
{
    const Table *table = table_compute(scratch, side->subject, compared->table,
                                       side->measurement.window, REPORT_ALL_ROWS, NULL);
    if (table != NULL && compared->kind == CHANGE_NVTX && has_numbered_names(table->rows)) {
        name_by_family(pool, side->subject->nsys, table->rows);
    }
    return table != NULL ? table->rows : NULL;
}

static void compare_table(Pool *pool, const Side *base, const Side *new, const Compared *compared,
                          GArray *changes)
{
    /* A change outlives its tables: its name lies in an index, or is a copy. */
    g_autoptr(Pool) scratch = pool_create();
    const GArray *before = rows_of(scratch, pool, base, compared);
    const GArray *after = rows_of(scratch, pool, new, compared);
    if (before != NULL && after != NULL) {
        double margin = hypot(base->measurement.margin, new->measurement.margin);
        changes_add(pool, changes, compared, (ComparedRows){before, base->pieces},
                    (ComparedRows){after, new->pieces}, expm1(margin));
    }
}

static bool is_on_both_sides(const Change *change)
{
    return change->base_count > 0 && change->new_count > 0;
}

static double growth_of(const Change *change)
{
    return (double)change->new_count / (double)change->base_count;
}

static SharedLaunches find_shared_launches(const Side *base, const Side *new)
{
    g_autoptr(Pool) pool = pool_create();
    GArray *kernels = pool_list(pool, sizeof(Change));
    for (size_t i = 0; i < G_N_ELEMENTS(compared_tables); i++) {
        if (compared_tables[i].kind == CHANGE_KERNEL || compared_tables[i].kind == CHANGE_GRAPH) {
            compare_table(pool, base, new, &compared_tables[i], kernels);
        }
    }
    const Change *top = NULL;
    double all_ns[2] = {0};
    for (guint i = 0; i < kernels->len; i++) {
        const Change *each = list_item(kernels, i);
        all_ns[0] += (double)MAX(each->difference.base_ns, 0);
        all_ns[1] += (double)MAX(each->difference.new_ns, 0);
        if (is_on_both_sides(each) &&
            (top == NULL || each->difference.base_ns > top->difference.base_ns)) {
            top = each;
        }
    }
    SharedLaunches shared = {0};
    double shared_ns[2] = {0};
    double as_before_ns = 0; /* The base's launches, at their new times. */
    for (guint i = 0; top != NULL && i < kernels->len; i++) {
        const Change *each = list_item(kernels, i);
        if (is_on_both_sides(each) &&
            fabs(log(growth_of(each) / growth_of(top))) <= MIX_TOLERANCE) {
            shared.base.count += each->base_count;
            shared.new.count += each->new_count;
            shared_ns[0] += (double)each->difference.base_ns;
            shared_ns[1] += (double)each->difference.new_ns;
            as_before_ns += (double)each->difference.new_ns / growth_of(each);
        }
    }
    if (top == NULL || shared_ns[0] < MIX_SHARE_MIN * all_ns[0] ||
        shared_ns[1] < MIX_SHARE_MIN * all_ns[1]) {
        return (SharedLaunches){0};
    }
    shared.base.each_ns = llround(fmin(shared_ns[0] / (double)shared.base.count, TIME_MAX_NS));
    shared.new.each_ns = llround(fmin(as_before_ns / (double)shared.base.count, TIME_MAX_NS));
    return shared;
}

static void add_rows(Pool *pool, Comparison *comparison, const Side *base, const Side *new,
                     const char *kind)
{
    GArray *rows = comparison->rows;
    for (size_t i = 0; i < G_N_ELEMENTS(compared_tables); i++) {
        const Compared *compared = &compared_tables[i];
        guint earlier = rows->len;
        /* Launches that were not timed would all look infinitely fast. */
        if (!comparison->judgement.is_untimed || compared->timing != TIMING_REPLAYED) {
            compare_table(pool, base, new, compared, rows);
        }
        if (rows->len > earlier) {
            g_array_append_vals(comparison->kinds,
                                &(KindCount){compared->kind, rows->len - earlier}, 1);
        }
        if (kind != NULL && !g_str_equal(kind, change_kind_words[compared->kind])) {
            g_array_set_size(rows, earlier);
        }
    }
    changes_order(rows);
    comparison->row_count = rows->len;
}

static const json_t *history_of(const Subject *subject)
{
    return subject->manifest != NULL ? subject->manifest->history : NULL;
}

static Side take_side(Pool *pool, Contender contender, const json_t *history)
{
    Measurement measurement = measurement_take(pool, contender.subject, contender.summary, history);
    return (Side){contender.subject, measurement, measurement.runs};
}

Comparison *compare_reports(Pool *pool, Contender base, Contender new, const char *kind,
                            Error **error)
{
    if (subject_tool(base.subject) != subject_tool(new.subject)) {
        error_set(error, ERROR_UNPROCESSABLE, "different_tools", "Choose two reports of one tool.",
                  "A %s report cannot be compared with a %s report.",
                  tool_title(subject_tool(base.subject)), tool_title(subject_tool(new.subject)));
        return NULL;
    }
    const json_t *history = history_of(new.subject);
    if (json_array_size(history_of(base.subject)) > json_array_size(history)) {
        history = history_of(base.subject);
    }
    Side before = take_side(pool, base, history);
    Side after = take_side(pool, new, history);
    Comparison *comparison = pool_new(pool, Comparison);
    *comparison = (Comparison){
        .tool = base.summary->tool,
        .judgement = verdict_reach(pool, &before.measurement, &after.measurement,
                                   find_shared_launches(&before, &after)),
        .rows = pool_list(pool, sizeof(Change)),
        .kinds = pool_list(pool, sizeof(KindCount)),
        .warnings = pool_list(pool, sizeof(char *)),
        .next = NO_NUMBER,
    };
    subject_add_warning(base.subject, comparison->warnings);
    subject_add_warning(new.subject, comparison->warnings);
    before.pieces *= MAX(comparison->judgement.base_pieces, 1);
    after.pieces *= MAX(comparison->judgement.new_pieces, 1);
    add_rows(pool, comparison, &before, &after, kind);
    return comparison;
}

void comparison_keep_page(Comparison *comparison, int64_t offset, int64_t limit)
{
    GArray *rows = comparison->rows;
    guint first = (guint)MIN(offset, rows->len);
    guint end = first + (guint)MIN(limit, rows->len - first);
    comparison->next = end < rows->len ? (int64_t)end : NO_NUMBER;
    g_array_set_size(rows, end);
    if (first > 0) {
        g_array_remove_range(rows, 0, first);
    }
}
