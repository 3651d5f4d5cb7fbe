#include "report/present/brief_tables.h"

#include <math.h>

#include "report/analysis/tables/ranges.h"
#include "report/analysis/tables/tables.h"
#include "report/format.h"
#include "report/names.h"
#include "report/present/brief_source.h"
#include "report/workload.h"

/* A change below this share of the deciding time explains nothing. */
#define CHANGE_MATERIAL_SHARE 0.005

/* How to show one type of row. */
typedef struct {
    /* Adds a row whose time is `share` of its table's whole. */
    void (*add)(PageTable *table, const void *row, double share);
    size_t time_offset;
} RowStyle;

typedef struct {
    const char *table;
    PageRow heading;
    const RowStyle *style;
    bool is_lesser;
    bool overlaps; /* Its rows can nest, so their shares are of the capture, not of their sum. */
} BriefTable;

static PageRow named_row(const char *name, const char *short_name, double share)
{
    return (PageRow){.name = short_name ? short_name : name, .full_name = name, .share = share};
}

static void add_values(PageTable *table, PageRow row, const Formatted *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        row.values[i] = values[i].text;
    }
    page_table_add(table, row);
}

static void add_timed(PageTable *table, const void *item, double share)
{
    const StatisticsRow *row = item;
    const Formatted values[] = {format_ns(row->total), format_share(share, 1),
                                format_count(row->count)};
    add_values(table, named_row(row->name, row->short_name, share), values, G_N_ELEMENTS(values));
}

static Formatted format_ns_or_blank(int64_t ns)
{
    return ns > 0 ? format_ns(ns) : (Formatted){PAGE_BLANK};
}

static void add_range(PageTable *table, const void *item, double share)
{
    const RangeRow *row = item;
    const Formatted values[] = {format_ns(row->total_ns), format_ns_or_blank(row->gpu_ns),
                                format_count(row->count)};
    add_values(table, named_row(row->name, NULL, share), values, G_N_ELEMENTS(values));
}

static void add_cell(PageTable *table, const void *item, double share)
{
    const CellRow *row = item;
    const Formatted values[] = {format_ns(row->total_ns), format_ns_or_blank(row->gpu_ns),
                                format_share(share, 1)};
    add_values(table, named_row(row->name, NULL, share), values, G_N_ELEMENTS(values));
}

static void add_line(PageTable *table, const void *item, double share G_GNUC_UNUSED)
{
    const LineRow *row = item;
    g_autoptr(Pool) pool = pool_create();
    const char *name = line_row_name(pool, row);
    /* A name gets cut at its end, where a path has its best part. */
    g_autofree char *base = g_path_get_basename(row->file);
    Formatted on_gpu;
    g_snprintf(on_gpu.text, sizeof on_gpu.text, "%s%.20s", row->gpu_estimated ? "about " : "",
               format_ns_or_blank(row->gpu_ns).text);
    Formatted where;
    g_snprintf(where.text, sizeof where.text, "%.28s:%d", base, (int)row->line);
    const char *place = pool_printf(pool, "%s, line %d: %s", row->file, (int)row->line, name);
    const Formatted values[] = {format_ns(row->total_ns), format_share(row->share, 1),
                                format_waiting(row->waiting_ns, row->total_ns), on_gpu, where};
    add_values(table, named_row(place, row->source ? name : row->function, row->share), values,
               G_N_ELEMENTS(values));
}

static void add_gpu_launch(PageTable *table, const void *item, double share)
{
    const GpuLaunch *row = item;
    const Formatted values[] = {
        format_count(row->id),
        row->duration_ns > 0 ? format_ns(row->duration_ns) : (Formatted){"n/a"},
        format_percent(row->compute_percent),
        format_percent(row->memory_percent),
        format_percent(row->achieved_occupancy_percent),
    };
    add_values(table, named_row(row->name, row->short_name, share), values, G_N_ELEMENTS(values));
}

