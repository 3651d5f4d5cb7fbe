#include <math.h>

#include "report/analysis/tables/table_rows.h"
#include "report/index/runs.h"

const Shape thread_columns = SHAPE(
    ThreadRow, FIELD(ThreadRow, name), FIELD(ThreadRow, process), FIELD(ThreadRow, pid),
    FIELD(ThreadRow, tid), FIELD(ThreadRow, cpu_ns), FIELD(ThreadRow, cpu_share),
    FIELD(ThreadRow, samples), FIELD(ThreadRow, os_runtime_ns), FIELD(ThreadRow, cuda_api_ns));

static int compare_threads(const void *left, const void *right)
{
    const ThreadRow *a = left;
    const ThreadRow *b = right;
    int order = compare_numbers(b->cpu_ns, a->cpu_ns);
    order = order != 0 ? order : compare_numbers(b->samples, a->samples);
    return order != 0 ? order : compare_numbers(b->cuda_api_ns, a->cuda_api_ns);
}

GArray *table_threads(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    ReportWindow window = query->window;
    const Overview *overview = &index->overview;
    ReportWindow whole = {MIN(overview->start_ns, 0),
                          MAX(overview->end_ns, time_clamp(overview->duration_ns))};
    double length_ns = (double)MAX(window_overlap(window, whole), 1);
    bool known = overview->has_context_switches;
    GArray *rows = pool_list(query->pool, sizeof(ThreadRow));
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        int64_t cpu_ns = run_busy(index, thread->on_cpu, window);
        ThreadRow row = {
            .name = index_text(index, thread->name),
            .process = index_text(index, thread->process),
            .pid = thread->pid,
            .tid = thread->tid,
            .cpu_ns = known ? cpu_ns : NO_NUMBER,
            .cpu_share = known ? (double)cpu_ns / length_ns : NAN,
            .samples = run_within(index, thread->samples, window).count,
            .os_runtime_ns = run_busy(index, thread->os_runtime, window),
            .cuda_api_ns = run_busy(index, thread->cuda_api, window),
        };
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_threads);
    return rows;
}
