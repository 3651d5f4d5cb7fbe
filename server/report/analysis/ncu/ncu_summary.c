#include "report/analysis/ncu/ncu_summary.h"

#include <math.h>

#include "report/analysis/ncu/kernel_totals.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/format.h"
#include "report/order.h"

/* DRAM that is less busy than this takes little from an estimate. */
#define DRAM_CAVEAT_PERCENT 25
#define PERCENT 100.0
#define FINDINGS_MAX 10
/* A saving below this share of all launches' time is not worth a finding. */
#define MATERIAL_SHARE 0.02

/* One rule's advice on one kernel, over all of its launches. */
typedef struct {
    int64_t cost_ns;
    int64_t duration_ns;
    const GpuLaunch *last;
    /* Where it costs most. */
    int64_t worst_ns;
    const GpuLaunch *launch;
    Advice advice;
} Sum;

typedef struct {
    Pool *scratch;
    GArray *sums;
    GHashTable *places; /* By rule and kernel: a position in `sums` plus one. */
    int64_t untimed;
    int64_t failed_rules;
} Totals;

static void add_to_gpu(GArray *gpus, const GpuLaunch *launch)
{
    guint i = 0;
    while (i < gpus->len && g_array_index(gpus, GpuUse, i).device != launch->device) {
        i++;
    }
    if (i == gpus->len) {
        GpuUse gpu = {.device = launch->device, .name = launch->device_name, .span_ns = NO_NUMBER};
        g_array_append_val(gpus, gpu);
    }
    GpuUse *gpu = list_item(gpus, i);
    gpu->busy_ns = ncu_add(gpu->busy_ns, launch->duration_ns);
}

static double percent_of(const Advice *advice)
{
    return isfinite(advice->result.speedup_percent) ? advice->result.speedup_percent : 0;
}

/* What following a piece of advice could save. A local estimate is about one unit of the GPU, which
 * need not be the bottleneck, so it promises nothing. */
static int64_t saving_ns(const GpuLaunch *launch, const Advice *advice)
{
    if (g_strcmp0(advice->result.speedup_scope, "global") != 0) {
        return 0;
    }
    double duration_ns = (double)ncu_amount(launch->duration_ns);
    return llround(duration_ns * CLAMP(percent_of(advice), 0, PERCENT) / PERCENT);
}

static void add_advice(Totals *totals, const GpuLaunch *launch, const Advice *advice)
{
    g_autofree char *key = g_strconcat(advice->result.rule, " ", launch->name, NULL);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(totals->places, key));
    if (place == 0) {
        place = g_array_append_vals(totals->sums, &(Sum){.worst_ns = -1}, 1)->len;
        g_hash_table_insert(totals->places, g_steal_pointer(&key), GUINT_TO_POINTER(place));
    }
    Sum *sum = list_item(totals->sums, place - 1);
    /* A rule may speak several times about a launch. Its best estimate comes first. */
    if (sum->last == launch) {
        return;
    }
    sum->last = launch;
    int64_t cost_ns = saving_ns(launch, advice);
    sum->cost_ns = ncu_add(sum->cost_ns, cost_ns);
    sum->duration_ns = ncu_add(sum->duration_ns, launch->duration_ns);
    if (cost_ns > sum->worst_ns) {
        sum->worst_ns = cost_ns;
        sum->launch = launch;
        sum->advice = *advice;
        sum->advice.title = pool_text(totals->scratch, advice->title);
    }
}

/* Older versions of ncu make no estimates, and flag even one excess access in a hundred. */
static bool is_slight(const Advice *advice)
{
    return !isfinite(advice->result.speedup_percent) &&
           g_regex_match_simple("excessive \\w+ \\([0-4]% of", advice->result.message, G_REGEX_RAW,
                                0);
}

/* The summary has already said what bounds the kernel. */
static bool only_restates_bound(const Advice *advice)
{
    return g_str_equal(advice->result.rule, "SOLBottleneck") &&
           !strstr(advice->result.message, "grid");
}

static void add_launch(Totals *totals, const NcuIndex *index, size_t position)
{
    g_autoptr(Pool) pool = pool_create();
    const GpuLaunch *launch = list_item(ncu_launches(index), position);
    const GArray *list = launch_advice(pool, index, position);
    totals->untimed += launch->duration_ns == NO_NUMBER;
    for (guint i = 0; list != NULL && i < list->len; i++) {
        const Advice *advice = list_item(list, i);
        if (advice->kind == ADVICE_ERROR) {
            totals->failed_rules++;
        } else if (advice->kind != ADVICE_INFO && !advice->overruled && !is_slight(advice) &&
                   !only_restates_bound(advice)) {
            add_advice(totals, launch, advice);
        }
    }
}

