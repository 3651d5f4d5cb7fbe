#include "report/analysis/findings/finding_rules.h"

#include "report/order.h"
#include "report/shape.h"

/* A finding is minor if it costs less than these shares of the costliest, or of the time. */
#define MAJOR_SHARE_OF_TOP 0.2
#define MAJOR_SHARE 0.02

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

static void mark_minor(const Evidence *evidence)
{
    for (guint i = 0; i < evidence->findings->len; i++) {
        Finding *finding = list_item(evidence->findings, i);
        double top_ns = finding_weight(list_item(evidence->findings, 0));
        double major_ns =
            MAX(MAJOR_SHARE_OF_TOP * top_ns, MAJOR_SHARE * (double)evidence->judged_ns);
        if (finding->cost_ns > 0 && (double)finding->cost_ns < major_ns) {
            finding_make_minor(evidence->pool, finding);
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
    mark_minor(evidence);
}
