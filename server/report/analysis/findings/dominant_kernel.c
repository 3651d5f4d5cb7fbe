/* One kernel that takes most of the GPU's time. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/kernel_filter.h"
#include "report/workload.h"

/* A dominant kernel's share of all kernel time, and of the judged time. */
#define DOMINANT_SHARE_OF_KERNELS 0.5
#define DOMINANT_SHARE 0.1
/* How many of its launches ncu should replay. */
#define NCU_LAUNCHES 10

void find_dominant_kernel(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    g_autofree bool *collectives = names_matching(index, KIND_KERNEL, COLLECTIVE_PATTERN);
    const Row *top = top_row(index, evidence->gpu_rows, KIND_KERNEL, collectives);
    double kernels_ns = (double)kind_total(index, evidence->gpu_rows, KIND_KERNEL).cost_ns;
    if (!top || (double)top->total <= DOMINANT_SHARE_OF_KERNELS * kernels_ns ||
        !is_material(evidence, top->total, DOMINANT_SHARE)) {
        return;
    }
    const char *name = name_short_text(index, top->name);
    size_t others = 0;
    g_autofree char *filter = kernel_filter(index, top->name, &others);
    const Manifest *manifest = evidence->subject->manifest;
    bool is_program = manifest != NULL && cell_is_program(json_array_get(manifest->cells, 0));
    g_autofree char *code =
        is_program
            ? g_strdup_printf("cellsight run --tool ncu %s -c %d -- COMMAND", filter, NCU_LAUNCHES)
            : g_strdup_printf("%%ncu enable %s -c %d", filter, NCU_LAUNCHES);
    g_autofree char *fix =
        g_strdup_printf("Find out what limits it with Nsight Compute. Run %s%s. ncu then "
                        "measures only the first %d launches of this GPU kernel%s.",
                        code,
                        is_program ? ""
                                   : " and restart the kernel if it asks you to, then run the cell "
                                     "with %%ncu as its first line",
                        NCU_LAUNCHES,
                        others > 0 ? " and of others with its function's name, which the report "
                                     "gives no way to tell apart for ncu"
                                   : "");
    Claim claim = {.id = "dominant_kernel",
                   .title = "One kernel dominates",
                   .fix = fix,
                   .code = code,
                   .tally = tally_name(evidence, LANE_GPU, top->name)};
    add_finding(evidence, &claim, "The kernel %s takes %s of all kernel time: %s in %s launch%s.",
                name, format_share((double)top->total, kernels_ns).text, format_ns(top->total).text,
                format_count(top->count).text, top->count == 1 ? "" : "es");
}
