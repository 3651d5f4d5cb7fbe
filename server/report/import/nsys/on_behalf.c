#include "report/import/nsys/on_behalf.h"

#include <string.h>

#include "report/index/thread_lanes.h"

/* A thread is judged by this many of its launches, evenly spread. */
#define PROBES_MAX 64
/* How many of a process's threads may be served. The busiest come first. */
#define CALLERS_MAX 16
#define NEARLY_ALL 0.9
#define RIVAL_SHARE 0.25

typedef struct {
    uint32_t count;
    int64_t times_ns[PROBES_MAX];
    uint32_t streams[PROBES_MAX];
} Probes;

/* What speaks for one thread as the caller of another. Shares are of the other's launches. */
typedef struct {
    double in_backward; /* It is in a range that is named for a backward pass. */
    double waiting;     /* That, or it is blocked until another thread wakes it. */
    bool shares_stream;
} Link;

static Probes probe_launches(const Draft *draft, const Thread *thread)
{
    Probes probes = {0};
    Run calls = thread->cuda_api;
    uint32_t stride = (calls.count / PROBES_MAX) + 1;
    for (uint32_t call = calls.first; call < run_end(calls) && probes.count < PROBES_MAX; call++) {
        if (draft->links[call] != NO_ID) {
            int64_t work = column_get(&draft->index.columns[COLUMN_LAUNCHED], draft->links[call]);
            probes.times_ns[probes.count] = event_start(&draft->index, call);
            probes.streams[probes.count++] = work_place(&draft->index, (uint32_t)work).stream;
            call += stride - 1;
        }
    }
    return probes;
}

static const char *text_at(const NsysIndex *index, Run run, int64_t time_ns)
{
    uint32_t event = run_event_at(index, run, time_ns);
    return event == NO_ID ? ""
                          : index_text(index, index_name(index, event_name(index, event))->text);
}

static bool is_autograd_range(const char *text)
{
    return g_str_has_prefix(text, "autograd::engine::") ||
           (strstr(text, "Backward") && strstr(text, "seq = "));
}

/* Libraries put a domain or a namespace before their ranges' names. */
static bool is_own_range(const char *text)
{
    return *text != '\0' && !strchr(text, ':');
}

/* The share of its launches that a thread makes in an outermost range that passes `test`. */
static double share_in_ranges(const NsysIndex *index, const Thread *thread, const Probes *probes,
                              bool (*test)(const char *))
{
    Lanes ranges = thread_lanes(index, thread->group, LANE_NVTX);
    uint32_t count = 0;
    for (uint32_t i = 0; ranges.count > 0 && i < probes->count; i++) {
        count += test(text_at(index, ranges.items[0].run, probes->times_ns[i]));
    }
    return (double)count / MAX(probes->count, 1);
}

static bool is_autograd(const NsysIndex *index, const Thread *thread, const Probes *probes)
{
    return g_str_has_prefix(index_text(index, thread->name), "pt_autograd") ||
           share_in_ranges(index, thread, probes, is_autograd_range) > RIVAL_SHARE;
}

static bool in_backward(const NsysIndex *index, Lanes ranges, int64_t time_ns)
{
    for (size_t depth = 0; depth < ranges.count; depth++) {
        g_autofree char *text =
            g_ascii_strdown(text_at(index, ranges.items[depth].run, time_ns), -1);
        if (strstr(text, "backward") || strstr(text, "backprop") || strstr(text, "bwd")) {
            return true;
        }
    }
    return false;
}

static Link examine(const NsysIndex *index, const Thread *caller, const Probes *own,
                    const Probes *other)
{
    /* Not the timed waits or semaphores, in which Python waits for its GIL and its queues. */
    static const char *const waits[] = {"pthread_cond_wait", "pthread_join", "futex", NULL};
    Lanes ranges = thread_lanes(index, caller->group, LANE_NVTX);
    Link link = {0};
    for (uint32_t i = 0; i < other->count; i++) {
        bool backward = in_backward(index, ranges, other->times_ns[i]);
        bool blocked =
            g_strv_contains(waits, text_at(index, caller->os_runtime, other->times_ns[i]));
        link.in_backward += backward ? 1.0 / other->count : 0;
        link.waiting += backward || blocked ? 1.0 / other->count : 0;
        for (uint32_t j = 0; j < own->count; j++) {
            link.shares_stream |= own->streams[j] == other->streams[i];
        }
    }
    return link;
}

/* A thread that may be served. */
typedef struct {
    uint32_t position;
    Probes probes;
} Caller;

static uint32_t find_served(const NsysIndex *index, const Thread *thread, const Probes *probes,
                            const GArray *callers)
{
    bool autograd = is_autograd(index, thread, probes);
    if (!autograd && share_in_ranges(index, thread, probes, is_own_range) > RIVAL_SHARE) {
        return NO_ID;
    }
    uint32_t served = NO_ID;
    double best = 0;
    guint in_backward_count = 0;
    for (guint i = 0; i < callers->len; i++) {
        const Caller *caller = &g_array_index(callers, Caller, i);
        const Thread *other = index_thread(index, caller->position);
        Link link = other == thread ? (Link){0} : examine(index, other, &caller->probes, probes);
        bool waits = link.waiting >= NEARLY_ALL;
        bool only_calls = caller->probes.count == 0 && link.in_backward >= NEARLY_ALL;
        bool fits = autograd ? link.shares_stream || link.in_backward > 0 || waits
                             : (link.shares_stream && waits) || only_calls;
        double score = (4 * link.in_backward) + (2 * link.shares_stream) + link.waiting +
                       (other->tid == other->pid ? RIVAL_SHARE : 0);
        in_backward_count += fits && link.in_backward > RIVAL_SHARE;
        if (fits && score > best) {
            best = score;
            served = caller->position;
        }
    }
    return in_backward_count > 1 ? NO_ID : served;
}

/* The threads from `first` to `end` are those of one process. */
static void link_process(Draft *draft, uint32_t first, uint32_t end)
{
    const NsysIndex *index = &draft->index;
    Thread *threads = (Thread *)draft->sections[SECTION_THREADS]->data;
    g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(Caller));
    for (uint32_t i = first; i < end && callers->len < CALLERS_MAX; i++) {
        if (thread_lanes(index, threads[i].group, LANE_NVTX).count > 0 ||
            thread_lanes(index, threads[i].group, LANE_PYTHON).count > 0) {
            Caller caller = {i, probe_launches(draft, &threads[i])};
            if (threads[i].tid == threads[i].pid ||
                !is_autograd(index, &threads[i], &caller.probes)) {
                g_array_append_val(callers, caller);
            }
        }
    }
    for (uint32_t i = first; i < end && callers->len > 0; i++) {
        if (threads[i].tid != threads[i].pid) {
            Probes probes = probe_launches(draft, &threads[i]);
            threads[i].serves =
                probes.count > 0 ? find_served(index, &threads[i], &probes, callers) : NO_ID;
        }
    }
}

void draft_find_served(Draft *draft)
{
    const NsysIndex *index = &draft->index;
    Thread *threads = (Thread *)draft->sections[SECTION_THREADS]->data;
    uint32_t count = 0;
    for (uint32_t group = 0; group < index_count(index, SECTION_GROUPS); group++) {
        if (index_group(index, group)->kind == GROUP_THREAD) {
            threads[count].group = group;
            threads[count++].serves = NO_ID;
        }
    }
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint32_t process = index_group(index, threads[first].group)->parent;
        while (end < count && index_group(index, threads[end].group)->parent == process) {
            end++;
        }
        link_process(draft, first, end);
    }
}
