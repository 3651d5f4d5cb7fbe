#include "report/analysis/ncu/bound.h"

#include <math.h>

#include "report/format.h"

/* These two are where ncu's own advice changes. */
#define BUSY_PERCENT 60
#define BALANCE_PERCENT 10

const char *const bound_words[] = {"unknown", "memory", "compute", "both", "latency"};

Bound launch_bound(const GpuLaunch *launch)
{
    double compute = launch->compute_percent;
    double memory = launch->memory_percent;
    double most = fmax(compute, memory);
    if ((!isfinite(compute) || !isfinite(memory)) && !(most >= SATURATED_PERCENT)) {
        return BOUND_UNKNOWN;
    }
    if (most < BUSY_PERCENT) {
        return BOUND_LATENCY;
    }
    bool one_saturated = most >= SATURATED_PERCENT && fmin(compute, memory) < SATURATED_PERCENT;
    if (fabs(compute - memory) < BALANCE_PERCENT && !one_saturated) {
        return BOUND_BOTH;
    }
    return isnan(compute) || memory > compute ? BOUND_MEMORY : BOUND_COMPUTE;
}

static const char *memory_title(const char *unit)
{
    if (g_strcmp0(unit, "L1") == 0) {
        return "the L1 cache and shared memory";
    }
    if (g_strcmp0(unit, "L2") == 0) {
        return "the L2 cache";
    }
    return unit ? "DRAM" : "the busiest memory";
}

const char *launch_describe_bound(Pool *pool, const GpuLaunch *launch)
{
    Formatted compute = format_percent(launch->compute_percent);
    Formatted memory = format_percent(launch->memory_percent);
    const char *unit = memory_title(launch->memory_unit);
    const char *degree =
        fmax(launch->compute_percent, launch->memory_percent) >= SATURATED_PERCENT ? "" : "mostly ";
    switch (launch_bound(launch)) {
    case BOUND_MEMORY:
        return pool_printf(
            pool, "It is %smemory-bound, at %s of the peak throughput of %s (compute: %s).", degree,
            memory.text, unit, compute.text);
    case BOUND_COMPUTE:
        return pool_printf(
            pool, "It is %scompute-bound, at %s of the peak compute throughput (memory: %s).",
            degree, compute.text, memory.text);
    case BOUND_BOTH:
        return pool_printf(
            pool, "It is about equally busy with compute, at %s of its peak, and with %s, at %s.",
            compute.text, unit, memory.text);
    case BOUND_LATENCY:
        return pool_printf(
            pool, "It is latency-bound: compute is at only %s of its peak, and memory at %s.%s",
            compute.text, memory.text,
            launch->waves < 1
                ? pool_printf(pool,
                              " Its grid has only %s of the blocks that the GPU can hold at once.",
                              format_share(launch->waves, 1).text)
                : "");
    default:
        return "What bounds it is unknown, as the report lacks the throughputs of ncu's section "
               "SpeedOfLight.";
    }
}

bool bound_overrules(const GpuLaunch *launch, const char *rule)
{
    if (!(fmax(launch->compute_percent, launch->memory_percent) >= SATURATED_PERCENT)) {
        return false;
    }
    /* More warps only hide latency, and cheaper arithmetic only waits longer for memory. */
    return g_regex_match_simple("Occupancy|IssueSlot", rule, G_REGEX_RAW, 0) ||
           (launch->compute_percent < BUSY_PERCENT &&
            g_regex_match_simple("Roofline|FPInstructions|PipeUtilization", rule, G_REGEX_RAW, 0));
}
