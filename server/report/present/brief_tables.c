#include "report/present/brief_tables.h"

#include "base/json.h"
#include "report/analysis/changes.h"
#include "report/format.h"
#include "report/names.h"

#define PERCENT 100
/* A change below this share of the deciding time explains nothing. */
#define CHANGE_MATERIAL_SHARE 0.005

/* Adds one row, whose time is `share` of its table's whole. */
typedef void RowAdder(PageTable *table, const json_t *row, double share);

typedef struct {
    const char *table;
    PageRow heading;
    RowAdder *add;
    bool is_lesser;
    bool overlaps; /* Its rows can nest, so their shares are of the capture rather than of their
                      sum. */
} Section;

static int64_t time_of(const json_t *row)
{
    return json_get_int(row, json_object_get(row, "total_ns") ? "total_ns" : "duration_ns");
}

static PageRow named_row(const json_t *row, double share)
{
    const char *name = json_get_text(row, "name");
    const char *short_name = json_get_text(row, "short_name");
    return (PageRow){.name = short_name ? short_name : name, .full_name = name, .share = share};
}

static void add_values(PageTable *table, PageRow row, const Formatted *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        row.values[i] = values[i].text;
    }
    page_table_add(table, row);
}

static void add_timed(PageTable *table, const json_t *row, double share)
{
    const Formatted values[] = {format_ns(time_of(row)), format_share(share, 1),
                                format_count(json_get_int(row, "count"))};
    add_values(table, named_row(row, share), values, G_N_ELEMENTS(values));
}

static Formatted format_optional_ns(const json_t *value, Formatted otherwise)
{
    return json_integer_value(value) > 0 ? format_ns(json_integer_value(value)) : otherwise;
}

static void add_range(PageTable *table, const json_t *row, double share)
{
    const Formatted values[] = {
        format_ns(time_of(row)),
        format_optional_ns(json_object_get(row, "gpu_ns"), (Formatted){PAGE_BLANK}),
        format_count(json_get_int(row, "count")),
    };
    add_values(table, named_row(row, share), values, G_N_ELEMENTS(values));
}

static void add_cell(PageTable *table, const json_t *row, double share)
{
    const Formatted values[] = {
        format_ns(time_of(row)),
        format_optional_ns(json_object_get(row, "gpu_ns"), (Formatted){PAGE_BLANK}),
        format_share(share, 1),
    };
    add_values(table, named_row(row, share), values, G_N_ELEMENTS(values));
}

static void add_line(PageTable *table, const json_t *row, double share)
{
    g_autofree char *name = changes_name_line(row);
    const char *file = json_get_text(row, "file");
    int line = (int)json_get_int(row, "line");
    /* A name gets cut at its end, where a path has its best part. */
    g_autofree char *base = g_path_get_basename(file);
    g_autofree char *function = g_strdup_printf("%s in %s", json_get_text(row, "function"), base);
    g_autofree char *place = g_strdup_printf("%s, line %d: %s", file, line, name);
    const Formatted values[] = {format_ns(time_of(row)), format_share(share, 1),
                                format_count(line)};
    PageRow shown = {json_get_text(row, "source") ? name : function, place, share, {NULL}};
    add_values(table, shown, values, G_N_ELEMENTS(values));
}

static Formatted format_percent(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? format_share(json_number_value(value), PERCENT)
                                 : (Formatted){"n/a"};
}

static void add_launch(PageTable *table, const json_t *row, double share)
{
    const Formatted values[] = {
        format_count(json_get_int(row, "id")),
        format_optional_ns(json_object_get(row, "duration_ns"), (Formatted){"n/a"}),
        format_percent(row, "compute_percent"),
        format_percent(row, "memory_percent"),
        format_percent(row, "achieved_occupancy_percent"),
    };
    add_values(table, named_row(row, share), values, G_N_ELEMENTS(values));
}

#define TIMED(title) {.name = (title), .values = {"Time", "Share", "Count"}}, add_timed

