/* One kernel that takes most of the GPU's time. */
#include "report/analysis/findings/finding_rules.h"

/* A dominant kernel's share of all kernel time, and of the judged time. */
#define DOMINANT_SHARE_OF_KERNELS 0.5
#define DOMINANT_SHARE 0.1
/* How many of its launches ncu should replay. */
#define NCU_LAUNCHES 10

/* ncu matches a function's bare name. A name with other characters becomes a pattern, so that
 * the line needs no quoting and cannot carry other arguments. */
static char *ncu_line(const char *short_name)
{
    g_autofree char *name = g_strndup(short_name, strcspn(short_name, "<("));
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '.');
    bool is_pattern = strchr(name, '.') || !name[0];
    return g_strdup_printf("%%ncu enable -k %s%s -c %d", is_pattern ? "regex:" : "", name,
                           NCU_LAUNCHES);
}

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
    g_autofree char *code = ncu_line(name);
    g_autofree char *fix =
        g_strdup_printf("Find out what limits it with Nsight Compute. Run %s and restart the "
                        "kernel, then run the cell with %%%%ncu as its first line. ncu then "
                        "measures only the first %d launches of this GPU kernel.",
                        code, NCU_LAUNCHES);
    Claim claim = {"dominant_kernel", "One kernel dominates", fix, code,
                   tally_name(evidence, LANE_GPU, top->name)};
    add_finding(evidence, &claim, "The kernel %s takes %s of all kernel time: %s in %s launch%s.",
                name, format_share((double)top->total, kernels_ns).text, format_ns(top->total).text,
                format_count(top->count).text, top->count == 1 ? "" : "es");
}
