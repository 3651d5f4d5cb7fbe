#include "report/analysis/stacks/timed_stacks.h"

#include <stdlib.h>

#include "base/limits.h"
#include "report/index/runs.h"

/* Top-level code only slept if it ran for less than one part in this many of its time. It then
 * gives way to other threads, if those ran for at least one part in OTHERS_PARTS. */
#define ASLEEP_PARTS 20
#define OTHERS_PARTS 10
#define GAPS_MEASURED 1001
#define DEFAULT_PERIOD_NS INT64_C(1000000)

/* What one thread spent in one Python stack. */
typedef struct {
    uint32_t site;
    int64_t time_ns;
    int64_t ran_ns;
} Tally;

/* A native stack under a Python one. Either may be NO_ID. */
typedef struct {
    uint32_t python;
    uint32_t native;
    bool below_python;
} Pairing;

typedef struct {
    const NsysIndex *index;
    const StackMap *map;
    ReportWindow window;
    FrameChoice choice;
    int64_t period_ns;   /* Of native sampling. */
    uint32_t *positions; /* By site: its position among a thread's tallies, plus one. */
    TimedStacks result;
} Timer;

/* How much of `span` the intervals cover. It drops those that end before that, so the next span
 * must be a later one. */
static int64_t advance_over(const NsysIndex *index, Run *intervals, ReportWindow span)
{
    int64_t covered_ns = 0;
    for (; intervals->count > 0; intervals->first++, intervals->count--) {
        ReportWindow interval = event_window(index, intervals->first);
        covered_ns = sum_capped(covered_ns, window_overlap(interval, span));
        if (interval.end_ns > span.end_ns) {
            break;
        }
    }
    return covered_ns;
}

/* The first of `samples` after `first` that has another stack, or their end. */
static uint32_t stretch_end(const NsysIndex *index, Run samples, uint32_t first)
{
    int64_t site = interval_value(index, first);
    uint32_t end = first + 1;
    while (end < run_end(samples) && interval_value(index, end) == site) {
        end++;
    }
    return end;
}

static Tally *find_tally(Timer *timer, GArray *tallies, uint32_t site)
{
    if (timer->positions[site] == 0) {
        g_array_append_vals(tallies, &(Tally){.site = site}, 1);
        timer->positions[site] = tallies->len;
    }
    return &g_array_index(tallies, Tally, timer->positions[site] - 1);
}

static int compare_tallies(const void *left, const void *right)
{
    return compare_numbers(((const Tally *)left)->site, ((const Tally *)right)->site);
}

/* Without context switches, a thread waited during its OS runtime calls. One that began before the
 * capture is not recorded, but then the thread has one stack throughout. */
static GArray *tally_thread(Pool *pool, Timer *timer, const Thread *thread)
{
    const NsysIndex *index = timer->index;
    GArray *tallies = pool_list(pool, sizeof(Tally));
    Run all = thread->python_samples;
    Run samples = run_within(index, all, timer->window);
    bool has_switches = index->overview.has_context_switches;
    bool never_moved =
        !has_switches && samples.count > 0 && stretch_end(index, all, all.first) == run_end(all);
    Run on_cpu = run_within(index, thread->on_cpu, timer->window);
    Run runnable = run_within(index, thread->runnable, timer->window);
    Run in_calls = run_within(index, thread->os_runtime, timer->window);
    for (uint32_t first = samples.first, end = 0; first < run_end(samples); first = end) {
        end = stretch_end(index, samples, first);
        uint32_t site = sample_call_site(index, first);
        StackRole role = stack_map_role(timer->map, site);
        if (role == STACK_HIDDEN) {
            continue;
        }
        Tally *tally = find_tally(timer, tallies, site);
        for (uint32_t sample = first; sample < end; sample++) {
            ReportWindow span = event_window(index, sample);
            int64_t time_ns = window_overlap(timer->window, span);
            span.start_ns = MAX(span.start_ns, timer->window.start_ns);
            span.end_ns = MIN(span.end_ns, timer->window.end_ns);
            int64_t ran_ns = has_switches ? sum_capped(advance_over(index, &on_cpu, span),
                                                       advance_over(index, &runnable, span))
                                          : time_ns - advance_over(index, &in_calls, span);
            ran_ns = never_moved ? 0 : CLAMP(ran_ns, 0, time_ns);
            tally->ran_ns = sum_capped(tally->ran_ns, ran_ns);
            tally->time_ns = sum_capped(tally->time_ns, role == STACK_TOP_LEVEL ? time_ns : ran_ns);
        }
    }
    for (guint i = 0; i < tallies->len; i++) {
        timer->positions[g_array_index(tallies, Tally, i).site] = 0;
    }
    g_array_sort(tallies, compare_tallies);
    return tallies;
}

