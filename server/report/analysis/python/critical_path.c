#include "report/analysis/python/critical_path.h"

#include "report/index/runs.h"
#include "report/shape.h"

/* The waits that may be for workers. */
#define DOING_HANDOVER                                                                             \
    (DOING(WORKERS) | DOING(LOCK) | DOING(AWAIT) | DOING(NATIVE_WAIT) | DOING(OTHER_WAIT))
/* Workers' lines explain a wait if they work for this much of it. */
#define LINES_SHARE 0.3
/* A worker is busy with this share of a core, which is low for the sake of crowded machines, and
 * with this share of what the busiest one uses. */
#define BUSY_CORE_SHARE 0.05
#define BUSY_PEER_SHARE 0.2
#define GIL_EXPLAINS_SHARE 0.5

static bool is_profilers_own(const NsysIndex *index, const Thread *thread)
{
    return g_regex_match_simple("^(\\[NSys|NSys |CUPTI |ZMQbg)", index_text(index, thread->name),
                                G_REGEX_RAW, 0);
}

static int64_t cpu_within(const NsysIndex *index, const Thread *thread, const Cover *cover)
{
    Run run = run_within(index, thread->on_cpu, spans_bounds(cover->spans));
    const Span *cursor = NULL;
    int64_t cpu_ns = 0;
    for (uint32_t i = run.first; i < run_end(run); i++) {
        cpu_ns = sum_capped(cpu_ns, MAX(cover_within(cover, event_window(index, i), &cursor), 0));
    }
    return cpu_ns;
}

typedef struct {
    const Thread *busiest;
    int64_t busiest_ns;
    int64_t cpu_ns;
} Worker;

/* Each other process is one worker, and so is each thread of the lead's. */
static GArray *list_workers(const PythonTime *time, const Cover *waiting)
{
    const NsysIndex *index = time->subject->nsys;
    const Thread *lead = index_thread(index, time->lead);
    GArray *all = g_array_new(false, true, sizeof(Worker));
    Worker *last = NULL;
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        int64_t cpu_ns = thread == lead ? 0 : cpu_within(index, thread, waiting);
        if (cpu_ns == 0 || is_profilers_own(index, thread)) {
            continue;
        }
        if (!last || last->busiest->pid != thread->pid || thread->pid == lead->pid) {
            g_array_append_vals(all, &(Worker){.busiest = thread}, 1);
            last = list_item(all, all->len - 1);
        }
        last->cpu_ns = sum_capped(last->cpu_ns, cpu_ns);
        if (cpu_ns > last->busiest_ns) {
            last->busiest = thread;
            last->busiest_ns = cpu_ns;
        }
    }
    return all;
}

static Workers count_workers(const PythonTime *time, const Cover *waiting)
{
    g_autoptr(GArray) all = list_workers(time, waiting);
    uint32_t own_pid = index_thread(time->subject->nsys, time->lead)->pid;
    int64_t most_ns = 0;
    int64_t sum_ns = 0;
    for (guint i = 0; i < all->len; i++) {
        most_ns = MAX(most_ns, g_array_index(all, Worker, i).cpu_ns);
        sum_ns = sum_capped(sum_ns, g_array_index(all, Worker, i).cpu_ns);
    }
    Workers workers = {0};
    bool any = (double)sum_ns >= BUSY_CORE_SHARE * (double)waiting->total_ns;
    for (guint i = 0; any && i < all->len; i++) {
        const Worker *worker = list_item(all, i);
        if ((double)worker->cpu_ns >= BUSY_PEER_SHARE * (double)most_ns) {
            *(worker->busiest->pid == own_pid ? &workers.threads : &workers.processes) += 1;
            workers.cpu_ns = sum_capped(workers.cpu_ns, worker->cpu_ns);
            workers.busiest = worker->cpu_ns == most_ns ? worker->busiest : workers.busiest;
        }
    }
    return workers;
}

Workers slices_count_owners(const CriticalPath *path, const GArray *slices)
{
    const NsysIndex *index = path->time.subject->nsys;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Workers owners = {0};
    for (guint i = 0; i < slices->len; i++) {
        const Thread *thread = index_thread(index, slice_at(slices, i)->thread);
        bool is_own = thread->pid == index_thread(index, path->time.lead)->pid;
        if (g_hash_table_add(seen, GUINT_TO_POINTER(is_own ? thread->tid : thread->pid))) {
            *(is_own ? &owners.threads : &owners.processes) += 1;
        }
    }
    return owners;
}

