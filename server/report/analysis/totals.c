#include "report/analysis/totals.h"

#include <math.h>

#include "base/clock.h"

/* A cell's start or end is noted up to so much late. */
#define CLOCK_SLACK_NS NS_PER_MS
/* One-time costs are estimates, from samples and from the calls that were traced. */
#define ONE_TIME_DOUBT 0.2
/* No bound of a time is taken to be less than this share of it. */
#define BOUND_SHARE_MIN 0.01
/* The wait for a core is counted over a whole capture, so this much of it may belong to the
 * kernel's own work before and after the cell. */
#define QUEUED_OUTSIDE_NS (10 * NS_PER_MS)
/* The same calls take up to so many times as long on one disk at another moment. */
#define DISK_DRIFT_FACTOR 3
/* Probes of one core at one speed are within this factor of each other. */
#define PROBE_NOISE_FACTOR 1.25
/* A core's speed matters to a run that computes for this share of its time. */
#define RUNNING_SHARE_MIN 0.1
/* A change of the core's speed is itself most of the noise. This share of the margin is left. */
#define PROBED_MARGIN_SHARE 0.5

/* The range always holds the ratio that was measured, so a verdict never points against it. */
static void set_range(Total *total, double low, double high)
{
    Difference *difference = &total->difference;
    double speedup = (double)difference->base_ns / (double)difference->new_ns;
    total->speedup_low = fmin(low, speedup);
    total->speedup_high = fmax(high, speedup);
    difference->speedup = speedup;
    difference->delta_ns = difference->new_ns - difference->base_ns;
    difference->change = total->speedup_high < 1 ? TREND_SLOWER : TREND_SAME;
    if (total->speedup_low > 1) {
        difference->change = TREND_FASTER;
    }
    double share =
        speedup > 1 ? 1 - (total->speedup_low / speedup) : (total->speedup_high / speedup) - 1;
    difference->noise_ns = llround(fmin(share * (double)difference->base_ns, TIME_MAX_NS));
}

/* What a time would have been on a quiet machine, but for its margin. */
typedef struct {
    double least_ns;
    double most_ns;
} Bounds;

static Bounds bounds_of(int64_t time_ns, const Measurement *measurement, WallKind kind,
                        bool without_doubtful)
{
    double lost = measurement->queued_share + (without_doubtful ? measurement->doubt_share : 0);
    double own_ns = (double)time_ns * fmax(1 - lost, BOUND_SHARE_MIN);
    double slack_ns =
        kind == WALL_STEP ? 0 : (double)CLOCK_SLACK_NS / sqrt((double)measurement->runs);
    if (kind == WALL_STEADY) {
        slack_ns += ONE_TIME_DOUBT * (double)measurement->one_time_ns;
    }
    double outside_ns =
        fmin((double)time_ns - own_ns, (double)QUEUED_OUTSIDE_NS / (double)measurement->runs);
    return (Bounds){fmax(own_ns - slack_ns, BOUND_SHARE_MIN * own_ns),
                    own_ns + slack_ns + (kind == WALL_STEP ? 0 : outside_ns)};
}

/* How many times as long the new run's calls on files took as the like calls of the baseline. NAN
 * if they were not alike, or if the change is too large to be the disk's own. */
static double disk_drift(WallTimes times, const Measurement *base, const Measurement *new)
{
    double before_ns = (double)times.base_ns * (1 - base->queued_share) * base->io.file_share;
    double after_ns = (double)times.new_ns * (1 - new->queued_share) * new->io.file_share;
    double drift = after_ns / (before_ns * io_use_growth(&base->io, &new->io));
    return times.kind == WALL_RUN && fabs(log(drift)) <= log(DISK_DRIFT_FACTOR) ? drift : NAN;
}

/* How many times as long the new run's probe took as the baseline's; NAN if that tells nothing. */
static double core_drift(const Measurement *base, const Measurement *new)
{
    if (base->probe_ns <= 0 || new->probe_ns <= 0 || new->running_share < RUNNING_SHARE_MIN) {
        return NAN;
    }
    double drift = (double)new->probe_ns / (double)base->probe_ns;
    return fabs(log(drift)) > log(PROBE_NOISE_FACTOR) ? drift : NAN;
}

Total total_of_wall(const char *id, const char *label, WallTimes times, const Measurement *base,
                    const Measurement *new)
{
    Total total = {.id = id,
                   .label = label,
                   .difference = {.base_ns = times.base_ns, .new_ns = times.new_ns},
                   .disk_drift = disk_drift(times, base, new),
                   .core_drift = core_drift(base, new)};
    double factor = exp(hypot(base->margin, new->margin));
    if (!isnan(total.disk_drift)) {
        double share = new->io.file_share;
        times.new_ns = llround(
            fmin((double)times.new_ns * (1 - share + share / total.disk_drift), TIME_MAX_NS));
        factor = exp(hypot(base->paced_margin, new->paced_margin));
    }
    double low = INFINITY;
    double high = 0;
    /* Whether other threads hold this one up is unknown, but the same in both captures. */
    for (int without_doubtful = 0; without_doubtful <= 1; without_doubtful++) {
        Bounds before = bounds_of(times.base_ns, base, times.kind, without_doubtful);
        Bounds after = bounds_of(times.new_ns, new, times.kind, without_doubtful);
        low = fmin(low, before.least_ns / after.most_ns);
        high = fmax(high, before.most_ns / after.least_ns);
    }
    /* The code may have felt all of the core's change, or none: the probe only widens the range. */
    double felt = 1;
    if (!isnan(total.core_drift)) {
        felt = 1 / (1 - new->running_share + new->running_share / total.core_drift);
    }
    double rest = pow(factor, PROBED_MARGIN_SHARE);
    set_range(&total, low * fmin(1 / factor, felt / rest), high * fmax(factor, felt * rest));
    return total;
}

/* The base time over itself plus `delta_ns`. */
static double speedup_by(const Total *total, int64_t delta_ns)
{
    double base_ns = (double)total->difference.base_ns;
    return base_ns / fmax(base_ns + (double)delta_ns, BOUND_SHARE_MIN * base_ns);
}

Total total_of_gpu(const char *id, const char *label, Timing timing, Cost base, Cost new)
{
    Total total = {.id = id,
                   .label = label,
                   .difference = noise_judge(timing, base, new, 0),
                   .disk_drift = NAN,
                   .core_drift = NAN};
    const Difference *difference = &total.difference;
    total.speedup_low = speedup_by(&total, difference->delta_ns + difference->noise_ns);
    total.speedup_high =
        fmax(speedup_by(&total, difference->delta_ns - difference->noise_ns), difference->speedup);
    total.speedup_low = fmin(total.speedup_low, difference->speedup);
    return total;
}

void total_follow_gpu(Total *wall, const Total *gpu)
{
    const Difference *moved = &gpu->difference;
    set_range(wall, speedup_by(wall, moved->delta_ns + moved->noise_ns),
              speedup_by(wall, moved->delta_ns - moved->noise_ns));
}
