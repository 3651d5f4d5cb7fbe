/* Memory that is freed and allocated over and over, while the GPU waits. */
#include "report/analysis/findings/finding_rules.h"

#define ALLOCATION_SHARE 0.05
#define ALLOCATION_ROUNDS_MIN 5
#define ALLOCATE_PATTERN "^cuda(Malloc|HostAlloc)(?!.*Async)|^cuMem(Host)?Alloc(?!.*Async)"
#define FREE_PATTERN "^(cudaFree|cuMemFree)(?!.*Async)"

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
    Run calls = evidence_events(evidence, lane, LANE_CUDA_API);
    for (uint32_t call = calls.first; call < run_end(calls); call++) {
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
    if (!names_any(evidence->index, frees)) {
        return;
    }
    Claim claim = {
        .id = "allocation_loop",
        .title = "Allocation in a loop",
        .fix = "Allocate once before the loop and reuse the buffers, or use a memory pool "
               "(cudaMallocAsync, or that of PyTorch, CuPy or RMM). Do not call empty_cache() or "
               "free_all_blocks() in the loop.",
        .tally =
            tally_worst_thread(evidence, tally_allocations, (const bool *[]){allocates, frees}),
    };
    if (is_material(evidence, claim.tally.cost_ns, ALLOCATION_SHARE)) {
        add_finding(evidence, &claim,
                    "Memory is freed and allocated over and over, in %s calls, which keep the GPU "
                    "idle for %s.",
                    format_count(claim.tally.count).text,
                    describe_cost(evidence, claim.tally.cost_ns).text);
    }
}