/* nsys samples its own threads too. */
static bool is_profilers(const NsysIndex *index, const Thread *thread)
{
    const char *name = index_text(index, thread->name);
    return g_str_has_prefix(name, "[NSys") || g_str_has_prefix(name, "NSys ") ||
           g_str_has_prefix(name, "CUPTI ");
}

static Tally add_up(const GArray *tallies)
{
    Tally sum = {0};
    for (guint i = 0; i < tallies->len; i++) {
        sum.time_ns = sum_capped(sum.time_ns, g_array_index(tallies, Tally, i).time_ns);
        sum.ran_ns = sum_capped(sum.ran_ns, g_array_index(tallies, Tally, i).ran_ns);
    }
    return sum;
}

static int compare_gaps(const void *left, const void *right)
{
    return compare_numbers(*(const int64_t *)left, *(const int64_t *)right);
}

/* nsys states the period in the unit of whichever event it sampled on, so it is measured: the usual
 * gap between the busiest thread's samples, unless its time on a core shows that it paused. */
static int64_t measure_period(const NsysIndex *index)
{
    const Thread *busiest = index_thread(index, 0);
    for (size_t i = 1; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        busiest = thread->samples.count > busiest->samples.count ? thread : busiest;
    }
    Run samples = busiest->samples;
    if (samples.count < 2) {
        return DEFAULT_PERIOD_NS;
    }
    int64_t gaps_ns[GAPS_MEASURED];
    uint32_t count = MIN(samples.count - 1, GAPS_MEASURED);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sample = samples.first + (i * ((samples.count - 1) / count));
        gaps_ns[i] = event_start(index, sample + 1) - event_start(index, sample);
    }
    qsort(gaps_ns, count, sizeof *gaps_ns, compare_gaps);
    int64_t each_ns = run_busy(index, busiest->on_cpu, REPORT_WHOLE) / samples.count;
    return MAX(each_ns > 0 ? MIN(each_ns, gaps_ns[count / 2]) : gaps_ns[count / 2], 1);
}

static bool has_backtrace(const NsysIndex *index, uint32_t sample)
{
    return call_site_caller(index, sample_call_site(index, sample)) != NO_ID;
}

/* Finds the Python stack that a native sample belongs under; false if the sample is left out. The
 * two are taken at different moments, so the Python samples on both sides of it must agree. */
static bool pair_sample(const Timer *timer, Run *python, uint32_t sample, Pairing *pairing)
{
    const NsysIndex *index = timer->index;
    int64_t time_ns = event_start(index, sample);
    while (python->count > 0 && event_end(index, python->first) <= time_ns) {
        python->first++;
        python->count--;
    }
    bool covered = python->count > 0 && event_start(index, python->first) <= time_ns;
    uint32_t site = covered ? sample_call_site(index, python->first) : NO_ID;
    *pairing = (Pairing){timer->choice == FRAMES_ALL ? site : NO_ID,
                         sample_call_site(index, sample), site != NO_ID};
    if (site == NO_ID) {
        return true;
    }
    return stack_map_role(timer->map, site) != STACK_HIDDEN &&
           (timer->choice == FRAMES_NATIVE || python->count == 1 ||
            sample_call_site(index, python->first + 1) == site);
}

static int compare_pairings(const void *left, const void *right)
{
    const Pairing *a = left;
    const Pairing *b = right;
    int order = compare_numbers(a->python, b->python);
    order = order != 0 ? order : compare_numbers(a->native, b->native);
    return order != 0 ? order : compare_numbers(a->below_python, b->below_python);
}

/* Sorted. nsys takes a backtrace with only some of its samples, and those stand for all: each for
 * `each_ns`. */
static GArray *pair_samples(const Timer *timer, const Thread *thread, double *each_ns)
{
    const NsysIndex *index = timer->index;
    GArray *pairings = g_array_new(FALSE, FALSE, sizeof(Pairing));
    Run samples = run_within(index, thread->samples, timer->window);
    Run python = run_within(index, thread->python_samples, timer->window);
    uint32_t traced = 0;
    for (uint32_t sample = samples.first; sample < run_end(samples); sample++) {
        traced += has_backtrace(index, sample);
    }
    *each_ns = (double)timer->period_ns * (traced > 0 ? (double)samples.count / traced : 1);
    for (uint32_t sample = samples.first; sample < run_end(samples); sample++) {
        Pairing pairing;
        if ((traced == 0 || has_backtrace(index, sample)) &&
            pair_sample(timer, &python, sample, &pairing)) {
            g_array_append_val(pairings, pairing);
        }
    }
    g_array_sort(pairings, compare_pairings);
    return pairings;
}

