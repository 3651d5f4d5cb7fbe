#include "report/analysis/compare.h"

#include "report/analysis/tables/tables.h"
#include "report/format.h"

/* In a cell, a change on the GPU that is less than this share of the cell's time decides nothing.
 */
#define GPU_MATERIAL_SHARE 0.01

const char *const verdict_words[] = {
    [VERDICT_UNCLEAR] = "unclear", [VERDICT_FASTER] = "faster", [VERDICT_SLOWER] = "slower", NULL};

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

typedef struct {
    const char *id;
    const char *label;
    Timing timing;
    int64_t (*read_ns)(const Summary *summary); /* Not positive if the report lacks it. */
} TotalRule;

static int64_t cell_time_ns(const Summary *summary)
{
    return summary->cell_time_ns;
}

static int64_t elapsed_ns(const Summary *summary)
{
    return summary->events.end_ns - summary->events.start_ns;
}

static int64_t gpu_busy_ns(const Summary *summary)
{
    return summary->gpu_busy_ns;
}

static int64_t kernel_time_ns(const Summary *summary)
{
    return summary->duration_ns;
}

static const TotalRule cell_time = {"cell_time", "Cell time", TIMING_WALL, cell_time_ns};
static const TotalRule elapsed = {"elapsed", "Elapsed time", TIMING_WALL, elapsed_ns};
static const TotalRule gpu_busy = {"gpu_busy", "GPU busy time", TIMING_GPU, gpu_busy_ns};
static const TotalRule kernel_time = {"kernel_time", "Kernel time", TIMING_REPLAYED,
                                      kernel_time_ns};

typedef struct {
    Pool *pool;
    const Summary *base;
    const Summary *new;
    GArray *measures;
} Trial;

/* Appends a total to the measures and returns a copy, if both reports have it. */
static const Total *take_total(const Trial *trial, const TotalRule *rule)
{
    /* A total stands for many events, however few there were. */
    const Cost before = {.total_ns = rule->read_ns(trial->base), .count = INT64_MAX};
    const Cost after = {.total_ns = rule->read_ns(trial->new), .count = INT64_MAX};
    if (before.total_ns <= 0 || after.total_ns <= 0) {
        return NULL;
    }
    Total *total = pool_new(trial->pool, Total);
    *total = (Total){rule->id, rule->label, noise_judge(rule->timing, before, after)};
    g_array_append_vals(trial->measures, total, 1);
    return total;
}

static bool has_changed(const Total *total)
{
    return total != NULL && total->difference.change != TREND_SAME;
}

/* The time that the user waits comes first. Where that is within noise, the GPU's steadier clock
 * may still show a change. */
static const Total *choose_nsys_total(const Trial *trial)
{
    const Total *cells = take_total(trial, &cell_time);
    const Total *wall = cells ? cells : take_total(trial, &elapsed);
    const Total *gpu = take_total(trial, &gpu_busy);
    double material_ns = cells ? GPU_MATERIAL_SHARE * (double)cells->difference.base_ns : 0;
    bool gpu_decides = !has_changed(wall) && has_changed(gpu) &&
                       (double)llabs(gpu->difference.delta_ns) >= material_ns;
    return gpu_decides ? gpu : wall;
}

static void describe_total(GString *message, const Total *total)
{
    g_string_append_printf(message, " %s went from %s to %s%s.", total->label,
                           format_ns(total->difference.base_ns).text,
                           format_ns(total->difference.new_ns).text,
                           has_changed(total) ? "" : ", which is within noise");
}

static const char *describe(const Trial *trial, const Total *decisive)
{
    if (decisive == NULL) {
        return "The reports cannot be compared: one of them recorded no times.";
    }
    g_autoptr(GString) message = g_string_new("No clear change.");
    if (has_changed(decisive)) {
        const Difference *difference = &decisive->difference;
        g_string_printf(message, "%s.",
                        format_change(difference->base_ns, difference->new_ns).text);
    }
    describe_total(message, decisive);
    for (guint i = 0; i < trial->measures->len; i++) {
        const Total *total = list_item(trial->measures, i);
        if (!g_str_equal(total->id, decisive->id)) {
            describe_total(message, total);
        }
    }
    return pool_text(trial->pool, message->str);
}

static Verdict verdict_of(const Total *decisive)
{
    if (!has_changed(decisive)) {
        return VERDICT_UNCLEAR;
    }
    return decisive->difference.change == TREND_FASTER ? VERDICT_FASTER : VERDICT_SLOWER;
}

Comparison *compare_summaries(Pool *pool, const Summary *base, const Summary *new)
{
    const Trial trial = {pool, base, new, pool_list(pool, sizeof(Total))};
    const Total *decisive = tool_from_name(base->tool) == TOOL_NCU
                                ? take_total(&trial, &kernel_time)
                                : choose_nsys_total(&trial);
    Comparison *comparison = pool_new(pool, Comparison);
    *comparison = (Comparison){
        .tool = base->tool,
        .verdict = verdict_of(decisive),
        .message = describe(&trial, decisive),
        .measure = decisive,
        .measures = trial.measures,
        .rows = pool_list(pool, sizeof(Change)),
        .kinds = pool_list(pool, sizeof(KindCount)),
        .warnings = pool_list(pool, sizeof(char *)),
        .next = NO_NUMBER,
    };
    return comparison;
}

static void compare_table(Pool *pool, const Subject *base, const Subject *new,
                          const Compared *compared, GArray *changes)
{
    /* A change outlives its tables: its name lies in an index, or is a copy. */
    g_autoptr(Pool) scratch = pool_create();
    const Table *before =
        table_compute(scratch, base, compared->table, REPORT_WHOLE, REPORT_ALL_ROWS, NULL);
    const Table *after =
        table_compute(scratch, new, compared->table, REPORT_WHOLE, REPORT_ALL_ROWS, NULL);
    if (before != NULL && after != NULL) {
        changes_add(pool, changes, compared, before->rows, after->rows);
    }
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
    Comparison *comparison = compare_summaries(pool, base.summary, new.summary);
    subject_add_warning(base.subject, comparison->warnings);
    subject_add_warning(new.subject, comparison->warnings);
    GArray *rows = comparison->rows;
    for (size_t i = 0; i < G_N_ELEMENTS(compared_tables); i++) {
        const Compared *compared = &compared_tables[i];
        guint earlier = rows->len;
        /* Launches that were not timed would all look infinitely fast. */
        if (comparison->measure != NULL || compared->timing != TIMING_REPLAYED) {
            compare_table(pool, base.subject, new.subject, compared, rows);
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
