/* Findings about the CUDA calls that block. Waiting on a busy GPU is not waste, so a call costs
 * only the time for which it leaves the GPU idle. */
#include "base/limits.h"
#include "report/analysis/findings/findings.h"
#include "report/index/runs.h"

#define SYNC_SHARE 0.1
#define ALLOCATION_SHARE 0.05
#define SYNCS_MIN 3
#define ALLOCATION_ROUNDS_MIN 5
/* The driver copies smaller blocks without staging them, so pinning them gains nothing. */
#define STAGED_BYTES_MIN (64 * KIB)
#define PAGEABLE_SHARE_OF_BUSY 0.05

#define SYNC_PATTERN "Synchronize|^cudaMemcpy(2D|3D)?(_|$)|^cuMemcpyDtoH(_|$)"
#define ALLOCATE_PATTERN "^cuda(Malloc|HostAlloc)(?!.*Async)|^cuMem(Host)?Alloc(?!.*Async)"
#define FREE_PATTERN "^(cudaFree|cuMemFree)(?!.*Async)"

static bool is_pageable_copy(const NsysIndex *index, uint32_t work)
{
    if (work == NO_ID || event_kind(index, work) != KIND_COPY) {
        return false;
    }
    const Detail *copy = event_detail(index, work);
    return copy->memory.from == MEMORY_PAGEABLE || copy->memory.to == MEMORY_PAGEABLE;
}

/* A copy into pageable memory blocks, even if its name says Async. */
static bool reads_back(const NsysIndex *index, uint32_t call)
{
    uint32_t work = event_launched(index, call, 0);
    return is_pageable_copy(index, work) && event_detail(index, work)->memory.to == MEMORY_PAGEABLE;
}

/* Runs a rule on each thread's outermost calls, and gives the costliest result: threads wait side
 * by side, so their costs do not add up. */
static Tally worst_thread(const Evidence *evidence,
                          Tally (*rule)(const Evidence *, const Lane *, const bool *const *),
                          const bool *const *names)
{
    Tally worst = {0};
    for (size_t i = 0; i < evidence->index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(evidence->index, i);
        if (lane->kind == LANE_CUDA_API && lane->depth == 0) {
            Tally tally = rule(evidence, lane, names);
            worst = tally.cost_ns > worst.cost_ns ? tally : worst;
        }
    }
    return worst;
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
    for (uint32_t call = lane->run.first; call < run_end(lane->run); call++) {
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
    Finding finding = {
        .id = "blocking_sync",
        .title = "Synchronisation stalls the GPU",
        .fix = "Wait less often: keep results on the GPU, and move .item(), .cpu(), .get(), "
               "synchronize() and any print or if of a GPU value out of the loop, or do them every "
               "N steps.",
        .tally = worst_thread(evidence, tally_syncs, (const bool *[]){syncs}),
    };
    const Tally *tally = &finding.tally;
    if (tally->count >= SYNCS_MIN && is_material(evidence, tally->cost_ns, SYNC_SHARE)) {
        const NsysIndex *index = evidence->index;
        uint32_t worst = run_seek(index, tally->lane->run, tally->place.start_ns, 0);
        add_finding(evidence, &finding,
                    "The CPU stops %s times to wait for the GPU, as in %s, and the GPU then has no "
                    "work queued. That leaves it idle for %s.",
                    format_count(tally->count).text,
                    name_short_text(index, event_name(index, worst)),
                    describe_cost(evidence, tally->cost_ns).text);
    }
}

/* Counts from the first free on: what is allocated before it is set-up. */
static Tally tally_allocations(const Evidence *evidence, const Lane *lane, const bool *const *names)
{
    enum {
        ALLOCATES,
        FREES
    };
    Tally tally = {0};
    Tally looped = {0};
    const Span *cursor = NULL;
    int64_t rounds = 0;
    bool freed = false;
    for (uint32_t call = lane->run.first; call < run_end(lane->run); call++) {
        uint32_t name = event_name(evidence->index, call);
        if (!names[FREES][name] && !(names[ALLOCATES][name] && tally.count > 0)) {
            continue;
        }
        ReportWindow span = event_window(evidence->index, call);
        tally_add(&tally, cover_within(&evidence->idle, span, &cursor), span, lane);
        if (freed && names[ALLOCATES][name]) {
            rounds++;
            looped = tally; /* What is freed after the last allocation is clean-up. */
        }
        freed = names[FREES][name];
    }
    return rounds >= ALLOCATION_ROUNDS_MIN ? looped : (Tally){0};
}

void find_allocation_loop(Evidence *evidence)
{
    g_autofree bool *allocates = names_matching(evidence->index, KIND_CUDA_API, ALLOCATE_PATTERN);
    g_autofree bool *frees = names_matching(evidence->index, KIND_CUDA_API, FREE_PATTERN);
    Finding finding = {
        .id = "allocation_loop",
        .title = "Allocation in a loop",
        .fix = "Allocate once before the loop and reuse the buffers, or use a memory pool "
               "(cudaMallocAsync, or that of PyTorch, CuPy or RMM). Do not call empty_cache() or "
               "free_all_blocks() in the loop.",
        .tally = worst_thread(evidence, tally_allocations, (const bool *[]){allocates, frees}),
    };
    if (is_material(evidence, finding.tally.cost_ns, ALLOCATION_SHARE)) {
        add_finding(evidence, &finding,
                    "Memory is freed and allocated over and over, in %s calls, which keep the GPU "
                    "idle for %s.",
                    format_count(finding.tally.count).text,
                    describe_cost(evidence, finding.tally.cost_ns).text);
    }
}

void find_pageable_copies(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Finding finding = {
        .id = "pageable_copy",
        .title = "Copies use pageable memory",
        .fix = "Pin the host memory: DataLoader(pin_memory=True) with .to(device, "
               "non_blocking=True), cupyx.empty_pinned, numba.cuda.pinned_array or cudaHostAlloc. "
               "Or keep the data on the GPU.",
    };
    int64_t bytes = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        for (uint32_t work = lane->run.first; lane->kind == LANE_GPU && work < run_end(lane->run);
             work++) {
            if (is_pageable_copy(index, work) &&
                event_detail(index, work)->memory.bytes >= STAGED_BYTES_MIN) {
                tally_add(&finding.tally, event_duration(index, work), event_window(index, work),
                          lane);
                bytes = sum_capped(bytes, event_detail(index, work)->memory.bytes);
            }
        }
    }
    int64_t cost_ns = finding.tally.cost_ns;
    if (cost_ns >= MATERIAL_NS &&
        (double)cost_ns >= PAGEABLE_SHARE_OF_BUSY * (double)evidence->busy_ns) {
        add_finding(
            evidence, &finding,
            "Copying %s from or to pageable host memory takes %s, %s of the GPU's busy time, at "
            "%.3g GB/s. Such copies are slower than pinned ones, and block the CPU.",
            format_bytes(bytes).text, format_ns(cost_ns).text,
            format_share((double)MIN(cost_ns, evidence->busy_ns), (double)evidence->busy_ns).text,
            (double)bytes / (double)cost_ns);
    }
}
