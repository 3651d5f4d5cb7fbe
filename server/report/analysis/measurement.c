#include "report/analysis/measurement.h"

#include <math.h>

#include "base/clock.h"
#include "report/analysis/gpu/steps.h"
#include "report/analysis/tables/tables.h"
#include "report/index/runs.h"
#include "report/index/spans.h"

/* The margin of one run of each kind of work, where nothing else is known. A margin is two standard
 * deviations. A GPU and a timer keep their own pace; a core shares its caches and its clock with
 * its neighbours; a disk or a network answers when it likes. */
#define MARGIN_STEADY 0.035
#define MARGIN_RUNNING 0.30
#define MARGIN_WAITING 0.40
#define MARGIN_IO 0.55
#define DEVIATIONS 2

/* A machine's speed also drifts more slowly than the runs of one capture can show. That part of the
 * margin shrinks as a capture outlasts DRIFT_NS, between these shares. */
#define DRIFT_NS (100 * NS_PER_MS)
#define DRIFT_SHARE_MIN 0.4
#define DRIFT_SHARE_MAX 0.7

/* For normal noise: the standard deviation for each median absolute deviation, and the standard
 * error of a median for each of a mean. */
#define DEVIATION_PER_MAD 1.4826
#define MEDIAN_ERROR 1.2533

/* The assumed margin weighs as much as so many pairs of earlier captures. */
#define ASSUMED_PAIRS 2
/* Earlier captures that differ by more than so many margins had a function or its data changed. */
#define TRUE_CHANGE_MARGINS 3
/* A calm history promises no calm future. */
#define HISTORY_SHARE_MIN 0.5

/* Steps speak for a run if there are so many, and they fill so much of it. */
#define STEPS_MIN 5
#define STEPS_SHARE_MIN 0.8
#define QUEUED_SHARE_MAX 0.9

static double share_of(double part_ns, double whole_ns)
{
    return whole_ns > 0 ? fmin(fmax(part_ns / whole_ns, 0), 1) : 0;
}

/* The standard deviation of the logarithms of `times`, unmoved by a few outliers. */
static double robust_spread(Pool *pool, GArray *times)
{
    double median = fmax(median_of(times), 1);
    GArray *distances = pool_list(pool, sizeof(double));
    for (guint i = 0; i < times->len; i++) {
        double distance = fabs(log(fmax(g_array_index(times, double, i), 1) / median));
        g_array_append_val(distances, distance);
    }
    return DEVIATION_PER_MAD * median_of(distances);
}

/* The margin of the median of `times`, in which the assumed one weighs as much as one of them. */
static double margin_of_repeats(Pool *pool, GArray *times, double assumed)
{
    double count = times->len;
    double seen = DEVIATIONS * robust_spread(pool, times);
    double of_one = sqrt((pow(assumed, 2) + (count - 1) * pow(seen, 2)) / count);
    double drift = sqrt((double)DRIFT_NS / fmax(count * median_of(times), 1));
    return hypot(MEDIAN_ERROR * of_one / sqrt(count),
                 assumed * CLAMP(drift, DRIFT_SHARE_MIN, DRIFT_SHARE_MAX));
}

/* Corrects `margin` by how much the captures of `code` differed, each from the one before it. */
static double margin_with_history(double margin, double assumed, const json_t *history,
                                  const char *code)
{
    double squares = ASSUMED_PAIRS * pow(margin, 2);
    double pairs = ASSUMED_PAIRS;
    double last_ns = 0;
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *entry = json_array_get(history, i);
        if (g_strcmp0(json_get_text(entry, "code"), code) != 0) {
            continue;
        }
        double time_ns = (double)json_get_int(entry, "time_ns");
        double seen = last_ns > 0 ? DEVIATIONS * fabs(log(time_ns / last_ns)) / G_SQRT2 : INFINITY;
        if (seen <= TRUE_CHANGE_MARGINS * assumed) {
            squares += pow(seen, 2);
            pairs++;
        }
        last_ns = time_ns;
    }
    return fmax(sqrt(squares / pairs), HISTORY_SHARE_MIN * margin);
}

/* The main thread of the first process, or of the one that ran most in a window; or NULL. A kernel
 * is older than its children, while a program may be started by a shell. */
