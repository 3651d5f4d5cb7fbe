/* Communication between GPUs that no computation overlaps. */
#include "report/analysis/findings/finding_rules.h"

#define COMMUNICATION_SHARE 0.05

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
    int64_t device = 0;
    for (size_t gpu = 0; gpu < index_count(index, SECTION_GPUS); gpu++) {
        g_autoptr(GArray) exposed = communication_exposed(index, gpu, evidence->window);
        Tally tally = {0};
        tally_add_spans(&tally, index, exposed);
        if (tally.cost_ns > claim.tally.cost_ns) {
            claim.tally = tally;
            device = index_gpu(index, gpu)->device;
        }
    }
    if (is_material(evidence, claim.tally.cost_ns, COMMUNICATION_SHARE)) {
        add_finding(evidence, &claim,
                    "GPU %" G_GINT64_FORMAT
                    " communicates with other GPUs for %s while it computes nothing.",
                    device, describe_cost(evidence, claim.tally.cost_ns).text);
    }
}