static void add_stack(Timer *timer, Pairing sites, int64_t time_ns)
{
    if (time_ns <= 0) {
        return;
    }
    GArray *frames = timer->result.frames;
    size_t first = frames->len;
    stack_map_append(timer->map, sites.native, sites.below_python, LIMIT_STACK_DEPTH, frames);
    stack_map_append(timer->map, sites.python, false, LIMIT_STACK_DEPTH - (frames->len - first),
                     frames);
    if (frames->len > first) {
        time_ns = MIN(time_ns, INT64_MAX - timer->result.total_ns);
        timer->result.total_ns += time_ns;
        g_array_append_vals(timer->result.stacks,
                            &(TimedStack){first, frames->len - first, time_ns}, 1);
    }
}

/* Adds `count` pairings that have one Python stack, each for `each_ns`. Returns their time. */
static int64_t add_pairings(Timer *timer, const Pairing *pairings, size_t count, double each_ns)
{
    int64_t added_ns = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_pairings(&pairings[first], &pairings[end]) == 0) {
            end++;
        }
        int64_t time_ns = (int64_t)MIN(each_ns * (double)(end - first), (double)TIME_MAX_NS);
        add_stack(timer, pairings[first], time_ns);
        added_ns = sum_capped(added_ns, time_ns);
    }
    return added_ns;
}

/* Native frames share out the time for which a Python stack ran, and never add to it. */
static void add_native(Timer *timer, const Thread *thread, GArray *tallies)
{
    double each_ns = 0;
    g_autoptr(GArray) all = pair_samples(timer, thread, &each_ns);
    const Pairing *pairings = (const Pairing *)all->data;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        Tally key = {.site = pairings[first].python};
        while (end < all->len && pairings[end].python == key.site) {
            end++;
        }
        guint position = 0;
        if (key.site == NO_ID) {
            add_pairings(timer, &pairings[first], end - first, each_ns);
        } else if (g_array_binary_search(tallies, &key, compare_tallies, &position)) {
            Tally *tally = &g_array_index(tallies, Tally, position);
            double share_ns = MIN(each_ns, (double)tally->ran_ns / (end - first));
            tally->time_ns -= add_pairings(timer, &pairings[first], end - first, share_ns);
        }
    }
}

TimedStacks timed_stacks(Pool *pool, const NsysIndex *index, const StackMap *map,
                         ReportWindow window, FrameChoice choice)
{
    g_autoptr(Pool) scratch = pool_create();
    size_t threads = index_count(index, SECTION_THREADS);
    g_autofree uint32_t *positions = g_new0(uint32_t, index_count(index, SECTION_CALL_SITES) + 1);
    Timer timer = {index,
                   map,
                   window,
                   choice,
                   measure_period(index),
                   positions,
                   .result = {.stacks = pool_list(pool, sizeof(TimedStack)),
                              .frames = pool_list(pool, sizeof(uint32_t))}};
    g_autoptr(GPtrArray) by_thread = g_ptr_array_new();
    int64_t all_ran_ns = 0;
    for (size_t i = 0; i < threads; i++) {
        GArray *tallies = choice == FRAMES_NATIVE
                              ? pool_list(scratch, sizeof(Tally))
                              : tally_thread(scratch, &timer, index_thread(index, i));
        g_ptr_array_add(by_thread, tallies);
        all_ran_ns = sum_capped(all_ran_ns, add_up(tallies).ran_ns);
    }
    for (size_t i = 0; i < threads; i++) {
        GArray *tallies = by_thread->pdata[i];
        Tally sum = add_up(tallies);
        if (sum.ran_ns < sum.time_ns / ASLEEP_PARTS &&
            all_ran_ns - sum.ran_ns >= sum.time_ns / OTHERS_PARTS) {
            continue;
        }
        int64_t before_ns = timer.result.total_ns;
        if (choice != FRAMES_PYTHON && !is_profilers(index, index_thread(index, i))) {
            add_native(&timer, index_thread(index, i), tallies);
        }
        for (guint j = 0; j < tallies->len; j++) {
            const Tally *tally = &g_array_index(tallies, Tally, j);
            add_stack(&timer, (Pairing){tally->site, NO_ID, false}, tally->time_ns);
        }
        timer.result.threads += timer.result.total_ns > before_ns;
    }
    return timer.result;
}

bool index_has_frames(const NsysIndex *index, bool python)
{
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if ((python ? thread->python_samples : thread->samples).count > 0) {
            return true;
        }
    }
    return false;
}
