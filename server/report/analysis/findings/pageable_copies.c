/* Copies between the GPU and host memory that is not pinned. */
#include "base/limits.h"
#include "report/analysis/findings/finding_rules.h"

/* The driver copies smaller blocks without staging them, so pinning them gains nothing. */
#define STAGED_BYTES_MIN (64 * KIB)
#define PAGEABLE_SHARE_OF_BUSY 0.05

/* A copy that the window cuts counts with the same share of its bytes, which keeps its rate. */
static int64_t bytes_within(const NsysIndex *index, uint32_t copy, ReportWindow part)
{
    int64_t bytes = MIN(event_detail(index, copy)->memory.bytes, TIME_MAX_NS);
    int64_t part_ns = part.end_ns - part.start_ns;
    int64_t whole_ns = event_duration(index, copy);
    return part_ns < whole_ns ? (int64_t)((double)bytes * (double)part_ns / (double)whole_ns)
                              : bytes;
}

void find_pageable_copies(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Claim claim = {
        .id = "pageable_copy",
        .title = "Copies use pageable memory",
        .fix = "Pin the host memory: DataLoader(pin_memory=True) with .to(device, "
               "non_blocking=True), cupyx.empty_pinned, numba.cuda.pinned_array or cudaHostAlloc. "
               "Or keep the data on the GPU.",
    };
    int64_t bytes = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = evidence_events(evidence, lane, LANE_GPU);
        for (uint32_t work = run.first; work < run_end(run); work++) {
            if (is_pageable_copy(index, work) &&
                event_detail(index, work)->memory.bytes >= STAGED_BYTES_MIN) {
                ReportWindow span = evidence_span(evidence, work);
                tally_add(&claim.tally, span.end_ns - span.start_ns, span, lane);
                bytes = sum_capped(bytes, bytes_within(index, work, span));
            }
        }
    }
    int64_t cost_ns = claim.tally.cost_ns;
    if (cost_ns >= MATERIAL_NS &&
        (double)cost_ns >= PAGEABLE_SHARE_OF_BUSY * (double)evidence->busy_ns) {
        add_finding(
            evidence, &claim,
            "Copying %s from or to pageable host memory takes %s, %s of the GPU's busy time, at "
            "%.3g GB/s. Such copies are slower than pinned ones, and block the CPU.",
            format_bytes(bytes).text, format_ns(cost_ns).text,
            format_share((double)MIN(cost_ns, evidence->busy_ns), (double)evidence->busy_ns).text,
            (double)bytes / (double)cost_ns);
    }
}