static const Thread *main_thread(const NsysIndex *index, bool of_first, ReportWindow window)
{
    const Thread *found = NULL;
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if (thread->pid != thread->tid) {
            continue;
        }
        if (found == NULL || (of_first ? thread->pid < found->pid
                                       : run_busy(index, thread->on_cpu, window) >
                                             run_busy(index, found->on_cpu, window))) {
            found = thread;
        }
    }
    return found;
}

static double time_asleep(const NsysIndex *index, const Thread *thread, ReportWindow window)
{
    double asleep_ns = 0;
    Run calls = run_within(index, thread->os_runtime, window);
    for (uint32_t call = calls.first; call < run_end(calls); call++) {
        const char *name = index_text(index, index_name(index, event_name(index, call))->text);
        if (g_str_has_suffix(name, "sleep")) {
            asleep_ns += (double)window_overlap(window, event_window(index, call));
        }
    }
    return asleep_ns;
}

/* How the thread that runs the code spent a time. */
typedef struct {
    double running_ns;
    double runnable_ns;
    double others_runnable_ns;
    double asleep_ns;
} Spent;

/* With no word from the scheduler, it is taken to have been running. */
static Spent read_spent(const Subject *subject, const Summary *summary, const Thread *thread,
                        ReportWindow window, double whole_ns)
{
    const NsysIndex *index = subject->nsys;
    const json_t *counted = subject->manifest != NULL ? subject->manifest->scheduling : NULL;
    Spent spent = {.running_ns = whole_ns,
                   .asleep_ns = thread != NULL ? time_asleep(index, thread, window) : 0};
    ThreadTimes times = thread != NULL ? thread_times(index, thread, window) : (ThreadTimes){0};
    if (counted != NULL && summary->cell_time_ns > 0) {
        spent.running_ns = (double)json_get_int(counted, "running_ns");
        spent.runnable_ns = (double)json_get_int(counted, "runnable_ns");
        spent.others_runnable_ns = (double)json_get_int(counted, "others_runnable_ns");
        /* Switches show a thread on its core even while a hypervisor has taken that core away. */
        spent.runnable_ns += fmax((double)times.running_ns - spent.running_ns, 0);
    } else if (times.running_ns > 0) {
        spent.running_ns = (double)times.running_ns;
        spent.runnable_ns = (double)times.runnable_ns;
    }
    return spent;
}

static ReportWindow pass_window(const NsysIndex *index, const Workload *workload, guint pass)
{
    int64_t epoch_ns = MAX(index->overview.recording.epoch_ns, 0);
    ReportWindow clock = g_array_index(workload->passes, Pass, pass).clock;
    return (ReportWindow){time_clamp(clock.start_ns - epoch_ns),
                          time_clamp(clock.end_ns - epoch_ns)};
}

/* The margins of a mix of work, where nothing else is known. */
typedef struct {
    double io; /* Repeats say nothing of this part: a disk keeps one speed for seconds on end. */
    double rest;
} Assumed;

/* Also sets the shares. */
static Assumed weigh_kinds(Measurement *measurement, const Subject *subject, const Summary *summary,
                           const Workload *workload)
{
    bool has_cells = summary->cell_time_ns > 0;
    double whole_ns = (double)(has_cells ? summary->cell_time_ns : measurement->elapsed_ns);
    ReportWindow window = has_cells ? *summary->focus : summary->events;
    int64_t gpu_ns = summary->gpu_busy_ns;
    guint runs = MAX(workload->passes->len, 1);
    /* Each run of a program is another process, so the last speaks for all. */
    if (workload->is_program) {
        window = pass_window(subject->nsys, workload, runs - 1);
        whole_ns = (double)(window.end_ns - window.start_ns);
        gpu_ns = measurement->gpu.total_ns;
        runs = 1;
    }
    const Thread *thread = main_thread(subject->nsys, has_cells, window);
    Spent spent = read_spent(subject, summary, thread, window, whole_ns);
    measurement->io = io_use_read(subject, thread, window, whole_ns, runs);
    /* While the GPU works, a thread that waits for a core delays nothing. */
    double gpu = share_of((double)gpu_ns, whole_ns);
    double queued = fmin(share_of(spent.runnable_ns, whole_ns) * (1 - gpu), QUEUED_SHARE_MAX);
    double steady = fmin(gpu + share_of(spent.asleep_ns, whole_ns), 1 - queued);
    double running = fmin(share_of(spent.running_ns, whole_ns), 1 - queued - steady);
    double waiting = 1 - queued - steady - running;
    measurement->queued_share = queued;
    /* It may have waited for another thread, such as one that held the GIL, while that queued. */
    measurement->doubt_share = fmin(share_of(spent.others_runnable_ns, whole_ns), waiting);
    /* Calls on files and the network both wait and run. */
    double io = fmin(measurement->io.share * (1 - queued), waiting + running);
    running -= fmax(io - waiting, 0);
    waiting = fmax(waiting - io, 0);
    measurement->running_share = running / (1 - queued);
    measurement->probe_ns =
        json_get_int(subject->manifest != NULL ? subject->manifest->scheduling : NULL, "probe_ns");
    return (Assumed){
        .io = io * MARGIN_IO / (1 - queued),
        .rest = (steady * MARGIN_STEADY + running * MARGIN_RUNNING + waiting * MARGIN_WAITING) /
                (1 - queued),
    };
}

