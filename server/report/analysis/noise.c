#include "report/analysis/noise.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "report/shape.h"

const char *const trend_words[] = {[TREND_SAME] = "same",
                                   [TREND_FASTER] = "faster",
                                   [TREND_SLOWER] = "slower",
                                   [TREND_APPEARED] = "appeared",
                                   [TREND_GONE] = "gone"};

#define DEVIATIONS 3
#define NOISE_NS_MAX 1e18
/* Calls of one name often do unequal work, so their spread overstates the noise. */
#define SPREAD_SHARE_MAX 0.25
/* One call has no others to even it out. */
#define SINGLE_CALL_SHARE 0.10

static const struct {
    double share; /* Of the smaller total. */
    int64_t floor_ns;
} allowances[] = {
    [TIMING_CPU] = {0.10, 100 * NS_PER_US},
    [TIMING_SAMPLED] = {0.10, 2 * NS_PER_MS},
    [TIMING_GPU] = {0.05, 5 * NS_PER_US},
    [TIMING_REPLAYED] = {0.02, NS_PER_US / 2},
};

int64_t noise_ns(Timing timing, Cost base, Cost new)
{
    double share = allowances[timing].share;
    if (timing == TIMING_GPU && (base.count == 1 || new.count == 1)) {
        share = SINGLE_CALL_SHARE;
    }
    double larger_ns = (double)MAX(base.total_ns, new.total_ns);
    double spread_ns = fmin(DEVIATIONS * sqrt(base.variance + new.variance),
                            timing == TIMING_SAMPLED ? larger_ns : SPREAD_SHARE_MAX * larger_ns);
    double share_ns = share * (double)MIN(base.total_ns, new.total_ns);
    return MAX(allowances[timing].floor_ns, llround(fmax(share_ns, spread_ns)));
}

static Trend find_trend(Timing timing, Cost base, Cost new, int64_t allowed_ns)
{
    int64_t delta_ns = new.total_ns - base.total_ns;
    bool is_noise = llabs(delta_ns) <= allowed_ns;
    /* A line with no samples may still have run. */
    if ((base.count == 0 || new.count == 0) && !(timing == TIMING_SAMPLED && is_noise)) {
        return base.count == 0 ? TREND_APPEARED : TREND_GONE;
    }
    if (is_noise) {
        return TREND_SAME;
    }
    return delta_ns < 0 ? TREND_FASTER : TREND_SLOWER;
}

Difference noise_judge(Timing timing, Cost base, Cost new, double least_share)
{
    double least_ns = fmin(least_share * (double)MIN(base.total_ns, new.total_ns), NOISE_NS_MAX);
    int64_t allowed_ns = MAX(noise_ns(timing, base, new), llround(least_ns));
    bool has_ratio = base.total_ns > 0 && new.total_ns > 0;
    return (Difference){
        .base_ns = base.count > 0 ? base.total_ns : NO_NUMBER,
        .new_ns = new.count > 0 ? new.total_ns : NO_NUMBER,
        .delta_ns = new.total_ns - base.total_ns,
        .noise_ns = allowed_ns,
        .speedup = has_ratio ? (double)base.total_ns / (double)new.total_ns : NAN,
        .change = find_trend(timing, base, new, allowed_ns),
    };
}
