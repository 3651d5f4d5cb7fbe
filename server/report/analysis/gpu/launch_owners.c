#include "report/analysis/gpu/launch_owners.h"

#include "base/clock.h"
#include "report/index/runs.h"
#include "report/index/thread_lanes.h"

/* A CUDA call that launches no kernel, and lasts this long, is a wait. */
#define WAIT_NS_MIN (100 * NS_PER_US)
#define BACKTRACE_DELAY_NS NS_PER_MS

/* Walks a lane in time order. */
typedef struct {
    Run left;
    ReportWindow next; /* The times of the first that is left, */
    uint32_t name;     /* and its name. */
} Cursor;

static Cursor cursor_on(Run run)
{
    return (Cursor){run, {INT64_MIN, INT64_MIN}, 0};
}

/* The event that is open at `time_ns`, or NO_ID. */
static uint32_t cursor_at(const NsysIndex *index, Cursor *cursor, int64_t time_ns)
{
    while (cursor->next.end_ns <= time_ns) {
        if (cursor->next.start_ns != INT64_MIN) {
            cursor->left = (Run){cursor->left.first + 1, cursor->left.count - 1};
        }
        cursor->next = cursor->left.count > 0 ? event_window(index, cursor->left.first)
                                              : (ReportWindow){INT64_MAX, INT64_MAX};
        cursor->name = event_name(index, cursor->left.first);
    }
    return cursor->next.start_ns <= time_ns ? cursor->left.first : NO_ID;
}

static uint32_t served_group(const NsysIndex *index, const Thread *thread)
{
    return thread->serves == NO_ID ? NO_ID : index_thread(index, thread->serves)->group;
}

static size_t add_cursors(Cursor *cursors, size_t count, Lanes lanes)
{
    for (size_t i = 0; i < MIN(lanes.count, DEPTH_SHOWN); i++) {
        cursors[count++] = cursor_on(lanes.items[i].run);
    }
    return count;
}

/* The lanes of ranges that a thread's launches count for. */
typedef struct {
    Cursor cursors[2 * DEPTH_SHOWN];
    size_t count;
} RangeWalk;

static size_t ranges_around(const NsysIndex *index, RangeWalk *walk, ReportWindow call,
                            uint32_t *names)
{
    size_t depth = 0;
    for (Cursor *cursor = walk->cursors; cursor < walk->cursors + walk->count; cursor++) {
        if (cursor_at(index, cursor, call.start_ns) != NO_ID &&
            cursor->next.end_ns >= call.end_ns) {
            names[depth++] = cursor->name;
        }
    }
    return depth;
}

static bool visit_calls(const NsysIndex *index, const Thread *thread, Run calls,
                        ReportWindow window, WorkVisitor visit, void *data)
{
    RangeWalk walk = {0};
    uint32_t ranges[G_N_ELEMENTS(walk.cursors)];
    walk.count =
        add_cursors(walk.cursors, 0, thread_lanes(index, served_group(index, thread), LANE_NVTX));
    walk.count =
        add_cursors(walk.cursors, walk.count, thread_lanes(index, thread->group, LANE_NVTX));
    for (uint32_t call = calls.first; walk.count > 0 && call < run_end(calls); call++) {
        OwnedWork owned = {.work = event_launched(index, call, 0), .ranges = ranges};
        if (owned.work != NO_ID) {
            owned.depth = ranges_around(index, &walk, event_window(index, call), ranges);
        }
        for (size_t nth = 1; owned.depth > 0 && owned.work != NO_ID; nth++) {
            ReportWindow span = event_window(index, owned.work);
            owned.gpu_ns = window_overlap(window, span);
            if (window_meets(window, span) && !visit(data, &owned)) {
                return false;
            }
            owned.work = event_launched(index, call, nth);
        }
    }
    return true;
}

bool owned_work_visit(const NsysIndex *index, ReportWindow window, WorkVisitor visit, void *data)
{
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        Lanes calls = thread_lanes(index, thread->group, LANE_CUDA_API);
        for (size_t depth = 0; depth < calls.count; depth++) {
            if (!visit_calls(index, thread, calls.items[depth].run, window, visit, data)) {
                return false;
            }
        }
    }
    return true;
}

static void add_open_ranges(const NsysIndex *index, uint32_t group, ReportWindow call,
                            GArray *names)
{
    Lanes lanes = thread_lanes(index, group, LANE_NVTX);
    for (size_t depth = 0; depth < lanes.count; depth++) {
        uint32_t range = run_event_at(index, lanes.items[depth].run, call.start_ns);
        if (range != NO_ID && event_end(index, range) >= call.end_ns) {
            const char *text = index_text(index, index_name(index, event_name(index, range))->text);
            g_array_append_vals(names, (const void *)&text, 1);
        }
    }
}