/* The parts of other threads' slices that lie in `cover`. */
static GArray *others_within(Pool *pool, const PythonTime *time, const Cover *cover)
{
    GArray *parts = pool_list(pool, sizeof(Slice));
    const Span *end = spans_at(cover->spans, cover->spans->len);
    for (guint i = 0; i < time->slices->len; i++) {
        const Slice *slice = slice_at(time->slices, i);
        const Span *span =
            slice->thread == time->lead ? NULL : cover_next(cover, slice->span.start_ns, NULL);
        for (; span && span < end && span->start_ns < slice->span.end_ns; span++) {
            Slice part = *slice;
            part.span = window_clip((ReportWindow){span->start_ns, span->end_ns}, slice->span);
            double share = (double)slice_ns(&part) / (double)MAX(slice_ns(slice), 1);
            part.samples = (uint32_t)(share * slice->samples);
            g_array_append_val(parts, part);
        }
    }
    slices_sort(parts);
    return parts;
}

/* Decides whether the lead's longest kind of wait is one for workers, and for what in them. */
static void follow_wait(Pool *pool, CriticalPath *path)
{
    const GArray *candidates = slices_select(pool, path->slices, DOING_HANDOVER, NO_ID);
    if (slices_time(candidates, DOING_ANYTHING) == 0) {
        return;
    }
    Activity kind = slices_top_activity(candidates);
    GArray *waits = slices_select(pool, candidates, 1U << kind, NO_ID);
    const Cover *waiting = slices_cover(pool, waits);
    GArray *others = others_within(pool, &path->time, waiting);
    Workers workers = count_workers(&path->time, waiting);
    if ((double)slices_time(others, DOING_WORK) >= LINES_SHARE * (double)waiting->total_ns) {
        path->awaited = slices_select(pool, others, DOING_WORK, NO_ID);
    } else if (kind == DOING_NATIVE_WAIT && workers.busiest && workers.processes == 0) {
        path->has_native_workers = true;
        return;
    } else if (kind == DOING_WORKERS && !workers.busiest) {
        path->awaited = slices_select(pool, others, DOING_ANYTHING & ~DOING(WORKERS), NO_ID);
        if ((double)slices_time(path->awaited, DOING_ANYTHING) <
            LINES_SHARE * (double)waiting->total_ns) {
            g_array_set_size(path->awaited, 0);
        }
    } else if (kind != DOING_WORKERS &&
               (double)workers.cpu_ns < LINES_SHARE * (double)waiting->total_ns) {
        return;
    }
    path->waits = waits;
    path->workers = workers;
    path->slices = slices_select(pool, path->slices, DOING_ANYTHING & ~(1U << kind), NO_ID);
    g_array_append_vals(path->slices, path->awaited->data, path->awaited->len);
    slices_sort(path->slices);
}

/* One thread alone takes no turns: its timed waits are a library's, or for nsys's sampler. */
static bool has_rivals(const CriticalPath *path, uint32_t pid, const Cover *cover)
{
    const NsysIndex *index = path->time.subject->nsys;
    size_t rivals = 0;
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if (thread->pid == pid && thread->python_samples.count > 0) {
            /* Under the GIL they share one core. */
            double least_ns = BUSY_CORE_SHARE * BUSY_PEER_SHARE * (double)cover->total_ns;
            rivals += thread_is_scheduled(index, thread)
                          ? (double)cpu_within(index, thread, cover) >= least_ns
                          : path->time.lanes[i] != NULL && thread->os_runtime.count > 0;
        }
    }
    return rivals > 1;
}

static void find_turns(Pool *pool, CriticalPath *path)
{
    const NsysIndex *index = path->time.subject->nsys;
    GArray *waits = slices_select(pool, path->slices, DOING(GIL), NO_ID);
    if (waits->len == 0) {
        return;
    }
    uint32_t pid = index_thread(index, slice_at(waits, waits->len / 2)->thread)->pid;
    if (has_rivals(path, pid, slices_cover(pool, path->slices))) {
        path->gil_waits = waits;
        path->waits_for_gil =
            path->waits->len > 0 &&
            (double)slices_time(path->awaited, DOING(GIL)) >=
                GIL_EXPLAINS_SHARE * (double)slices_time(path->waits, DOING_ANYTHING);
    }
}

const CriticalPath *critical_path_find(Pool *pool, const Subject *subject, ReportWindow window)
{
    const NsysIndex *index = subject->nsys;
    CriticalPath *path = pool_new(pool, CriticalPath);
    path->time = python_time_measure(pool, subject, window);
    path->slices = pool_list(pool, sizeof(Slice));
    path->waits = path->awaited = path->gil_waits = pool_list(pool, sizeof(Slice));
    for (guint i = 0; i < path->time.slices->len; i++) {
        const Slice *slice = slice_at(path->time.slices, i);
        if (slice->thread == path->time.lead) {
            g_array_append_vals(path->slices, slice, 1);
        }
    }
    path->whole_ns =
        MAX(slices_time(path->slices, DOING_ANYTHING), run_busy(index, index_cells(index), window));
    follow_wait(pool, path);
    find_turns(pool, path);
    return path;
}