static const RowStyle timed = {add_timed, offsetof(StatisticsRow, total)};
static const RowStyle ranges = {add_range, offsetof(RangeRow, total_ns)};
static const RowStyle operators = {add_range, offsetof(RangeRow, gpu_ns)};
static const RowStyle cells = {add_cell, offsetof(CellRow, total_ns)};
static const RowStyle lines = {add_line, offsetof(LineRow, total_ns)};
static const RowStyle gpu_launches = {add_gpu_launch, offsetof(GpuLaunch, duration_ns)};

#define TIMED(title) {.name = (title), .values = {"Time", "Share", "Count"}}, &timed

static const BriefTable brief_tables[] = {
    {"launches",
     {.name = "Launches", .values = {"ID", "Time", "Compute", "Memory", "Occupancy"}},
     &gpu_launches,
     .is_lesser = false},
    {"cells", {.name = "Cells", .values = {"Time", "On GPU", "Share"}}, &cells, .is_lesser = false},
    {"cuda_gpu_kern_sum", TIMED("Kernels"), .is_lesser = false},
    {"cuda_gpu_graph_sum", TIMED("CUDA graphs"), .is_lesser = false},
    {"cuda_gpu_mem_time_sum", TIMED("Copies and fills"), .is_lesser = true},
    {"ranges",
     {.name = "NVTX ranges", .values = {"Time", "On GPU", "Count"}},
     &ranges,
     .overlaps = true},
    {"operators",
     {.name = "Operators", .values = {"On CPU", "On GPU", "Count"}},
     &operators,
     .overlaps = true},
    {"python_lines",
     {.name = "Python lines", .values = {"Time", "Share", "Waiting", "On GPU", "Line"}},
     &lines,
     .is_lesser = false},
    {"mpi_sum", TIMED("MPI calls"), .is_lesser = false},
    {"cuda_api_sum", TIMED("CUDA calls"), .is_lesser = true},
    {"osrt_sum", TIMED("OS runtime calls"), .is_lesser = true},
};

static double time_of(const BriefTable *shown, const GArray *rows, size_t position)
{
    int64_t ns = G_STRUCT_MEMBER(int64_t, list_item(rows, position), shown->style->time_offset);
    return (double)MAX(ns, 0);
}

static void add_top_rows(Page *page, const BriefTable *shown, const GArray *rows,
                         const Summary *summary, size_t rows_max)
{
    double whole_ns = 0;
    for (size_t i = 0; i < rows->len; i++) {
        whole_ns += time_of(shown, rows, i);
    }
    if (shown->overlaps && rows->len > 0) {
        whole_ns = fmax((double)(summary->focus->end_ns - summary->focus->start_ns),
                        time_of(shown, rows, 0));
    }
    PageTable *table = page_table_create(shown->heading);
    size_t count = MIN(rows->len, rows_max);
    for (size_t i = 0; i < count; i++) {
        shown->style->add(table, list_item(rows, i), time_of(shown, rows, i) / MAX(whole_ns, 1));
    }
    page_table(page, table, rows->len - count);
}

/* The median of one member of a cell's rows, which recur every `period` rows from `first`. */
static int64_t median_over_runs(const GArray *rows, size_t first, size_t period, size_t offset)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    for (size_t i = first; i < rows->len; i += period) {
        double ns = (double)G_STRUCT_MEMBER(int64_t, list_item(rows, i), offset);
        g_array_append_val(times, ns);
    }
    return (int64_t)median_of(times);
}

bool brief_add_cells(Page *page, const Subject *subject, const Summary *summary)
{
    g_autoptr(Pool) pool = pool_create();
    Workload workload = workload_read(pool, subject->manifest ? subject->manifest->cells : NULL);
    const GArray *all = summary->cells;
    size_t runs = workload.passes->len;
    size_t count = runs > 0 && all != NULL ? all->len / runs : 0;
    for (size_t i = 0; i < runs; i++) {
        count = g_array_index(workload.passes, Pass, i).cell_count == count ? count : 0;
    }
    if (count <= 1) {
        return false;
    }
    CellRow *rows = pool_keep(pool, g_memdup2(all->data, count * sizeof *rows), g_free);
    double whole_ns = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = (workload.warm_up * count) + i;
        rows[i].total_ns = median_over_runs(all, first, count, offsetof(CellRow, total_ns));
        rows[i].gpu_ns = median_over_runs(all, first, count, offsetof(CellRow, gpu_ns));
        whole_ns += (double)rows[i].total_ns;
    }
    PageTable *table = page_table_create(
        (PageRow){.name = runs > 1 ? "Cells (median of the runs after the first)" : "Cells",
                  .values = {"Time", "On GPU", "Share"}});
    for (size_t i = 0; i < count; i++) {
        add_cell(table, &rows[i], (double)rows[i].total_ns / MAX(whole_ns, 1));
    }
    page_table(page, table, 0);
    return true;
}

