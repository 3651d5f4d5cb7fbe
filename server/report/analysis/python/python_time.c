#include "report/analysis/python/python_time.h"

#include "base/clock.h"
#include "report/analysis/python/own_lines.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"

/* A thread that works for less of its time only sleeps, or polls. */
#define IDLE_WORK_SHARE 0.02
/* Samples come in rounds, so one thread's last may lie a little before another's. */
#define LAST_ROUNDS 3
#define MARGIN_NS NS_PER_S

/* Groups of threads come in the order of the threads. */
static const Lane **find_lanes(Pool *pool, const NsysIndex *index)
{
    size_t groups = index_count(index, SECTION_GROUPS);
    size_t threads = index_count(index, SECTION_THREADS);
    g_autofree size_t *thread_of = g_new0(size_t, groups);
    for (size_t group = 0, next = 0; group < groups; group++) {
        thread_of[group] = index_group(index, group)->kind == GROUP_THREAD ? next++ : threads;
    }
    const Lane **lanes =
        (const Lane **)pool_keep(pool, (void *)g_new0(const Lane *, threads + 1), g_free);
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        if (lane->kind == LANE_PYTHON && lane->depth == 0 && lane->run.count > 0 &&
            lane->group < groups && thread_of[lane->group] < threads) {
            lanes[thread_of[lane->group]] = lane;
        }
    }
    return lanes;
}

/* The stack of a line's event. `next` is where the search of the thread's samples goes on. */
static uint32_t site_of(const NsysIndex *index, const Thread *thread, uint32_t event,
                        uint32_t *next)
{
    Run samples = thread->python_samples;
    uint32_t past = run_seek(index, samples, event_start(index, event) + 1, *next);
    *next = past - samples.first;
    return past > samples.first ? sample_call_site(index, past - 1) : NO_ID;
}

static bool is_run_by_jupyter(const NsysIndex *index, uint32_t innermost)
{
    for (uint32_t site = own_site(index, innermost); site != NO_ID;
         site = call_site_caller(index, site)) {
        const Frame *frame = index_frame(index, call_site_frame(index, site));
        if (frame->owner == OWNER_JUPYTER &&
            g_str_has_suffix(index_text(index, frame->path), "/interactiveshell.py")) {
            return true;
        }
    }
    return false;
}

/* Jupyter's before any other, then a main thread, then the one whose lines span the most time. */
static uint32_t choose_lead(const NsysIndex *index, const Lane **lanes, bool *runs_cells)
{
    uint32_t lead = NO_ID;
    int best_rank = -1;
    int64_t best_ns = 0;
    for (uint32_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if (lanes[i] == NULL) {
            continue;
        }
        Run run = lanes[i]->run;
        uint32_t next = 0;
        uint32_t site = site_of(index, thread, run.first, &next);
        const Frame *own = index_frame(index, call_site_frame(index, own_site(index, site)));
        bool is_main = thread->tid == thread->pid;
        bool awaits = own->owner == OWNER_CELL && own->path == own->file && own->source != NO_ID;
        int rank = is_run_by_jupyter(index, site) || awaits ? 2 : is_main;
        int64_t span_ns = event_end(index, run_end(run) - 1) - event_start(index, run.first);
        if (rank > best_rank || (rank == best_rank && span_ns > best_ns)) {
            lead = i;
            best_rank = rank;
            best_ns = span_ns;
        }
    }
    *runs_cells = best_rank == 2;
    return lead;
}

