/* Kernels that end sooner than the CPU can launch the next. */
#include "report/analysis/findings/finding_rules.h"

/* A launch costs the CPU 5 to 20 µs, and more from Python. A longer gap has some other cause. */
#define TINY_KERNEL_NS (20 * NS_PER_US)
#define LAUNCH_GAP_NS (200 * NS_PER_US)
#define TINY_KERNELS_MIN 100
#define TINY_SHARE 0.1

/* Adds the short gaps that end in the tiny kernels of a lane. `burst` is the longest stretch of
 * them, which shows the pattern better than any one gap. */
static void tally_launch_gaps(const Evidence *evidence, const Lane *lane, Tally *gaps,
                              Tally *bursts)
{
    const NsysIndex *index = evidence->index;
    const Span *gap = NULL;
    ReportWindow burst = {-TIME_MAX_NS, -TIME_MAX_NS};
    Run run = evidence_events(evidence, lane, LANE_GPU);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        ReportWindow kernel = event_window(index, event);
        if (kernel.end_ns - kernel.start_ns >= TINY_KERNEL_NS ||
            event_kind(index, event) != KIND_KERNEL) {
            continue;
        }
        gap = cover_next(&evidence->idle, kernel.start_ns - 1, gap);
        if (gap && gap->end_ns == kernel.start_ns && gap->end_ns - gap->start_ns <= LAUNCH_GAP_NS) {
            tally_add(gaps, gap->end_ns - gap->start_ns, kernel, lane);
            bool continues = gap->start_ns - burst.end_ns <= LAUNCH_GAP_NS;
            burst = (ReportWindow){continues ? burst.start_ns : gap->start_ns, kernel.end_ns};
            tally_add(bursts, burst.end_ns - burst.start_ns, burst, lane);
        }
    }
}

void find_tiny_kernels(Evidence *evidence)
{
    Tally gaps = {0};
    Tally bursts = {0};
    for (size_t i = 0; i < evidence->index->overview.shown_lanes; i++) {
        tally_launch_gaps(evidence, index_lane(evidence->index, i), &gaps, &bursts);
    }
    /* Kernels that start at the same instant count one gap twice. */
    bursts.cost_ns = MIN(gaps.cost_ns, evidence->idle.total_ns);
    if (gaps.count < TINY_KERNELS_MIN || !is_material(evidence, bursts.cost_ns, TINY_SHARE)) {
        return;
    }
    evidence->launch_bound_ns = bursts.cost_ns;
    Claim claim = {
        .id = "tiny_kernels",
        .title = "Many tiny kernels",
        .fix = "Launch fewer, larger kernels: work on whole arrays or bigger batches instead of "
               "looping, fuse operations (torch.compile, cupy.fuse, jax.jit), or replay them as a "
               "CUDA graph.",
        .tally = bursts,
    };
    add_finding(evidence, &claim,
                "%s kernels run for under %d µs each, and the GPU finishes them faster than the "
                "CPU launches them: it waits for these launches for %s.",
                format_count(gaps.count).text, (int)(TINY_KERNEL_NS / NS_PER_US),
                describe_cost(evidence, bursts.cost_ns).text);
}