GArray *ranges_around_call(Pool *pool, const NsysIndex *index, uint32_t group, uint32_t call)
{
    GArray *names = pool_list(pool, sizeof(char *));
    add_open_ranges(index, served_group(index, thread_of_group(index, group)),
                    event_window(index, call), names);
    add_open_ranges(index, group, event_window(index, call), names);
    return names;
}

WorkOwners work_owners(const RangeFamilies *families, const OwnedWork *work)
{
    WorkOwners owners = {NO_ID, NO_ID};
    for (size_t i = 0; i < work->depth; i++) {
        uint32_t family = families->of_name[work->ranges[i]];
        if (family != NO_ID) {
            bool is_operator = family_at(families, family)->is_operator;
            *(is_operator ? &owners.operator_family : &owners.range_family) = family;
        }
    }
    return owners;
}

/* Whether a sample caught its thread in some other call than `launch`, waiting for the GPU. */
static bool caught_waiting(const NsysIndex *index, Run calls, uint32_t sample, uint32_t launch)
{
    uint32_t call = run_event_at(index, calls, event_start(index, sample));
    if (call == NO_ID || call == launch || event_duration(index, call) < WAIT_NS_MIN) {
        return false;
    }
    uint32_t work = event_launched(index, call, 0);
    return work == NO_ID || event_kind(index, work) == KIND_COPY;
}

/* The sample that stands for a launch, or NO_ID. A line that waits for the GPU has most samples,
 * and would get the work of the lines around it, so its samples do not count. */
static uint32_t sample_for(const NsysIndex *index, Run calls, Cursor *samples, uint32_t launch)
{
    uint32_t sample = cursor_at(index, samples, event_start(index, launch));
    if (sample == NO_ID) {
        return NO_ID;
    }
    bool has_next =
        samples->left.count > 1 && event_start(index, sample + 1) == samples->next.end_ns;
    if (has_next && samples->next.end_ns < event_end(index, launch)) {
        return sample + 1; /* It was taken during the launch. */
    }
    if (!caught_waiting(index, calls, sample, launch)) {
        return sample;
    }
    return has_next && !caught_waiting(index, calls, sample + 1, launch) ? sample + 1 : NO_ID;
}

/* The line in a launch's backtrace, or NO_ID. nsys takes that during the call or just after it. */
static uint32_t backtrace_line(const NsysIndex *index, const Thread *thread, uint32_t call,
                               uint32_t *guess)
{
    Run all = thread->backtraces;
    uint32_t next = run_seek(index, all, event_start(index, call), *guess);
    *guess = next - all.first;
    int64_t until_ns = event_end(index, call) + BACKTRACE_DELAY_NS;
    if (call + 1 < run_end(thread->cuda_api)) {
        until_ns = MIN(until_ns, event_start(index, call + 1));
    }
    return next < run_end(all) && event_start(index, next) < until_ns
               ? (uint32_t)interval_value(index, next)
               : NO_ID;
}

static void add_lines(const NsysIndex *index, const Thread *thread, ReportWindow window,
                      LineGpuTime *times)
{
    Lanes lines = thread_lanes(index, served_group(index, thread), LANE_PYTHON);
    lines = lines.count > 0 ? lines : thread_lanes(index, thread->group, LANE_PYTHON);
    Cursor samples = cursor_on(lines.count > 0 ? lines.items[0].run : (Run){0, 0});
    Run calls = lines.count > 0 || thread->backtraces.count > 0 ? thread->cuda_api : (Run){0, 0};
    uint32_t guess = 0;
    for (uint32_t call = calls.first; call < run_end(calls); call++) {
        uint32_t work = event_launched(index, call, 0);
        if (work == NO_ID) {
            continue;
        }
        uint32_t label = backtrace_line(index, thread, call, &guess);
        bool is_estimate = label == NO_ID;
        label = is_estimate ? event_label(index, sample_for(index, calls, &samples, call)) : label;
        for (size_t nth = 1; label < index_count(index, SECTION_LABELS) && work != NO_ID; nth++) {
            int64_t gpu_ns = window_overlap(window, event_window(index, work));
            times[label].gpu_ns = sum_capped(times[label].gpu_ns, gpu_ns);
            times[label].is_estimate |= is_estimate && gpu_ns > 0;
            work = event_launched(index, call, nth);
        }
    }
}

LineGpuTime *lines_gpu_time_of_process(const NsysIndex *index, uint32_t pid, ReportWindow window)
{
    LineGpuTime *times = g_new0(LineGpuTime, index_count(index, SECTION_LABELS) + 1);
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        if (pid == NO_ID || index_thread(index, i)->pid == pid) {
            add_lines(index, index_thread(index, i), window, times);
        }
    }
    return times;
}

LineGpuTime *lines_gpu_time(const NsysIndex *index, ReportWindow window)
{
    return lines_gpu_time_of_process(index, NO_ID, window);
}
