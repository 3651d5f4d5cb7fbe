#include "report/analysis/annotated_source.h"

#include <math.h>

#include "base/json.h"
#include "report/analysis/tables/tables.h"
#include "report/order.h"

#define NEIGHBOURS 3
/* A line's neighbour goes before the lines that cost less than this share of it. */
#define NEIGHBOUR_WEIGHT 0.01

/* NULL if it was not kept, or if several cells have that title. */
static const char *file_text(const Subject *subject, const char *file)
{
    const NsysIndex *index = subject->nsys;
    const char *text = NULL;
    for (size_t i = 0; i < index_count(index, SECTION_SOURCES); i++) {
        const Source *source = index_source(index, i);
        if (g_str_equal(index_text(index, source->title), file)) {
            if (text != NULL) {
                return NULL;
            }
            text = index_text(index, source->text);
        }
    }
    return text == NULL && subject->manifest != NULL ? json_get_text(subject->manifest->files, file)
                                                     : text;
}

static double earliest_first(const void *line)
{
    return -(double)((const AnnotatedLine *)line)->line;
}

static GArray *list_file(Pool *pool, const Subject *subject, const char *file)
{
    GArray *lines = pool_list(pool, sizeof(AnnotatedLine));
    const char *whole = file_text(subject, file);
    g_autofree char *trimmed = g_strchomp(g_strdup(whole != NULL ? whole : ""));
    g_auto(GStrv) texts = g_strsplit(trimmed, "\n", -1);
    for (int64_t i = 0; texts[i] != NULL; i++) {
        AnnotatedLine line = {file, i + 1, .text = pool_text(pool, g_strchomp(texts[i]))};
        g_array_append_val(lines, line);
    }
    return lines;
}

/* Adds the file of row `first`, and the times of all its rows from there on. */
static void add_python_file(Pool *pool, const Subject *subject, const GArray *rows, guint first,
                            GArray *all)
{
    const char *file = g_array_index(rows, LineRow, first).file;
    GArray *lines = list_file(pool, subject, file);
    int64_t listed = lines->len;
    for (guint i = first; i < rows->len; i++) {
        const LineRow *row = list_item(rows, i);
        if (!g_str_equal(row->file, file)) {
            continue;
        }
        bool is_listed = row->line >= 1 && row->line <= listed;
        if (!is_listed) {
            g_array_append_vals(lines, &(AnnotatedLine){file, row->line, .text = row->source}, 1);
        }
        /* A line has a row for each of its functions, such as a lambda. */
        AnnotatedLine *line = list_item(lines, is_listed ? (size_t)row->line - 1 : lines->len - 1);
        line->share = fmin(line->share + row->share, 1);
        line->total_ns = sum_capped(line->total_ns, row->total_ns);
        line->waiting_ns = sum_capped(line->waiting_ns, row->waiting_ns);
        line->gpu_ns = sum_capped(line->gpu_ns, row->gpu_ns);
    }
    order_by_weight(lines, earliest_first);
    g_array_append_vals(all, lines->data, lines->len);
}

AnnotatedSource annotate_python(Pool *pool, const Subject *subject, ReportWindow window)
{
    AnnotatedSource source = {NO_NUMBER, .lines = pool_list(pool, sizeof(AnnotatedLine))};
    const GArray *rows =
        table_compute(pool, subject, "python_lines", window, REPORT_ALL_ROWS, NULL)->rows;
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++) {
        if (g_hash_table_add(added, (void *)g_array_index(rows, LineRow, i).file)) {
            add_python_file(pool, subject, rows, i, source.lines);
        }
    }
    if (rows->len == 0) {
        source.note = window_is_open(window)
                          ? "The report has no samples of your own Python code. nsys takes them "
                            "with --python-sampling=true."
                          : "No line of your own Python code was sampled in this window.";
    }
    return source;
}

AnnotatedSource annotate_launch(Pool *pool, const GpuLaunch *launch, const LaunchSource *source)
{
    GArray *lines = pool_list(pool, sizeof(AnnotatedLine));
    for (guint i = 0; i < source->files->len; i++) {
        const SourceFile *file = list_item(source->files, i);
        for (guint j = 0; j < file->lines->len; j++) {
            const CodeLine *code = list_item(file->lines, j);
            AnnotatedLine line = {
                .file = file->file,
                .line = code->line,
                .text = code->text,
                .share = (double)MAX(code->samples, 0) / (double)MAX(source->samples, 1),
                .total_ns = NO_NUMBER,
                .waiting_ns = NO_NUMBER,
                .gpu_ns = NO_NUMBER,
                .stall =
                    code->stalls->len > 0 ? g_array_index(code->stalls, Stall, 0).reason : NULL,
            };
            g_array_append_val(lines, line);
        }
    }
    return (AnnotatedSource){launch->id, launch->short_name, source->note, lines};
}

typedef struct {
    guint position;
    double weight;
} Ranked;

static double ranked_weight(const void *ranked)
{
    return ((const Ranked *)ranked)->weight;
}

static void bring_forward(GArray *lines, size_t count, double (*cost)(const void *line))
{
    if (lines->len <= count) {
        return;
    }
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(Ranked));
    for (guint i = 0; i < lines->len; i++) {
        Ranked ranked = {i, 0};
        for (guint near = i - MIN(i, NEIGHBOURS); near <= i + NEIGHBOURS && near < lines->len;
             near++) {
            double factor = near == i ? 1 : NEIGHBOUR_WEIGHT / fabs((double)near - i);
            ranked.weight = fmax(ranked.weight, factor * cost(list_item(lines, near)));
        }
        g_array_append_val(ranks, ranked);
    }
    order_by_weight(ranks, ranked_weight);
    g_autofree bool *is_kept = g_new0(bool, lines->len);
    for (size_t i = 0; i < count; i++) {
        is_kept[g_array_index(ranks, Ranked, i).position] = true;
    }
    g_autoptr(GArray) before = g_array_copy(lines);
    g_array_set_size(lines, 0);
    for (int kept = 1; kept >= 0; kept--) {
        for (guint i = 0; i < before->len; i++) {
            if (is_kept[i] == kept) {
                g_array_append_vals(lines, list_item(before, i), 1);
            }
        }
    }
}

static double annotated_cost(const void *line)
{
    return ((const AnnotatedLine *)line)->share;
}

void annotated_source_bring_forward(AnnotatedSource *source, size_t count)
{
    bring_forward(source->lines, count, annotated_cost);
}

static double code_cost(const void *line)
{
    return (double)((const CodeLine *)line)->samples;
}

void launch_source_bring_forward(LaunchSource *source, size_t count)
{
    for (guint i = 0; i < source->files->len; i++) {
        bring_forward(g_array_index(source->files, SourceFile, i).lines, count, code_cost);
    }
}
