#include "report/analysis/noise.h"

#include <math.h>

#include "base/clock.h"
#include "base/json.h"

#define DEVIATIONS 3
/* Calls of one name often do unequal work, so their spread overstates the noise. */
#define SPREAD_SHARE_MAX 0.25
/* One call has no others to even it out. */
#define SINGLE_CALL_SHARE 0.10

static const struct {
    double share; /* Of the smaller total. */
    int64_t floor_ns;
} allowances[] = {
    [TIMING_WALL] = {0.10, 2 * NS_PER_MS},     [TIMING_CPU] = {0.10, 100 * NS_PER_US},
    [TIMING_SAMPLED] = {0.10, 2 * NS_PER_MS},  [TIMING_GPU] = {0.05, 5 * NS_PER_US},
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

static const char *name_change(Timing timing, Cost base, Cost new, int64_t allowed_ns)
{
    int64_t delta_ns = new.total_ns - base.total_ns;
    bool is_noise = llabs(delta_ns) <= allowed_ns;
    /* A line with no samples may still have run. */
    if ((base.count == 0 || new.count == 0) && !(timing == TIMING_SAMPLED && is_noise)) {
        return base.count == 0 ? "appeared" : "gone";
    }
    if (is_noise) {
        return "same";
    }
    return delta_ns < 0 ? "faster" : "slower";
}

static json_t *total_or_null(Cost cost)
{
    return cost.count > 0 ? json_integer(cost.total_ns) : json_null();
}

json_t *noise_judge(Timing timing, Cost base, Cost new)
{
    int64_t allowed_ns = noise_ns(timing, base, new);
    bool has_ratio = base.total_ns > 0 && new.total_ns > 0;
    return json_pack("{s:o, s:o, s:I, s:I, s:o, s:s}", "base_ns", total_or_null(base), "new_ns",
                     total_or_null(new), "delta_ns", (json_int_t)(new.total_ns - base.total_ns),
                     "noise_ns", (json_int_t)allowed_ns, "speedup",
                     json_finite(has_ratio ? (double)base.total_ns / (double)new.total_ns : NAN),
                     "change", name_change(timing, base, new, allowed_ns));
}