/* `twins` remembers each label's own_line_label, plus one. */
static void add_thread(PythonTime *time, ActivityReader *reader, uint32_t *twins, uint32_t id,
                       ReportWindow window)
{
    const NsysIndex *index = time->subject->nsys;
    const Thread *thread = index_thread(index, id);
    Run run = run_within(index, time->lanes[id]->run, window);
    Slice *last = NULL;
    uint32_t next = 0;
    for (uint32_t event = run.first; event < run_end(run); event++) {
        Slice slice = {
            .span = window_clip(window, event_window(index, event)),
            .thread = id,
            .label = event_label(index, event),
            .site = site_of(index, thread, event, &next),
            .samples = 1,
        };
        if (slice.label >= index_count(index, SECTION_LABELS)) {
            continue;
        }
        uint32_t *twin = &twins[slice.label];
        *twin = *twin > 0 ? *twin : own_line_label(time->subject, slice.label) + 1;
        slice.label = *twin - 1;
        /* Not at its start: on a busy machine, the sampler gets a core when the thread waits. */
        int64_t middle_ns = slice.span.start_ns + (slice_ns(&slice) / 2);
        slice.activity = activity_at(reader, thread, middle_ns, slice.site, slice.label);
        if (last && last->site == slice.site && last->label == slice.label &&
            last->activity == slice.activity && last->span.end_ns == slice.span.start_ns) {
            last->span.end_ns = slice.span.end_ns;
            last->samples++;
        } else {
            g_array_append_val(time->slices, slice);
            last = &g_array_index(time->slices, Slice, time->slices->len - 1);
        }
    }
}

/* Whether a thread, whose slices are those from `first` on, only slept and never finished. */
static bool is_bystander(const PythonTime *time, uint32_t id, guint first)
{
    const NsysIndex *index = time->subject->nsys;
    const Thread *thread = index_thread(index, id);
    Run lines = time->lanes[id]->run;
    ReportWindow later = {event_end(index, run_end(lines) - 1), INT64_MAX};
    if (run_within(index, index_thread(index, time->lead)->python_samples, later).count >
        LAST_ROUNDS) {
        return false;
    }
    double all_ns = 0;
    double work_ns = 0;
    for (guint i = first; i < time->slices->len; i++) {
        const Slice *slice = slice_at(time->slices, i);
        all_ns += (double)slice_ns(slice);
        work_ns += (DOING_WORK >> slice->activity) & 1 ? (double)slice_ns(slice) : 0;
    }
    /* A call that outlasts the capture is not recorded, so only a stack that never moves shows it.
     */
    bool is_still =
        id != time->lead && time->slices->len == first + 1 &&
        lines.count == thread->python_samples.count && thread->on_cpu.count == 0 &&
        thread->samples.count == 0 && thread->os_runtime.count == 0 &&
        thread->cuda_api.count == 0 &&
        event_start(index, lines.first) <= event_end(index, time->lanes[time->lead]->run.first);
    return is_still || work_ns < IDLE_WORK_SHARE * all_ns;
}

static int compare_slices(const void *left, const void *right)
{
    return compare_numbers(((const Slice *)left)->span.start_ns,
                           ((const Slice *)right)->span.start_ns);
}

void slices_sort(GArray *slices)
{
    g_array_sort(slices, compare_slices);
}

/* Leaves out the moments in which a capture starts and stops, but not a capture that goes on. */
static ReportWindow trim_to_cells(const NsysIndex *index, uint32_t lead, ReportWindow window)
{
    Run cells = index_cells(index);
    Run samples = index_thread(index, lead)->python_samples;
    if (cells.count == 0 || samples.count == 0) {
        return window;
    }
    ReportWindow bounds = {event_start(index, cells.first), event_end(index, run_end(cells) - 1)};
    if (bounds.start_ns - event_start(index, samples.first) > MARGIN_NS) {
        bounds.start_ns = -TIME_MAX_NS;
    }
    if (event_end(index, run_end(samples) - 1) - bounds.end_ns > MARGIN_NS) {
        bounds.end_ns = TIME_MAX_NS;
    }
    return window_clip(window, bounds);
}

