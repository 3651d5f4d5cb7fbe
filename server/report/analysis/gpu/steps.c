#include "report/analysis/gpu/steps.h"

#include <math.h>

#include "report/analysis/gpu/communication.h"
#include "report/analysis/gpu/step_sources.h"
#include "report/analysis/subject.h"
#include "report/index/runs.h"
#include "report/index/sort.h"
#include "report/index/thread_lanes.h"

/* A step is slow when it exceeds the median by this share, and by this many median deviations. */
#define SLOW_SHARE 0.25
#define SLOW_DEVIATIONS 7
/* Warm-up steps, and slow ones that come in a rhythm, take this many times as long as others. */
#define DISTINCT_FACTOR 1.5
#define RHYTHM_STEPS_MIN 4
#define RHYTHM_SHARE 0.7
#define ABOVE_MEAN 1.1

/* Makes the steps follow each other, and keeps the pauses between cells out of them. */
static void tidy(const NsysIndex *index, Steps *steps)
{
    bool has_cells = index->overview.shown_lanes > 0 && index_lane(index, 0)->kind == LANE_CELL;
    Run cells = has_cells ? index_lane(index, 0)->run : (Run){0, 0};
    int64_t floor_ns = -TIME_MAX_NS;
    for (guint i = 0; i < steps->all->len; i++) {
        Step *step = step_at(steps, i);
        Run met = run_within(index, cells, (ReportWindow){step->start_ns, step->end_ns});
        if (met.count > 1 && steps->range) {
            step->end_ns = event_end(index, met.first);
        } else if (met.count > 0 && !steps->range) {
            step->start_ns = MAX(step->start_ns, event_start(index, run_end(met) - 1));
        }
        step->index = i;
        step->start_ns = MAX(step->start_ns, floor_ns);
        step->end_ns = floor_ns = MAX(step->end_ns, step->start_ns);
    }
}

/* The calls of MPI that the steps' thread makes, united. */
static GArray *own_mpi_calls(const NsysIndex *index, const Steps *steps)
{
    g_autoptr(GArray) all = communication_in_mpi(index);
    GArray *own = spans_create();
    for (guint i = 0; i < all->len; i++) {
        if (index_lane(index, spans_at(all, i)->label)->group == steps->group) {
            spans_add(own, *spans_at(all, i));
        }
    }
    spans_unite(own);
    return own;
}

static void measure(const NsysIndex *index, size_t gpu, Steps *steps)
{
    Run busy = index_gpu(index, gpu)->busy;
    g_auto(Cover) exposed = {0};
    cover_init(&exposed, communication_exposed(index, gpu, REPORT_WHOLE));
    g_autoptr(GArray) mpi = own_mpi_calls(index, steps);
    const Span *cursor = NULL;
    guint call = 0;
    for (guint i = 0; i < steps->all->len; i++) {
        Step *step = step_at(steps, i);
        ReportWindow span = {step->start_ns, step->end_ns};
        int64_t total_ns = span.end_ns - span.start_ns;
        int64_t busy_ns = run_busy(index, busy, span);
        busy_ns = CLAMP(busy_ns, 0, total_ns);
        int64_t exposed_ns = cover_within(&exposed, span, &cursor);
        exposed_ns = MIN(exposed_ns, busy_ns);
        int64_t idle_ns = total_ns - busy_ns;
        for (; call < mpi->len && spans_at(mpi, call)->start_ns < span.end_ns; call++) {
            const Span *in_mpi = spans_at(mpi, call);
            ReportWindow part = window_clip(span, (ReportWindow){in_mpi->start_ns, in_mpi->end_ns});
            int64_t part_ns = part.end_ns - part.start_ns;
            int64_t hidden_ns = run_busy(index, busy, part);
            idle_ns = MAX(idle_ns - (part_ns - CLAMP(hidden_ns, 0, part_ns)), 0);
            if (in_mpi->end_ns > span.end_ns) {
                break; /* It reaches into the next step. */
            }
        }
        int64_t gpu_ns = busy_ns - exposed_ns;
        step->time = (StepTime){total_ns, gpu_ns, total_ns - gpu_ns - idle_ns, idle_ns};
    }
}

static bool is_less(const void *a, const void *b)
{
    return *(const int64_t *)a < *(const int64_t *)b;
}

/* How long the steps from one on take. */
typedef struct {
    int64_t low_ns; /* The quartiles. */
    int64_t median_ns;
    int64_t high_ns;
    double slow_ns; /* A step that takes longer is slow. */
} Spread;

static Spread find_spread(const Steps *steps, guint first)
{
    size_t count = steps->all->len - first;
    g_autofree int64_t *values = g_new0(int64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        values[i] = step_at(steps, first + i)->time.total_ns;
    }
    sort_items(values, count, sizeof *values, is_less);
    Spread spread = {values[count / 4], values[(count - 1) / 2], values[count - 1 - (count / 4)],
                     0};
    double deviation_ns = (double)(spread.high_ns - spread.low_ns) / 2;
    spread.slow_ns = (double)spread.median_ns +
                     fmax(SLOW_SHARE * (double)spread.median_ns, SLOW_DEVIATIONS * deviation_ns);
    return spread;
}

