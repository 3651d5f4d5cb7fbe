/* Communication between GPUs that no computation overlaps. */
#include "report/analysis/findings/finding_rules.h"

#define COMMUNICATION_SHARE 0.05
#define SHARED_STREAM_FIX                                                                          \
    "Work on one stream runs in order. Give communication a stream of its own (in PyTorch: "       \
    "async_op=True, and wait() only where the result is needed), and queue work that does not "    \
    "need it meanwhile. "                                                                          \
    "A collective also waits for its slowest rank, so check that the GPUs have equal work."

void find_exposed_communication(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Claim claim = {
        .id = "exposed_communication",
        .title = "Communication is not overlapped",
        .fix = "Start transfers early on their own stream and compute meanwhile (in PyTorch: "
               "async_op=True, DDP's buckets, FSDP's prefetching), or send less. A collective also "
               "waits for its slowest rank, so check that the GPUs have equal work.",
    };
    /* The others' waits for a straggler are blamed already. Its own GPU only transfers. */
    bool wants_least = evidence_has_straggler(evidence);
    size_t chosen = 0;
    for (size_t gpu = 0; gpu < index_count(index, SECTION_GPUS); gpu++) {
        g_autoptr(GArray) exposed = communication_exposed(index, gpu, evidence->window);
        Tally tally = {0};
        tally_add_spans(&tally, index, exposed);
        bool is_further =
            wants_least ? tally.cost_ns < claim.tally.cost_ns : tally.cost_ns > claim.tally.cost_ns;
        if (tally.cost_ns > 0 && (claim.tally.cost_ns == 0 || is_further)) {
            claim.tally = tally;
            chosen = gpu;
        }
    }
    if (!is_material(evidence, claim.tally.cost_ns, COMMUNICATION_SHARE)) {
        return;
    }
    uint32_t shared = communication_shared_stream(index, chosen, evidence->window);
    const char *why = "";
    if (shared != NO_ID) {
        const Group *stream = index_group(index, index_lane(index, shared)->group);
        why = pool_printf(evidence->pool,
                          " Its communication shares a stream with its computation (%s), so the "
                          "two cannot overlap.",
                          index_text(index, stream->label));
        claim.fix = SHARED_STREAM_FIX;
    }
    add_finding(
        evidence, &claim,
        "GPU %" G_GINT64_FORMAT " communicates with other GPUs for %s while it computes nothing.%s",
        index_gpu(index, chosen)->device, describe_cost(evidence, claim.tally.cost_ns).text, why);
}