/* ncu's estimates take no account of another unit that is already busy. */
static const char *caveat(Pool *pool, const Sum *sum)
{
    const GpuLaunch *launch = sum->launch;
    bool by_compute =
        launch_bound(launch) == BOUND_COMPUTE &&
        g_regex_match_simple("Global|Memory", sum->advice.result.rule, G_REGEX_RAW, 0);
    bool by_dram = !by_compute && launch->dram_percent >= DRAM_CAVEAT_PERCENT;
    double used = by_dram ? launch->dram_percent : launch->compute_percent;
    if ((!by_dram && !by_compute) || percent_of(&sum->advice) <= PERCENT - used + 1) {
        return "";
    }
    return pool_printf(pool, " But %s is at %s of its peak, so more than %s is saved only if %s.",
                       by_dram ? "DRAM" : "compute", format_share(used, PERCENT).text,
                       format_share(MAX(PERCENT - used, 0), PERCENT).text,
                       by_dram ? "fewer bytes go to and from DRAM" : "that work shrinks too");
}

static const char *describe_sum(Pool *pool, const Sum *sum)
{
    const char *kernel = sum->launch->short_name;
    if (sum->cost_ns > 0) {
        return pool_printf(pool, "ncu estimates that %s of the time in %s could be saved.%s",
                           format_share((double)sum->cost_ns, (double)sum->duration_ns).text,
                           kernel, caveat(pool, sum));
    }
    if (g_strcmp0(sum->advice.result.speedup_scope, "local") == 0) {
        return pool_printf(pool,
                           "ncu estimates that %s could use one unit of the GPU %s better, which "
                           "saves time only if that unit is the bottleneck.",
                           kernel, format_share(percent_of(&sum->advice), PERCENT).text);
    }
    return pool_printf(pool, "ncu flags this in %s, with no estimate of the saving.", kernel);
}

/* Advice with no estimate ranks below any with one, by the time of its kernel. */
static double sum_weight(const void *row)
{
    const Sum *sum = row;
    return sum->cost_ns > 0 ? (double)sum->cost_ns : -1 / (1 + (double)sum->duration_ns);
}

static void add_findings(Pool *pool, GArray *sums, Summary *summary)
{
    order_by_weight(sums, sum_weight);
    for (guint i = 0; i < sums->len && summary->findings->len < FINDINGS_MAX; i++) {
        const Sum *sum = list_item(sums, i);
        int64_t at_stake_ns = sum->cost_ns > 0 ? sum->cost_ns : sum->duration_ns;
        if ((double)at_stake_ns >= MATERIAL_SHARE * (double)summary->duration_ns) {
            findings_add(pool, summary->findings,
                         (Finding){
                             .id = sum->advice.result.rule,
                             .title = sum->advice.title,
                             .message = describe_sum(pool, sum),
                             .fix = sum->advice.result.message,
                             .cost_ns = sum->cost_ns,
                             .place = {NO_NUMBER, NO_NUMBER},
                             .launch = sum->launch->id,
                         });
        }
    }
}

static void warn(Summary *summary, const char *text)
{
    g_array_append_vals(summary->warnings, (const void *)&text, 1);
}

static void add_warnings(Pool *pool, const Totals *totals, Summary *summary)
{
    if (summary->launches == 0) {
        warn(summary, "The report holds no kernel launches.");
    }
    if (totals->untimed > 0) {
        warn(summary,
             pool_printf(pool, "ncu recorded no duration for %s of %s launches.",
                         format_count(totals->untimed).text, format_count(summary->launches).text));
    }
    if (totals->failed_rules > 0) {
        warn(summary, pool_printf(pool,
                                  "Some advice is missing: ncu's rules failed %s times, "
                                  "which happens when their metrics were not recorded.",
                                  format_count(totals->failed_rules).text));
    }
}

void ncu_summarize(Pool *pool, const NcuIndex *index, Summary *summary)
{
    g_autoptr(Pool) scratch = pool_create();
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Totals totals = {.scratch = scratch, .sums = pool_list(scratch, sizeof(Sum)), .places = places};
    const GArray *launches = ncu_launches(index);
    for (guint i = 0; i < launches->len; i++) {
        const GpuLaunch *launch = list_item(launches, i);
        summary->duration_ns = ncu_add(summary->duration_ns, launch->duration_ns);
        add_to_gpu(summary->gpus, launch);
        add_launch(&totals, index, i);
    }
    summary->launches = launches->len;
    summary->kernels = kernel_totals(pool, launches);
    summary->events = (ReportWindow){NO_NUMBER, NO_NUMBER};
    add_findings(pool, totals.sums, summary);
    add_warnings(pool, &totals, summary);
    if (totals.untimed == summary->launches) {
        summary->duration_ns = NO_NUMBER;
    }
}