/* Sets the pace, and gives the times of the steps after the warm-up. */
static GArray *read_steps(Pool *pool, Measurement *measurement, const Subject *subject)
{
    GArray *times = pool_list(pool, sizeof(double));
    g_autoptr(Pool) scratch = pool_create();
    const Table *table =
        table_compute(scratch, subject, "steps", measurement->window, REPORT_ALL_ROWS, NULL);
    for (guint i = 0; table != NULL && i < table->rows->len; i++) {
        const Step *step = list_item(table->rows, i);
        if (!step->warm_up) {
            g_array_append_vals(times, &(double){(double)step->time.total_ns}, 1);
        }
        if (i == 0 && step->name != NULL) {
            measurement->step_name = pool_keep(pool, range_name_fold(step->name), g_free);
        }
    }
    if (times->len > 0) {
        measurement->steps =
            (Pace){table->rows->len / measurement->runs, llround(median_of(times))};
    }
    return times;
}

static int64_t one_time_cost(const Summary *summary)
{
    int64_t cost_ns = 0;
    for (guint i = 0; i < summary->findings->len; i++) {
        const Finding *finding = list_item(summary->findings, i);
        if (g_str_equal(finding->id, "one_time_cost")) {
            cost_ns = sum_capped(cost_ns, MAX(finding->cost_ns, 0));
        }
    }
    return cost_ns;
}

/* The median of the runs' costs, with its variance. */
static Cost typical_cost(Pool *pool, GArray *times)
{
    double median = median_of(times);
    double error = MEDIAN_ERROR * robust_spread(pool, times) * median;
    return (Cost){llround(median), INT64_MAX, pow(error, 2) / MAX(times->len, 1)};
}

static void take_runs(Pool *pool, Measurement *measurement, const NsysIndex *index,
                      const Workload *workload)
{
    const GArray *passes = workload->passes;
    GArray *gpu_times = pool_list(pool, sizeof(double));
    for (guint i = workload->warm_up; i < passes->len; i++) {
        ReportWindow span = pass_window(index, workload, i);
        /* Each run waits for its GPU work, which therefore lies inside it. */
        g_autoptr(GArray) busy = spans_create();
        for (size_t gpu = 0; gpu < index_count(index, SECTION_GPUS); gpu++) {
            Run run = run_within(index, index_gpu(index, gpu)->busy, span);
            for (uint32_t piece = run.first; piece < run_end(run); piece++) {
                ReportWindow part = window_clip(span, event_window(index, piece));
                spans_add(busy, (Span){part.start_ns, part.end_ns, 0, 0});
            }
        }
        g_array_append_vals(gpu_times, &(double){(double)spans_unite(busy)}, 1);
        if (i == workload->warm_up) {
            measurement->window.start_ns = span.start_ns;
        }
        measurement->window.end_ns = MAX(span.end_ns, measurement->window.start_ns);
    }
    measurement->runs = workload_counted(workload);
    measurement->cell_ns = workload->typical_ns;
    measurement->gpu = typical_cost(pool, gpu_times);
}

static void take_nsys(Pool *pool, Measurement *measurement, const Subject *subject,
                      const Summary *summary, const Workload *workload)
{
    measurement->cell_ns = workload->is_program ? workload->typical_ns : summary->cell_time_ns;
    measurement->elapsed_ns = summary->events.end_ns - summary->events.start_ns;
    measurement->gpu.total_ns = summary->gpu_busy_ns;
    if (measurement->is_repeated && measurement->cell_ns > 0) {
        take_runs(pool, measurement, subject->nsys, workload);
    } else {
        measurement->one_time_ns = one_time_cost(summary);
    }
}

