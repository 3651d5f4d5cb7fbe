/* Time that nsys itself took from the program's threads. */
#include "report/analysis/findings/finding_rules.h"

#define OVERHEAD_SHARE 0.1
/* Any capture has a few milliseconds of it. */
#define OVERHEAD_MIN_NS (10 * NS_PER_MS)

typedef struct {
    Tally tally;
    uint32_t longest;
} Overhead;

/* It costs nothing while the GPU works, and in a program's start-up it distorts no result. */
static Overhead measure_lane(const Evidence *evidence, const Lane *lane)
{
    Overhead overhead = {0};
    const Span *cursor = NULL;
    ReportWindow core = evidence_core(evidence);
    Run run = evidence_events(evidence, lane, LANE_PROFILER_OVERHEAD);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        ReportWindow span = window_clip(core, evidence_span(evidence, event));
        int64_t cost_ns = cover_within(&evidence->idle, span, &cursor);
        overhead.longest = cost_ns > overhead.tally.largest_ns ? event : overhead.longest;
        tally_add(&overhead.tally, cost_ns, span, lane);
    }
    return overhead;
}

void find_profiler_overhead(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Overhead worst = {0};
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        if (lane->kind == LANE_PROFILER_OVERHEAD && lane->depth == 0 &&
            !index_group(index, lane->group)->idle) {
            Overhead thread = measure_lane(evidence, lane);
            worst = thread.tally.cost_ns > worst.tally.cost_ns ? thread : worst;
        }
    }
    if (worst.tally.cost_ns < OVERHEAD_MIN_NS ||
        !is_material(evidence, worst.tally.cost_ns, OVERHEAD_SHARE)) {
        return;
    }
    g_autoptr(GArray) spans = spans_create();
    Run run = evidence_events(evidence, worst.tally.lane, LANE_PROFILER_OVERHEAD);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        spans_add(spans, (Span){event_start(index, event), event_end(index, event), 0, 0});
    }
    spans_unite(spans);
    evidence_explain(evidence, spans);
    Claim claim = {
        .id = "profiler_overhead",
        .title = "The profiler's overhead",
        .fix = "Your code does not pay this outside the profiler. To have less of it, run the code "
               "once before you capture it, or trace fewer libraries with --trace.",
        .tally = worst.tally,
    };
    add_finding(evidence, &claim,
                "nsys itself holds a thread up for %s. The longest part is \"%.200s\".",
                describe_cost(evidence, worst.tally.cost_ns).text,
                name_short_text(index, event_name(index, worst.longest)));
}