static const Section sections[] = {
    {"launches",
     {.name = "Launches", .values = {"ID", "Time", "Compute", "Memory", "Occupancy"}},
     add_launch,
     .is_lesser = false},
    {"cells",
     {.name = "Cells", .values = {"Time", "On GPU", "Share"}},
     add_cell,
     .is_lesser = false},
    {"cuda_gpu_kern_sum", TIMED("Kernels"), .is_lesser = false},
    {"cuda_gpu_graph_sum", TIMED("CUDA graphs"), .is_lesser = false},
    {"cuda_gpu_mem_time_sum", TIMED("Copies and fills"), .is_lesser = true},
    {"nvtx_sum",
     {.name = "NVTX ranges", .values = {"Time", "On GPU", "Count"}},
     add_range,
     .overlaps = true},
    {"python_lines",
     {.name = "Python lines", .values = {"Time", "Share", "Line"}},
     add_line,
     .is_lesser = false},
    {"cuda_api_sum", TIMED("CUDA calls"), .is_lesser = true},
    {"osrt_sum", TIMED("OS runtime calls"), .is_lesser = true},
};

static void add_section(Page *page, const Section *section, const json_t *rows, int64_t capture_ns,
                        size_t rows_max)
{
    double whole_ns = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        whole_ns += (double)time_of(json_array_get(rows, i));
    }
    if (section->overlaps) {
        whole_ns = (double)MAX(capture_ns, time_of(json_array_get(rows, 0)));
    }
    PageTable *table = page_table_create(section->heading);
    size_t shown = MIN(json_array_size(rows), rows_max);
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        section->add(table, row, (double)time_of(row) / MAX(whole_ns, 1));
    }
    page_table(page, table, json_array_size(rows) - shown);
}

void brief_add_tables(Page *page, const Report *report, const json_t *summary, size_t rows_max,
                      bool all)
{
    const json_t *focus = json_object_get(summary, "focus");
    int64_t capture_ns = json_get_int(focus, "end_ns") - json_get_int(focus, "start_ns");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const Section *section = &sections[i];
        if (!g_strv_contains(report_table_names(report), section->table) ||
            (section->is_lesser && !all)) {
            continue;
        }
        g_autoptr(json_t) rows =
            report_table(report, section->table, REPORT_WHOLE, REPORT_ALL_ROWS, NULL);
        /* One cell is already the headline. */
        if (section->add != add_cell || json_array_size(rows) > 1) {
            add_section(page, section, rows, capture_ns, rows_max);
        }
    }
}

static void add_change(PageTable *table, const json_t *row, double share)
{
    static const char *const kinds[][2] = {
        {"kernel", "kernel"}, {"graph", "graph"},        {"memory", "copy or fill"},
        {"nvtx", "range"},    {"cuda_api", "CUDA call"}, {"line", "line"},
    };
    const json_t *base = json_object_get(row, "base_ns");
    const json_t *new = json_object_get(row, "new_ns");
    Formatted before = format_optional_ns(base, (Formatted){PAGE_BLANK});
    Formatted after = format_optional_ns(new, (Formatted){PAGE_BLANK});
    Formatted ratio = format_change(json_integer_value(base), json_integer_value(new));
    PageRow shown = named_row(row, share);
    g_autofree char *was = name_shorten(json_get_text(row, "base_name"));
    g_autofree char *both = g_strdup_printf("%s → %s", was, shown.name);
    if (*was != '\0' && !g_str_equal(was, shown.name)) {
        shown.name = both;
    }
    shown.values[0] = before.text;
    shown.values[1] = after.text;
    shown.values[2] =
        json_is_null(json_object_get(row, "speedup")) ? json_get_text(row, "change") : ratio.text;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(kinds[i][0], json_get_text(row, "kind"))) {
            shown.values[3] = kinds[i][1];
        }
    }
    page_table_add(table, shown);
}

void brief_add_changes(Page *page, const json_t *comparison, size_t rows_max)
{
    const json_t *rows = json_object_get(comparison, "rows");
    const json_t *measure = json_object_get(comparison, "measure");
    double whole_ns =
        (double)MAX(json_get_int(measure, "base_ns"), json_get_int(measure, "new_ns"));
    PageTable *table = page_table_create(
        (PageRow){.name = "Largest changes", .values = {"Before", "After", "Change", "Kind"}});
    size_t material = 0;
    for (; material < json_array_size(rows); material++) {
        const json_t *row = json_array_get(rows, material);
        double share = (double)llabs(json_get_int(row, "delta_ns")) / MAX(whole_ns, 1);
        if (g_str_equal(json_get_text(row, "change"), "same") || share < CHANGE_MATERIAL_SHARE) {
            break;
        }
        if (material < rows_max) {
            add_change(table, row, share);
        }
    }
    page_table(page, table, material - MIN(material, rows_max));
}
