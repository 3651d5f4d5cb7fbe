#include <inttypes.h>

#include "report/analysis/gpu/launch_owners.h"
#include "report/analysis/python/own_lines.h"
#include "report/analysis/python/python_time.h"
#include "report/analysis/tables/table_rows.h"

const Shape line_columns =
    SHAPE(LineRow, FIELD(LineRow, file), FIELD(LineRow, line), FIELD(LineRow, function),
          FIELD(LineRow, source), FIELD(LineRow, samples), FIELD(LineRow, share),
          FIELD(LineRow, total_ns), FIELD(LineRow, waiting_ns), FIELD(LineRow, gpu_ns),
          FIELD(LineRow, gpu_estimated));

static int compare_lines(const void *left, const void *right)
{
    const LineRow *a = left;
    const LineRow *b = right;
    int order = compare_numbers(b->total_ns, a->total_ns);
    return order != 0 ? order : compare_numbers(b->samples, a->samples);
}

static LineGpuTime *own_lines_gpu_time(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    size_t labels = index_count(index, SECTION_LABELS);
    g_autofree LineGpuTime *found = lines_gpu_time(index, query->window);
    LineGpuTime *times = g_new0(LineGpuTime, labels + 1);
    for (uint32_t label = 0; label < labels; label++) {
        if (found[label].gpu_ns > 0) {
            uint32_t own = own_line_label(query->subject, label);
            LineGpuTime *time = &times[MIN(own, labels)];
            time->gpu_ns = sum_capped(time->gpu_ns, found[label].gpu_ns);
            time->is_estimate |= found[label].is_estimate;
        }
    }
    return times;
}

GArray *table_python_lines(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    g_autoptr(Pool) scratch = pool_create();
    const GArray *slices = python_time_measure(scratch, query->subject, query->window).slices;
    size_t labels = index_count(index, SECTION_LABELS);
    g_autofree int64_t *totals_ns = slices_time_by_line(index, slices, DOING_ANYTHING);
    g_autofree int64_t *working_ns = slices_time_by_line(index, slices, DOING_NO_WAIT);
    g_autofree int64_t *samples = g_new0(int64_t, labels);
    for (guint i = 0; i < slices->len; i++) {
        samples[slice_at(slices, i)->label] += slice_at(slices, i)->samples;
    }
    int64_t all_ns = MAX(slices_time(slices, DOING_ANYTHING), 1);
    g_autofree LineGpuTime *on_gpu = own_lines_gpu_time(query);
    GArray *rows = pool_list(query->pool, sizeof(LineRow));
    for (uint32_t label = 0; label < labels; label++) {
        if (samples[label] > 0 || on_gpu[label].gpu_ns > 0) {
            OwnLine line = own_line(query->pool, query->subject, label);
            LineRow row = {
                .file = line.file,
                .line = line.line,
                .function = line.function,
                .source = line.source,
                .samples = samples[label],
                .share = (double)totals_ns[label] / (double)all_ns,
                .total_ns = totals_ns[label],
                .waiting_ns = totals_ns[label] - working_ns[label],
                .gpu_ns = on_gpu[label].gpu_ns,
                .gpu_estimated = on_gpu[label].is_estimate,
            };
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