PythonTime python_time_measure(Pool *pool, const Subject *subject, ReportWindow window)
{
    const NsysIndex *index = subject->nsys;
    PythonTime time = {subject, pool_list(pool, sizeof(Slice)), NO_ID, find_lanes(pool, index)};
    bool runs_cells = false;
    time.lead = choose_lead(index, time.lanes, &runs_cells);
    /* A cell may be too short to be sampled, which makes no sleeper its cause. */
    uint32_t exempt = runs_cells || index_cells(index).count == 0 ? time.lead : NO_ID;
    if (time.lead == NO_ID) {
        return time;
    }
    window = runs_cells ? trim_to_cells(index, time.lead, window) : window;
    g_autofree uint32_t *twins = g_new0(uint32_t, index_count(index, SECTION_LABELS));
    g_autoptr(ActivityReader) reader = activity_reader_create(subject);
    for (uint32_t id = 0; id < index_count(index, SECTION_THREADS); id++) {
        guint first = time.slices->len;
        if (time.lanes[id] != NULL) {
            add_thread(&time, reader, twins, id, window);
            if (id != exempt && is_bystander(&time, id, first)) {
                g_array_set_size(time.slices, first);
            }
        }
    }
    slices_sort(time.slices);
    return time;
}

static bool does(const Slice *slice, unsigned int activities)
{
    return (activities >> slice->activity) & 1;
}

GArray *slices_select(Pool *pool, const GArray *slices, unsigned int activities, uint32_t label)
{
    GArray *chosen = pool_list(pool, sizeof(Slice));
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = slice_at(slices, i);
        if (does(slice, activities) && (label == NO_ID || slice->label == label)) {
            g_array_append_vals(chosen, slice, 1);
        }
    }
    return chosen;
}

int64_t slices_time(const GArray *slices, unsigned int activities)
{
    WallTime time = {0};
    for (guint i = 0; i < slices->len; i++) {
        if (does(slice_at(slices, i), activities)) {
            wall_time_add(&time, slice_at(slices, i)->span);
        }
    }
    return time.total_ns;
}

int64_t *slices_time_by_line(const NsysIndex *index, const GArray *slices, unsigned int activities)
{
    size_t labels = index_count(index, SECTION_LABELS);
    int64_t *totals_ns = g_new0(int64_t, labels);
    g_autofree int64_t *until_ns = g_new0(int64_t, labels);
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = slice_at(slices, i);
        if (does(slice, activities)) {
            WallTime time = {totals_ns[slice->label], until_ns[slice->label]};
            wall_time_add(&time, slice->span);
            totals_ns[slice->label] = time.total_ns;
            until_ns[slice->label] = time.until_ns;
        }
    }
    return totals_ns;
}

GArray *slices_of_top_line(Pool *pool, const NsysIndex *index, const GArray *slices,
                           unsigned int activities)
{
    g_autofree int64_t *totals_ns = slices_time_by_line(index, slices, activities);
    uint32_t top = NO_ID;
    for (guint i = 0; i < slices->len; i++) {
        uint32_t label = slice_at(slices, i)->label;
        top = top == NO_ID || totals_ns[label] > totals_ns[top] ? label : top;
    }
    return slices_select(pool, slices, activities, top);
}

Activity slices_top_activity(const GArray *slices)
{
    Activity top = DOING_COMPUTE;
    WallTime times[ACTIVITY_COUNT] = {0};
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = slice_at(slices, i);
        wall_time_add(&times[slice->activity], slice->span);
        top = times[slice->activity].total_ns > times[top].total_ns ? slice->activity : top;
    }
    return top;
}

uint32_t slices_top_site(const NsysIndex *index, const GArray *slices)
{
    g_autofree int64_t *totals_ns = g_new0(int64_t, index_count(index, SECTION_CALL_SITES));
    uint32_t top = NO_ID;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = slice_at(slices, i);
        if (slice->site != NO_ID) {
            totals_ns[slice->site] = sum_capped(totals_ns[slice->site], MAX(slice_ns(slice), 0));
            top = top == NO_ID || totals_ns[slice->site] > totals_ns[top] ? slice->site : top;
        }
    }
    return top;
}

const Cover *slices_cover(Pool *pool, const GArray *slices)
{
    GArray *spans = spans_create();
    for (guint i = 0; i < slices->len; i++) {
        ReportWindow span = slice_at(slices, i)->span;
        spans_add(spans, (Span){span.start_ns, span.end_ns, 0, 0});
    }
    return cover_create(pool, spans);
}
