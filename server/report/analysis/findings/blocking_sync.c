/* Waits for the GPU that leave it with nothing queued. Waiting on a busy GPU is not waste, so a
 * call costs only the time for which it leaves the GPU idle. */
#include "report/analysis/findings/finding_rules.h"

#define SYNC_SHARE 0.1
#define SYNCS_MIN 3
#define SYNC_PATTERN "Synchronize|^cudaMemcpy(2D|3D)?(_|$)|^cuMemcpyDtoH(_|$)"

/* A copy into pageable memory blocks, even if its name says Async. */
static bool reads_back(const NsysIndex *index, uint32_t call)
{
    uint32_t work = event_launched(index, call, 0);
    return is_pageable_copy(index, work) && event_detail(index, work)->memory.to == MEMORY_PAGEABLE;
}

/* A wait drains the GPU's queue. Had the thread gone on instead, its next work could have been
 * ready earlier by as long as it waited: that much of the gap that follows is the wait's cost. */
static Tally tally_syncs(const Evidence *evidence, const Lane *lane, const bool *const *names)
{
    const NsysIndex *index = evidence->index;
    Tally tally = {0};
    const Span *gap = NULL;
    int64_t counted_until_ns = -TIME_MAX_NS;
    int64_t last_work_ns = evidence->work.end_ns;
    Run calls = evidence_events(evidence, lane, LANE_CUDA_API);
    for (uint32_t call = calls.first; call < run_end(calls); call++) {
        ReportWindow wait = event_window(index, call);
        if (wait.end_ns >= last_work_ns ||
            !(names[0][event_name(index, call)] || reads_back(index, call))) {
            continue;
        }
        gap = cover_next(&evidence->idle, wait.end_ns, gap);
        if (!gap) {
            break;
        }
        int64_t from_ns = MAX(gap->start_ns, counted_until_ns);
        int64_t cost_ns = MIN(gap->end_ns - from_ns, wait.end_ns - wait.start_ns);
        if (gap->start_ns <= wait.end_ns && cost_ns > 0) {
            tally_add(&tally, cost_ns, (ReportWindow){wait.start_ns, gap->end_ns}, lane);
            counted_until_ns = from_ns + cost_ns;
        }
    }
    return tally;
}

void find_blocking_sync(Evidence *evidence)
{
    g_autofree bool *syncs = names_matching(evidence->index, KIND_CUDA_API, SYNC_PATTERN);
    Claim claim = {
        .id = "blocking_sync",
        .title = "Synchronisation stalls the GPU",
        .fix = "Wait less often: keep results on the GPU, and move .item(), .cpu(), .get(), "
               "synchronize() and any print or if of a GPU value out of the loop, or do them every "
               "N steps.",
        .tally = tally_worst_thread(evidence, tally_syncs, (const bool *[]){syncs}),
    };
    const Tally *tally = &claim.tally;
    if (tally->count >= SYNCS_MIN && is_material(evidence, tally->cost_ns, SYNC_SHARE)) {
        const NsysIndex *index = evidence->index;
        uint32_t worst = run_seek(index, tally->lane->run, tally->place.start_ns, 0);
        add_finding(evidence, &claim,
                    "The CPU stops %s times to wait for the GPU, as in %s, and the GPU then has no "
                    "work queued. That leaves it idle for %s.",
                    format_count(tally->count).text,
                    name_short_text(index, event_name(index, worst)),
                    describe_cost(evidence, tally->cost_ns).text);
    }
}
