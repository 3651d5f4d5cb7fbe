#include "report/analysis/ncu/launch_details.h"

#include <inttypes.h>
#include <math.h>

#include "report/analysis/ncu/bound.h"
#include "report/order.h"

/* "UncoalescedGlobalAccess" becomes "Uncoalesced global access"; abbreviations keep their case. */
static char *title_of(const char *rule)
{
    static const char *const titles[][2] = {
        {"SOLBottleneck", "Bottleneck"},
        {"SOLFPRoofline", "Floating-point throughput"},
        {"HighPipeUtilization", "Pipeline utilization"},
        {"CPIStall", "Warp stalls"},
        {"FPInstructions", "Unfused floating-point instructions"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        if (g_str_equal(rule, titles[i][0])) {
            return g_strdup(titles[i][1]);
        }
    }
    GString *title = g_string_new(NULL);
    for (const char *c = rule; *c != '\0'; c++) {
        bool is_capital = c != rule && g_ascii_isupper(*c);
        bool starts_word = is_capital && g_ascii_islower(c[1]);
        if (starts_word || (is_capital && g_ascii_islower(c[-1]))) {
            g_string_append_c(title, ' ');
        }
        g_string_append_c(title, starts_word ? g_ascii_tolower(*c) : *c);
    }
    return g_string_free(title, false);
}

static AdviceKind kind_of(const char *type)
{
    static const char *const types[] = {[ADVICE_OPTIMIZATION] = "OPT",
                                        [ADVICE_WARNING] = "WRN",
                                        [ADVICE_INFO] = "INF",
                                        [ADVICE_ERROR] = "ERR"};
    for (size_t kind = 0; kind < G_N_ELEMENTS(types); kind++) {
        if (g_str_equal(type, types[kind])) {
            return (AdviceKind)kind;
        }
    }
    return ADVICE_INFO;
}

/* Such advice is about how ncu sampled, and would not speed the kernel up. */
static bool is_about_profiler(const RuleResult *result)
{
    return strstr(result->rule, "Sampling") != NULL;
}

/* ncu files some remarks that ask for nothing under its advice. */
static bool is_praise(const RuleResult *result)
{
    const char *praise =
        "well-utilized|well-balanced|should not be a bottleneck|is not impacted by";
    return !(result->speedup_percent > 0) &&
           g_regex_match_simple(praise, result->message, G_REGEX_RAW, 0) &&
           !strstr(result->message, "over-utilized");
}

static double advice_weight(const void *row)
{
    const Advice *advice = row;
    double percent = advice->result.speedup_percent;
    return isfinite(percent) ? MAX(percent, 0) : -1 - (double)advice->kind;
}

GArray *launch_advice(Pool *pool, const NcuIndex *index, size_t position)
{
    const GArray *results = ncu_rule_results(pool, index, position);
    if (results == NULL) {
        return NULL;
    }
    const GpuLaunch *launch = list_item(ncu_launches(index), position);
    GArray *advice = pool_list(pool, sizeof(Advice));
    for (guint i = 0; i < results->len; i++) {
        const RuleResult *result = list_item(results, i);
        if (is_about_profiler(result)) {
            continue;
        }
        g_autofree char *title = title_of(result->rule);
        Advice item = {*result, pool_text(pool, title), kind_of(result->type), false};
        if (item.kind <= ADVICE_WARNING) {
            item.kind = is_praise(result) ? ADVICE_INFO : item.kind;
            item.overruled = item.kind != ADVICE_INFO && bound_overrules(launch, result->rule);
        }
        g_array_append_val(advice, item);
    }
    order_by_weight(advice, advice_weight);
    return advice;
}

/* Whether a value has a place on a logarithmic axis. */
static bool is_plottable(double value)
{
    return isfinite(value) && value > 0;
}

static const Roofline *draw_roofline(Pool *pool, const LaunchMetrics *metrics)
{
    Roofline *roofline = pool_new(pool, Roofline);
    *roofline = (Roofline){
        .peaks = pool_list(pool, sizeof(RooflinePoint)),
        .bandwidths = pool_list(pool, sizeof(Bandwidth)),
        .points = pool_list(pool, sizeof(RooflinePoint)),
    };
    for (guint i = 0; i < metrics->flop_rates->len; i++) {
        const FlopRate *rate = list_item(metrics->flop_rates, i);
        RooflinePoint peak = {rate->name, NAN, rate->peak_flops};
        RooflinePoint point = {rate->name, rate->flops / metrics->dram_bytes_per_s, rate->flops};
        if (is_plottable(peak.flops)) {
            g_array_append_val(roofline->peaks, peak);
        }
        if (is_plottable(peak.flops) && is_plottable(point.flops) &&
            is_plottable(point.intensity)) {
            g_array_append_val(roofline->points, point);
        }
    }
    Bandwidth dram = {"DRAM", metrics->peak_dram_bytes_per_s};
    g_array_append_val(roofline->bandwidths, dram);
    return roofline->peaks->len > 0 && is_plottable(dram.bytes_per_s) ? roofline : NULL;
}

int64_t launch_position(const NcuIndex *index, int64_t id, Error **error)
{
    const GArray *launches = ncu_launches(index);
    for (guint i = 0; i < launches->len; i++) {
        if (g_array_index(launches, GpuLaunch, i).id == id) {
            return i;
        }
    }
    error_set(error, ERROR_NOT_FOUND, "launch_not_found", "The table `launches` lists the ids.",
              "The report has no launch %" PRId64 ".", id);
    return -1;
}

bool launch_fail_damaged(Error **error)
{
    return error_set(error, ERROR_INTERNAL, "stale_index",
                     "Remove the report from the list, keeping its file, and open it again.",
                     "The report's index is damaged.");
}

LaunchDetails *launch_details(Pool *pool, const NcuIndex *index, int64_t id, Error **error)
{
    int64_t position = launch_position(index, id, error);
    if (position < 0) {
        return NULL;
    }
    GArray *advice = launch_advice(pool, index, (size_t)position);
    const LaunchMetrics *metrics = ncu_metrics(pool, index, (size_t)position);
    if (advice == NULL || metrics == NULL) {
        launch_fail_damaged(error);
        return NULL;
    }
    LaunchDetails *details = pool_new(pool, LaunchDetails);
    *details = (LaunchDetails){
        .launch = g_array_index(ncu_launches(index), GpuLaunch, position),
        .bound = launch_describe_bound(pool, list_item(ncu_launches(index), (size_t)position)),
        .advice = advice,
        .sections = metrics->sections,
        .roofline = draw_roofline(pool, metrics),
    };
    return details;
}
