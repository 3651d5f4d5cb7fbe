/* CUDA graphs that were recorded whole, so that no table shows their kernels. */
#include "report/analysis/findings/finding_rules.h"

#define GRAPH_SHARE 0.5

void find_opaque_graphs(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Tally graphs = kind_total(index, evidence->gpu_rows, KIND_GRAPH);
    int64_t cost_ns = MIN(graphs.cost_ns, evidence->busy_ns);
    if (!is_material(evidence, cost_ns, GRAPH_SHARE)) {
        return;
    }
    Claim claim = {
        .id = "opaque_graphs",
        .title = "CUDA graphs hide their kernels",
        .fix = "To see the kernels inside, profile again with the nsys argument "
               "--cuda-graph-trace=node",
        .code = "--cuda-graph-trace=node",
        .tally = tally_name(evidence, LANE_GPU,
                            top_row(index, evidence->gpu_rows, KIND_GRAPH, NULL)->name),
    };
    claim.tally.cost_ns = cost_ns;
    add_finding(
        evidence, &claim,
        "CUDA graphs run for %s. Each was recorded as a whole, so their kernels are in no table.",
        describe_cost(evidence, cost_ns).text);
}