static void find_margin(Pool *pool, Measurement *measurement, const Workload *workload,
                        GArray *step_times, Assumed assumed)
{
    double whole_ns =
        (double)(measurement->cell_ns > 0 ? measurement->cell_ns : measurement->elapsed_ns);
    double in_steps_ns = (double)measurement->steps.count * (double)measurement->steps.each_ns;
    double one_run = assumed.io + assumed.rest;
    double seen = one_run;
    if (measurement->runs > 1) {
        seen = margin_of_repeats(pool, workload_times(pool, workload), assumed.rest);
    } else if (step_times->len >= STEPS_MIN && in_steps_ns >= STEPS_SHARE_MIN * whole_ns) {
        seen = margin_of_repeats(pool, step_times, assumed.rest);
    }
    measurement->margin = fmax(seen, fmin(hypot(seen, assumed.io), one_run));
    const IoUse *io = &measurement->io;
    measurement->paced_margin = fmin(seen, assumed.rest + io->file_share * MARGIN_STEADY) +
                                (io->share - io->file_share) * MARGIN_IO;
}

static bool limits_launches(const Manifest *manifest)
{
    g_auto(GStrv) args = json_to_strv(manifest != NULL ? manifest->args : NULL);
    for (char **arg = args; *arg != NULL; arg++) {
        if (g_str_has_prefix(*arg, "-c") || g_str_has_prefix(*arg, "--launch-c")) {
            return true;
        }
    }
    return false;
}

/* ncu's launches have no clock times. They can be told apart by run only if each run made the same
 * ones; otherwise a run is their mean. */
static void take_ncu(Pool *pool, Measurement *measurement, const Subject *subject,
                     const Summary *summary, const Workload *workload)
{
    bool is_limited = limits_launches(subject->manifest);
    guint runs = is_limited ? 1 : MAX(workload->passes->len, 1);
    measurement->is_slice |= is_limited;
    measurement->runs = runs;
    measurement->gpu.total_ns = MAX(summary->duration_ns, 0) / runs;

    const GArray *launches = ncu_launches(subject->ncu);
    guint each = launches->len / runs;
    if (runs == 1 || each == 0 || launches->len % runs != 0) {
        return;
    }
    GArray *times = g_array_set_size(pool_list(pool, sizeof(double)), runs - 1);
    for (guint i = each; i < launches->len; i++) {
        const GpuLaunch *launch = list_item(launches, i);
        if (g_strcmp0(launch->name, g_array_index(launches, GpuLaunch, i - each).name) != 0) {
            return;
        }
        g_array_index(times, double, i / each - 1) += (double)ncu_amount(launch->duration_ns);
    }
    measurement->gpu = typical_cost(pool, times);
}

Measurement measurement_take(Pool *pool, const Subject *subject, const Summary *summary,
                             const json_t *history)
{
    const Workload workload =
        workload_read(pool, subject->manifest != NULL ? subject->manifest->cells : NULL);
    Measurement measurement = {
        .tool = subject_tool(subject),
        .ending = workload.ending,
        .cells = workload.cells,
        .runs = 1,
        .window = REPORT_WHOLE,
        .is_repeated = workload.passes->len > 1,
        .is_program = workload.is_program,
        .is_slice = workload.passes->len == 0 || workload.ending == ENDING_STOPPED,
        .gpu.count = INT64_MAX, /* A total stands for many events, however few there were. */
    };
    if (subject->ncu != NULL) {
        take_ncu(pool, &measurement, subject, summary, &workload);
        return measurement;
    }
    take_nsys(pool, &measurement, subject, summary, &workload);
    Assumed assumed = weigh_kinds(&measurement, subject, summary, &workload);
    GArray *step_times = summary->steps != NULL ? read_steps(pool, &measurement, subject)
                                                : pool_list(pool, sizeof(double));
    find_margin(pool, &measurement, &workload, step_times, assumed);
    double alone = measurement.margin;
    measurement.margin =
        margin_with_history(alone, assumed.io + assumed.rest, history, workload.code);
    /* Earlier captures differ by the disk's speed too, so they speak only for the rest. */
    measurement.paced_margin *= pow(measurement.margin / alone, 1 - measurement.io.file_share);
    return measurement;
}
