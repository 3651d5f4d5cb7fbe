#include "report/analysis/findings/finding_rules.h"

#include "report/order.h"

enum {
    WITH_GPU = 1 << 0,
    WITHOUT_GPU = 1 << 1,
    WITH_OR_WITHOUT_GPU = WITH_GPU | WITHOUT_GPU,
};

#define RULE_ROW(function, reports) {function, reports},
static const struct {
    void (*find)(Evidence *evidence);
    unsigned int reports;
} rules[] = {FOR_EACH_RULE(RULE_ROW)};

static double finding_weight(const void *finding)
{
    return (double)((const Finding *)finding)->cost_ns;
}

/* Two rules may find one kind of cause. The costlier stays. */
static void drop_repeats(GArray *findings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < findings->len;) {
        if (g_hash_table_add(seen, (char *)g_array_index(findings, Finding, i).id)) {
            i++;
        } else {
            g_array_remove_index(findings, i);
        }
    }
}

void finding_rules_run(Evidence *evidence)
{
    unsigned int report = index_count(evidence->index, SECTION_GPUS) > 0 ? WITH_GPU : WITHOUT_GPU;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].reports & report) {
            rules[i].find(evidence);
        }
    }
    order_by_weight(evidence->findings, finding_weight);
    drop_repeats(evidence->findings);
}
