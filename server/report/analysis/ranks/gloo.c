#include "report/analysis/ranks/gloo.h"

#include "report/analysis/gpu/named_spans.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"
#include "report/index/thread_lanes.h"

#define WORKER_THREAD "pt_gloo_runloop"
/* Inside a collective a worker waits with a timeout, and so in another call. */
#define IDLE_CALL "pthread_cond_wait"
#define SENDING_CALL "writev"
#define WAKING_CALL "pthread_cond_broadcast"
#define DISTRIBUTED_FILE "torch/distributed/distributed_c10d.py"
#define JOINING_FUNCTION "init_process_group"

static const char *collective_of_frame(const NsysIndex *index, const Frame *frame)
{
    static const char *const prefixes[] = {
        "all_reduce", "all_gather", "all_to_all", "barrier",           "broadcast",
        "gather",     "reduce",     "scatter",    "monitored_barrier", JOINING_FUNCTION,
    };
    if (!g_str_has_suffix(index_text(index, frame->path), DISTRIBUTED_FILE)) {
        return NULL;
    }
    const char *function = index_text(index, frame->function);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(function, prefixes[i])) {
            return function;
        }
    }
    return NULL;
}

const char **gloo_name_call_sites(const NsysIndex *index)
{
    size_t frame_count = index_count(index, SECTION_FRAMES);
    g_autofree const char **frames = g_new0(const char *, frame_count + 1);
    bool any = false;
    for (size_t frame = 0; frame < frame_count; frame++) {
        frames[frame] = collective_of_frame(index, index_frame(index, frame));
        any |= frames[frame] != NULL;
    }
    size_t site_count = index_count(index, SECTION_CALL_SITES);
    const char **sites = any ? g_new0(const char *, site_count + 1) : NULL;
    for (uint32_t site = 0; any && site < site_count; site++) {
        uint32_t caller = call_site_caller(index, site);
        sites[site] = caller < site && sites[caller] != NULL
                          ? sites[caller]
                          : frames[MIN(call_site_frame(index, site), frame_count)];
    }
    return sites;
}

static const char *collective_of_sample(const NsysIndex *index, const char *const *sites,
                                        uint32_t sample)
{
    uint32_t site = sample_call_site(index, sample);
    return sites != NULL && site < index_count(index, SECTION_CALL_SITES) ? sites[site] : NULL;
}

static uint32_t lane_of_thread(const NsysIndex *index, const Thread *thread, LaneKind kind)
{
    Lanes lanes = thread_lanes(index, thread->group, kind);
    return lanes.count > 0 ? lanes.items->shown_as : NO_ID;
}

static const Thread *main_thread(const NsysIndex *index, uint32_t pid)
{
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        if (index_thread(index, i)->pid == pid && index_thread(index, i)->tid == pid) {
            return index_thread(index, i);
        }
    }
    return NULL;
}

/* What the main thread calls, if a sample from inside the span says. */
static const char *name_span(const NsysIndex *index, const Thread *caller, const char *const *sites,
                             ReportWindow span)
{
    Run samples = caller != NULL ? caller->python_samples : (Run){0, 0};
    uint32_t sample = run_seek(index, samples, span.start_ns, 0);
    return sample < run_end(samples) && event_start(index, sample) < span.end_ns
               ? collective_of_sample(index, sites, sample)
               : NULL;
}

static bool is_call(const NsysIndex *index, uint32_t call, const char *name)
{
    return g_str_equal(name_short_text(index, event_name(index, call)), name);
}

/* The collective among a worker's calls between two idle times, or false if it sent nothing. After
 * waking the caller it may still wait for the GIL, which is no part of the collective. */
static bool find_span(const NsysIndex *index, Run all, Run calls, ReportWindow *span)
{
    uint32_t end = run_end(calls);
    uint32_t last_sent = NO_ID;
    for (uint32_t call = calls.first; call < end; call++) {
        last_sent = is_call(index, call, SENDING_CALL) ? call : last_sent;
    }
    if (last_sent == NO_ID) {
        return false;
    }
    uint32_t done = last_sent;
    while (done < end && !is_call(index, done, WAKING_CALL)) {
        done++;
    }
    span->start_ns = calls.first > all.first ? event_end(index, calls.first - 1)
                                             : event_start(index, calls.first);
    span->end_ns = done < run_end(all) ? event_start(index, done) : event_end(index, done - 1);
    span->end_ns = MAX(span->end_ns, span->start_ns);
    return true;
}

static void add_worked(const NsysIndex *index, const Thread *worker, const char *const *sites,
                       GArray *found)
{
    const Thread *caller = main_thread(index, worker->pid);
    Arrival arrival = {.lane = lane_of_thread(index, worker, LANE_OS_RUNTIME), .event = NO_ID};
    Run all = worker->os_runtime;
    for (uint32_t first = all.first, end = first; first < run_end(all); first = ++end) {
        while (end < run_end(all) && !is_call(index, end, IDLE_CALL)) {
            end++;
        }
        if (find_span(index, all, (Run){first, end - first}, &arrival.span)) {
            arrival.name = name_span(index, caller, sites, arrival.span);
            g_array_append_val(found, arrival);
        }
    }
}

bool gloo_find_worked(const NsysIndex *index, uint32_t pid, const char *const *sites, GArray *found)
{
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if (thread->pid == pid && g_str_equal(index_text(index, thread->name), WORKER_THREAD)) {
            add_worked(index, thread, sites, found);
        }
    }
    return found->len > 0;
}

bool gloo_find_sampled(const NsysIndex *index, uint32_t pid, const char *const *sites,
                       GArray *found)
{
    const Thread *thread = sites != NULL ? main_thread(index, pid) : NULL;
    Run samples = thread != NULL ? thread->python_samples : (Run){0, 0};
    bool is_rank = false;
    const char *before = NULL;
    for (uint32_t sample = samples.first; sample < run_end(samples); sample++) {
        const char *name = collective_of_sample(index, sites, sample);
        is_rank |= name != NULL;
        name = g_strcmp0(name, JOINING_FUNCTION) == 0 ? NULL : name;
        if (name != NULL && name == before) {
            ReportWindow *span = &g_array_index(found, Arrival, found->len - 1).span;
            span->end_ns = MAX(span->end_ns, event_end(index, sample));
        } else if (name != NULL) {
            Arrival arrival = {.span = event_window(index, sample),
                               .lane = lane_of_thread(index, thread, LANE_PYTHON),
                               .event = NO_ID,
                               .name = name};
            g_array_append_val(found, arrival);
        }
        before = name;
    }
    return is_rank;
}
