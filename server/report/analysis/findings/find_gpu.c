/* Findings about the GPU's own work. */
#include <string.h>

#include "report/analysis/findings/findings.h"

/* A launch costs the CPU 5 to 20 µs, and more from Python. A longer gap has some other cause. */
#define TINY_KERNEL_NS (20 * NS_PER_US)
#define LAUNCH_GAP_NS (200 * NS_PER_US)
#define TINY_KERNELS_MIN 100
#define TINY_SHARE 0.1
/* A dominant kernel's share of all kernel time, and of the judged time. */
#define DOMINANT_SHARE_OF_KERNELS 0.5
#define DOMINANT_SHARE 0.1
#define GRAPH_SHARE 0.5
#define COMMUNICATION_SHARE 0.05

#define COLLECTIVE_PATTERN "^(nccl|msccl|nvshmem)"

/* Adds the short gaps that end in the tiny kernels of a lane. `burst` is the longest stretch of
 * them, which shows the pattern better than any one gap. */
static void tally_launch_gaps(const Evidence *evidence, const Lane *lane, Tally *gaps,
                              Tally *bursts)
{
    const NsysIndex *index = evidence->index;
    const Span *gap = NULL;
    ReportWindow burst = {-TIME_MAX_NS, -TIME_MAX_NS};
    for (uint32_t event = lane->run.first; event < run_end(lane->run); event++) {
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
        if (index_lane(evidence->index, i)->kind == LANE_GPU) {
            tally_launch_gaps(evidence, index_lane(evidence->index, i), &gaps, &bursts);
        }
    }
    /* Kernels that start at the same instant count one gap twice. */
    bursts.cost_ns = MIN(gaps.cost_ns, evidence->idle.total_ns);
    if (gaps.count < TINY_KERNELS_MIN || !is_material(evidence, bursts.cost_ns, TINY_SHARE)) {
        return;
    }
    evidence->launch_bound_ns = bursts.cost_ns;
    Finding finding = {
        .id = "tiny_kernels",
        .title = "Many tiny kernels",
        .fix = "Launch fewer, larger kernels: work on whole arrays or bigger batches instead of "
               "looping, fuse operations (torch.compile, cupy.fuse, jax.jit), or replay them as a "
               "CUDA graph.",
        .tally = bursts,
    };
    add_finding(evidence, &finding,
                "%s kernels run for under %d µs each, and the GPU finishes them faster than the "
                "CPU launches them: it waits for these launches for %s.",
                format_count(gaps.count).text, (int)(TINY_KERNEL_NS / NS_PER_US),
                describe_cost(evidence, bursts.cost_ns).text);
}

/* ncu matches a function's bare name. A name with other characters becomes a pattern, so that
 * the line needs no quoting and cannot carry other arguments. */
static char *ncu_line(const char *short_name)
{
    g_autofree char *name = g_strndup(short_name, strcspn(short_name, "<("));
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '.');
    return g_strdup_printf("%%%%ncu -k %s%s", strchr(name, '.') || !name[0] ? "regex:" : "", name);
}

void find_dominant_kernel(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    g_autofree bool *collectives = names_matching(index, KIND_KERNEL, COLLECTIVE_PATTERN);
    const Row *top = top_row(index, KIND_KERNEL, collectives);
    double kernels_ns = (double)kind_total(index, KIND_KERNEL).cost_ns;
    if (!top || (double)top->total <= DOMINANT_SHARE_OF_KERNELS * kernels_ns ||
        !is_material(evidence, top->total, DOMINANT_SHARE)) {
        return;
    }
    const char *name = name_short_text(index, top->name);
    g_autofree char *code = ncu_line(name);
    g_autofree char *fix = g_strdup_printf("Find out what limits it with Nsight Compute: run a few "
                                           "of its launches in a cell that starts with %s",
                                           code);
    Finding finding = {"dominant_kernel", "One kernel dominates", fix, code,
                       tally_name(index, top->name)};
    add_finding(evidence, &finding, "The kernel %s takes %s of all kernel time: %s in %s launch%s.",
                name, format_share((double)top->total, kernels_ns).text, format_ns(top->total).text,
                format_count(top->count).text, top->count == 1 ? "" : "es");
}

void find_opaque_graphs(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    Tally graphs = kind_total(index, KIND_GRAPH);
    int64_t cost_ns = MIN(graphs.cost_ns, evidence->busy_ns);
    if (!is_material(evidence, cost_ns, GRAPH_SHARE)) {
        return;
    }
    Finding finding = {
        .id = "opaque_graphs",
        .title = "CUDA graphs hide their kernels",
        .fix = "To see the kernels inside, profile again with the nsys argument "
               "--cuda-graph-trace=node",
        .code = "--cuda-graph-trace=node",
        .tally = tally_name(index, top_row(index, KIND_GRAPH, NULL)->name),
    };
    finding.tally.cost_ns = cost_ns;
    add_finding(
        evidence, &finding,
        "CUDA graphs run for %s. Each was recorded as a whole, so their kernels are in no table.",
        describe_cost(evidence, cost_ns).text);
}

/* One GPU's communication that no computation overlaps. `graph` is its busy lane, which those of
 * its streams follow. */
static Tally tally_exposed(const NsysIndex *index, size_t graph, const bool *collectives)
{
    g_autoptr(GArray) transfers = spans_create();
    g_autoptr(GArray) compute = spans_create();
    size_t end = graph + 1;
    while (end < index->overview.shown_lanes && index_lane(index, end)->kind == LANE_GPU) {
        end++;
    }
    /* Computation is gathered in a second pass, as most reports have no communication. */
    for (int pass = 0; pass == 0 || (pass == 1 && transfers->len > 0); pass++) {
        for (uint32_t lane = (uint32_t)graph + 1; lane < end; lane++) {
            Run run = index_lane(index, lane)->run;
            for (uint32_t event = run.first; event < run_end(run); event++) {
                EventKind kind = event_kind(index, event);
                bool transfer = collectives[event_name(index, event)] ||
                                (kind == KIND_COPY &&
                                 event_detail(index, event)->memory.operation == COPY_PEER_TO_PEER);
                if (pass == 0 ? transfer
                              : !transfer && (kind == KIND_KERNEL || kind == KIND_GRAPH)) {
                    spans_add(transfer ? transfers : compute,
                              (Span){event_start(index, event), event_end(index, event), lane, 0});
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
    Finding finding = {
        .id = "exposed_communication",
        .title = "Communication is not overlapped",
        .fix = "Start transfers early on their own stream and compute meanwhile (in PyTorch: "
               "async_op=True, DDP's buckets, FSDP's prefetching), or send less. A collective also "
               "waits for its slowest rank, so check that the GPUs have equal work.",
    };
    int64_t device = 0;
    for (size_t i = 0, gpu = 0; i < index->overview.shown_lanes; i++) {
        if (index_lane(index, i)->kind == LANE_GPU_BUSY) {
            Tally tally = tally_exposed(index, i, collectives);
            if (tally.cost_ns > finding.tally.cost_ns) {
                finding.tally = tally;
                device = index_gpu(index, gpu)->device;
            }
            gpu++;
        }
    }
    if (is_material(evidence, finding.tally.cost_ns, COMMUNICATION_SHARE)) {
        add_finding(evidence, &finding,
                    "GPU %" G_GINT64_FORMAT
                    " communicates with other GPUs for %s while it computes nothing.",
                    device, describe_cost(evidence, finding.tally.cost_ns).text);
    }
}
