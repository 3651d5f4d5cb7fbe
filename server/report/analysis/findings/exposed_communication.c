/* Communication between GPUs that no computation overlaps. */
#include "report/analysis/findings/finding_rules.h"

#define COMMUNICATION_SHARE 0.05

/* One GPU's communication that no computation overlaps. `graph` is its busy lane, which those of
 * its streams follow. */
static Tally tally_exposed(const Evidence *evidence, size_t graph, const bool *collectives)
{
    const NsysIndex *index = evidence->index;
    g_autoptr(GArray) transfers = spans_create();
    g_autoptr(GArray) compute = spans_create();
    size_t end = graph + 1;
    while (end < index->overview.shown_lanes && index_lane(index, end)->kind == LANE_GPU) {
        end++;
    }
    /* Computation is gathered in a second pass, as most reports have no communication. */
    for (int pass = 0; pass == 0 || (pass == 1 && transfers->len > 0); pass++) {
        for (uint32_t lane = (uint32_t)graph + 1; lane < end; lane++) {
            Run run = evidence_events(evidence, index_lane(index, lane), LANE_GPU);
            for (uint32_t event = run.first; event < run_end(run); event++) {
                uint32_t name = event_name(index, event);
                EventKind kind = name_kind(index, name);
                bool transfer = collectives[name] ||
                                (kind == KIND_COPY &&
                                 event_detail(index, event)->memory.operation == COPY_PEER_TO_PEER);
                if (pass == 0 ? transfer
                              : !transfer && (kind == KIND_KERNEL || kind == KIND_GRAPH)) {
                    ReportWindow span = evidence_span(evidence, event);
                    spans_add(transfer ? transfers : compute,
                              (Span){span.start_ns, span.end_ns, lane, 0});
                }
            }
        }
    }
    spans_unite(transfers);
    spans_unite(compute);
    g_autoptr(GArray) exposed = spans_subtract(transfers, compute);
    Tally tally = {0};
    for (guint i = 0; i < exposed->len; i++) {
        const Span *span = spans_at(exposed, i);
        tally_add(&tally, span->end_ns - span->start_ns,
                  (ReportWindow){span->start_ns, span->end_ns}, index_lane(index, span->label));
    }
    return tally;
}

void find_exposed_communication(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    g_autofree bool *collectives = names_matching(index, KIND_KERNEL, COLLECTIVE_PATTERN);
    Claim claim = {
        .id = "exposed_communication",
        .title = "Communication is not overlapped",
        .fix = "Start transfers early on their own stream and compute meanwhile (in PyTorch: "
               "async_op=True, DDP's buckets, FSDP's prefetching), or send less. A collective also "
               "waits for its slowest rank, so check that the GPUs have equal work.",
    };
    int64_t device = 0;
    for (size_t i = 0, gpu = 0; i < index->overview.shown_lanes; i++) {
        if (index_lane(index, i)->kind == LANE_GPU_BUSY) {
            Tally tally = tally_exposed(evidence, i, collectives);
            if (tally.cost_ns > claim.tally.cost_ns) {
                claim.tally = tally;
                device = index_gpu(index, gpu)->device;
            }
            gpu++;
        }
    }
    if (is_material(evidence, claim.tally.cost_ns, COMMUNICATION_SHARE)) {
        add_finding(evidence, &claim,
                    "GPU %" G_GINT64_FORMAT
                    " communicates with other GPUs for %s while it computes nothing.",
                    device, describe_cost(evidence, claim.tally.cost_ns).text);
    }
}
