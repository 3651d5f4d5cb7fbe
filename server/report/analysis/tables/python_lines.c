#include <inttypes.h>

#include "report/analysis/tables/table_rows.h"
#include "report/index/runs.h"

const Shape line_columns =
    SHAPE(LineRow, FIELD(LineRow, file), FIELD(LineRow, line), FIELD(LineRow, function),
          FIELD(LineRow, source), FIELD(LineRow, samples), FIELD(LineRow, share),
          FIELD(LineRow, total_ns));

typedef struct {
    int64_t samples;
    int64_t total_ns;
} LineCost;

/* The index has the text of cells. That of a module is in the manifest. */
static const char *find_source(const TableQuery *query, const Detail *detail)
{
    const Subject *subject = query->subject;
    const char *source = index_optional_text(subject->nsys, detail->python.source);
    if (source != NULL || subject->manifest == NULL) {
        return source;
    }
    const char *file = index_text(subject->nsys, detail->python.file);
    g_autofree char *line = manifest_source_line(subject->manifest, file, detail->python.line);
    return pool_text(query->pool, line);
}

static LineRow describe_line(const TableQuery *query, uint32_t label, LineCost cost, int64_t all_ns)
{
    const NsysIndex *index = query->subject->nsys;
    const Detail *detail = label_detail(index, label);
    return (LineRow){
        .file = index_text(index, detail->python.file),
        .line = detail->python.line,
        .function = index_text(index, detail->python.function),
        .source = find_source(query, detail),
        .samples = cost.samples,
        .share = (double)cost.total_ns / (double)MAX(all_ns, 1),
        .total_ns = cost.total_ns,
    };
}

static int compare_lines(const void *left, const void *right)
{
    const LineRow *a = left;
    const LineRow *b = right;
    int order = compare_numbers(b->total_ns, a->total_ns);
    return order != 0 ? order : compare_numbers(b->samples, a->samples);
}

GArray *table_python_lines(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    ReportWindow window = query->window;
    size_t labels = index_count(index, SECTION_LABELS);
    g_autofree LineCost *costs = g_new0(LineCost, labels + 1);
    int64_t all_ns = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->kind == LANE_PYTHON ? run_within(index, lane->run, window) : (Run){0, 0};
        for (uint32_t event = run.first; event < run_end(run); event++) {
            uint32_t label = event_label(index, event);
            LineCost *cost = &costs[MIN(label, labels)];
            cost->samples++;
            int64_t sampled_ns = window_overlap(window, event_window(index, event));
            cost->total_ns = sum_capped(cost->total_ns, sampled_ns);
            all_ns = sum_capped(all_ns, sampled_ns);
        }
    }
    GArray *rows = pool_list(query->pool, sizeof(LineRow));
    for (uint32_t label = 0; label < labels; label++) {
        if (costs[label].samples > 0) {
            LineRow row = describe_line(query, label, costs[label], all_ns);
            g_array_append_val(rows, row);
        }
    }
    g_array_sort(rows, compare_lines);
    return rows;
}

const char *line_row_name(Pool *pool, const LineRow *row)
{
    if (row->source == NULL) {
        return pool_printf(pool, "%s:%" PRId64, row->file, row->line);
    }
    g_autofree char *source = g_strstrip(g_strdup(row->source));
    return pool_text(pool, source);
}