static StepTime find_typical(const Steps *steps, Spread spread)
{
    StepTime sum = {0};
    int64_t count = 0;
    for (guint i = steps->warm_up; i < steps->all->len; i++) {
        const StepTime *time = &step_at(steps, i)->time;
        if (time->total_ns >= spread.low_ns && time->total_ns <= spread.high_ns) {
            sum.gpu_ns += time->gpu_ns;
            sum.communication_ns += time->communication_ns;
            sum.idle_ns += time->idle_ns;
            count++;
        }
    }
    count = MAX(count, 1);
    StepTime mean = {0, sum.gpu_ns / count, sum.communication_ns / count, sum.idle_ns / count};
    mean.total_ns = mean.gpu_ns + mean.communication_ns + mean.idle_ns;
    return mean;
}

/* Several long steps at the start are a warm-up only if the GPU idles in them: a job whose work
 * shrinks as it goes has none. */
static guint count_warm_up(const Steps *steps)
{
    Spread later = find_spread(steps, 1);
    double limit_ns = fmax(later.slow_ns, DISTINCT_FACTOR * (double)later.median_ns);
    guint count = 0;
    bool idles = true;
    for (; count < steps->all->len / 2 && (double)step_at(steps, count)->time.total_ns > limit_ns;
         count++) {
        const StepTime *time = &step_at(steps, count)->time;
        idles &= 2 * time->gpu_ns < time->total_ns + later.median_ns;
    }
    return idles || count == 1 ? count : 0;
}

/* If the steps that are longer than `limit_ns` stand out, and come at one distance, gives that. */
static guint find_rhythm(const Steps *steps, double limit_ns)
{
    g_autofree guint *distances = g_new0(guint, steps->all->len + 1);
    double sums_ns[2] = {0};
    guint counts[2] = {0};
    guint last = 0;
    guint commonest = 0;
    for (guint i = steps->warm_up; i < steps->all->len; i++) {
        double total_ns = (double)step_at(steps, i)->time.total_ns;
        bool is_long = total_ns > limit_ns;
        if (is_long && counts[true] > 0 && ++distances[i - last] > distances[commonest]) {
            commonest = i - last;
        }
        last = is_long ? i : last;
        sums_ns[is_long] += total_ns;
        counts[is_long]++;
    }
    bool regular = counts[true] >= RHYTHM_STEPS_MIN && commonest > 1 &&
                   distances[commonest] >= RHYTHM_SHARE * (counts[true] - 1);
    return regular &&
                   sums_ns[true] * counts[false] >= DISTINCT_FACTOR * sums_ns[false] * counts[true]
               ? commonest
               : 0;
}

static void judge(Steps *steps)
{
    steps->warm_up = count_warm_up(steps);
    Spread spread = find_spread(steps, steps->warm_up);
    steps->typical = find_typical(steps, spread);
    double sum_ns = 0;
    for (guint i = steps->warm_up; i < steps->all->len; i++) {
        sum_ns += (double)step_at(steps, i)->time.total_ns;
    }
    /* When every other step is slow, no step is far from the median. */
    double limit_ns = ABOVE_MEAN * sum_ns / (steps->all->len - steps->warm_up);
    steps->slow_every = find_rhythm(steps, limit_ns);
    if (steps->slow_every == 0) {
        limit_ns = spread.slow_ns;
        steps->slow_every = find_rhythm(steps, limit_ns);
    }
    for (guint i = 0; i < steps->all->len; i++) {
        Step *step = step_at(steps, i);
        step->warm_up = i < steps->warm_up;
        step->slow = !step->warm_up && (double)step->time.total_ns > limit_ns;
    }
}

Steps steps_find(Pool *pool, const NsysIndex *index, const RangeFamilies *families)
{
    Steps steps = {.all = pool_list(pool, sizeof(Step)), .family = NO_ID, .group = NO_ID};
    size_t gpu = 0;
    steps_from_ranges(index, families, &steps, &gpu);
    if (steps.all->len == 0) {
        steps_from_launches(index, &steps, &gpu);
    }
    if (steps.all->len < STEPS_MIN) {
        g_array_set_size(steps.all, 0);
        return steps;
    }
    tidy(index, &steps);
    measure(index, gpu, &steps);
    judge(&steps);
    return steps;
}

bool step_is_within(const Step *step, ReportWindow window)
{
    return step->start_ns >= window.start_ns && step->end_ns <= window.end_ns;
}

const char *step_title(Pool *pool, const Steps *steps, const Step *step)
{
    bool tells = step->name && !g_str_has_prefix(step->name, steps->range);
    return tells ? pool_printf(pool, "\"%.200s\"", step->name)
                 : pool_printf(pool, "step %" G_GINT64_FORMAT, step->index);
}