void brief_add_tables(Page *page, const Subject *subject, const Summary *summary,
                      ReportWindow window, size_t rows_max, bool all, bool has_all_lines,
                      bool has_all_cells)
{
    for (size_t i = 0; i < G_N_ELEMENTS(brief_tables); i++) {
        const BriefTable *shown = &brief_tables[i];
        /* One cell is already the headline. */
        if ((shown->is_lesser && !all) ||
            (shown->style == &cells && (summary->cells->len <= 1 || has_all_cells))) {
            continue;
        }
        if (shown->style == &lines && has_all_lines && !all && summary->gpus->len == 0) {
            continue;
        }
        /* With no GPU time, the ranges say all that the operators would. */
        if (shown->style == &operators && summary->gpus->len == 0) {
            continue;
        }
        g_autoptr(Pool) pool = pool_create();
        const Table *table =
            table_compute(pool, subject, shown->table, window, REPORT_ALL_ROWS, NULL);
        if (table != NULL) {
            add_top_rows(page, shown, table->rows, summary, rows_max);
        }
    }
}

const char *change_kind_title(ChangeKind kind)
{
    static const char *const kinds[CHANGE_KIND_COUNT] = {
        [CHANGE_KERNEL] = "kernel",       [CHANGE_GRAPH] = "graph",
        [CHANGE_MEMORY] = "copy or fill", [CHANGE_NVTX] = "range",
        [CHANGE_CUDA_API] = "CUDA call",  [CHANGE_LINE] = "line",
    };
    return kinds[kind];
}

static void add_change(PageTable *table, const Change *row, double share)
{
    const Difference *difference = &row->difference;
    Formatted before = format_ns_or_blank(difference->base_ns);
    Formatted after = format_ns_or_blank(difference->new_ns);
    Formatted ratio = format_change(difference->base_ns, difference->new_ns);
    PageRow shown = named_row(row->name, row->short_name, share);
    g_autofree char *was = name_shorten(row->base_name);
    g_autofree char *both = g_strdup_printf("%s → %s", was, shown.name);
    if (*was != '\0' && !g_str_equal(was, shown.name)) {
        shown.name = both;
    }
    shown.values[0] = before.text;
    shown.values[1] = after.text;
    shown.values[2] = isnan(difference->speedup) ? trend_words[difference->change] : ratio.text;
    shown.values[3] = change_kind_title(row->kind);
    page_table_add(table, shown);
}

/* The total whose change the rows explain. */
static const Total *explained_total(const Judgement *judgement)
{
    for (guint i = 0; !total_has_changed(judgement->measure) && i < judgement->measures->len; i++) {
        if (total_has_changed(list_item(judgement->measures, i))) {
            return list_item(judgement->measures, i);
        }
    }
    return judgement->measure;
}

void brief_add_changes(Page *page, const Comparison *comparison, size_t rows_max)
{
    const Total *measure = explained_total(&comparison->judgement);
    double whole_ns =
        measure ? (double)MAX(measure->difference.base_ns, measure->difference.new_ns) : 0;
    PageTable *table = page_table_create(
        (PageRow){.name = "Largest changes", .values = {"Before", "After", "Change", "Kind"}});
    size_t material = 0;
    for (; material < comparison->rows->len; material++) {
        const Change *row = list_item(comparison->rows, material);
        double share = (double)llabs(row->difference.delta_ns) / MAX(whole_ns, 1);
        if (row->difference.change == TREND_SAME || share < CHANGE_MATERIAL_SHARE) {
            break;
        }
        if (material < rows_max) {
            add_change(table, row, share);
        }
    }
    page_table(page, table, material - MIN(material, rows_max));
}
