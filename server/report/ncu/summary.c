/* Totals over launches, and ncu's advice as findings. */
#include <math.h>

#include "base/json.h"
#include "report/format.h"
#include "report/ncu/ncu.h"
#include "report/ncu/parts.h"
#include "report/order.h"

#define PERCENT 100.0
#define FINDINGS_MAX 10
/* A saving below this share of all launches' time is not worth a finding. */
#define MATERIAL_SHARE 0.02
/* Keeps sums of absurd durations from overflowing. */
#define TOTAL_NS_MAX (INT64_MAX / 2)

void totals_init(Totals *totals)
{
    *totals = (Totals){.gpus = json_object(), .findings = json_object()};
}

void totals_finish(Totals *totals)
{
    json_decref(totals->gpus);
    json_decref(totals->findings);
}

static void add_to(json_t *object, const char *key, int64_t amount)
{
    int64_t total = MIN(json_get_int(object, key) + amount, TOTAL_NS_MAX);
    json_object_set_new(object, key, json_integer(total));
}

static void totals_gpu(Totals *totals, const json_t *launch)
{
    json_t *device = json_object_get(launch, "device");
    g_autofree char *key = json_to_text(device);
    if (json_object_get(totals->gpus, key) == NULL) {
        json_object_set_new(totals->gpus, key,
                            json_pack("{s:O, s:O, s:i, s:n}", "device", device, "name",
                                      json_object_get(launch, "device_name"), "busy_ns", 0,
                                      "span_ns"));
    }
    add_to(json_object_get(totals->gpus, key), "busy_ns", json_get_int(launch, "duration_ns"));
}

/* What following a piece of advice could save. A local estimate is about one unit of the GPU, which
 * need not be the bottleneck, so it promises nothing. */
static int64_t saving_ns(const json_t *launch, const json_t *advice)
{
    if (g_strcmp0(json_get_text(advice, "speedup_scope"), "global") != 0) {
        return 0;
    }
    double percent = json_number_value(json_object_get(advice, "speedup_percent"));
    double duration_ns = (double)json_get_int(launch, "duration_ns");
    return llround(duration_ns * CLAMP(percent, 0, PERCENT) / PERCENT);
}

static void totals_advice(Totals *totals, const json_t *launch, const json_t *advice)
{
    g_autofree char *key =
        g_strconcat(json_get_text(advice, "rule"), " ", json_get_text(launch, "name"), NULL);
    json_t *sum = json_object_get(totals->findings, key);
    if (sum == NULL) {
        sum = json_pack("{s:i, s:i}", "worst_ns", -1, "last_launch", -1);
        json_object_set_new(totals->findings, key, sum);
    }
    /* A rule may speak several times about a launch. Its best estimate comes first. */
    if (json_get_int(sum, "last_launch") == totals->launches) {
        return;
    }
    json_object_set_new(sum, "last_launch", json_integer(totals->launches));
    int64_t cost_ns = saving_ns(launch, advice);
    add_to(sum, "cost_ns", cost_ns);
    add_to(sum, "duration_ns", json_get_int(launch, "duration_ns"));
    if (cost_ns > json_get_int(sum, "worst_ns")) {
        json_object_set_new(sum, "worst_ns", json_integer(cost_ns));
        json_object_set_new(sum, "launch", json_deep_copy(launch));
        json_object_set_new(sum, "advice", json_deep_copy(advice));
    }
}

void totals_add(Totals *totals, const json_t *launch, const json_t *advice)
{
    totals->launches++;
    totals->untimed += json_is_null(json_object_get(launch, "duration_ns"));
    totals->duration_ns =
        MIN(totals->duration_ns + json_get_int(launch, "duration_ns"), TOTAL_NS_MAX);
    totals_gpu(totals, launch);
    for (size_t i = 0; i < json_array_size(advice); i++) {
        const json_t *item = json_array_get(advice, i);
        const char *kind = json_get_text(item, "kind");
        if (g_str_equal(kind, "error")) {
            totals->failed_rules++;
        } else if (!g_str_equal(kind, "info")) {
            totals_advice(totals, launch, item);
        }
    }
}

static json_t *finding_from_sum(const json_t *sum)
{
    const json_t *launch = json_object_get(sum, "launch");
    const json_t *advice = json_object_get(sum, "advice");
    const char *title = json_get_text(advice, "title");
    int64_t cost_ns = json_get_int(sum, "cost_ns");
    g_autoptr(GString) message = g_string_new(NULL);
    double local_percent = json_number_value(json_object_get(advice, "speedup_percent"));
    const char *kernel = json_get_text(launch, "short_name");
    if (cost_ns > 0) {
        g_string_printf(
            message, "ncu estimates that %s of the time in %s could be saved.",
            format_share((double)cost_ns, (double)json_get_int(sum, "duration_ns")).text, kernel);
    } else if (g_strcmp0(json_get_text(advice, "speedup_scope"), "local") == 0) {
        g_string_printf(message,
                        "ncu estimates that %s could use one unit of the GPU %s better, which "
                        "saves time only if that unit is the bottleneck.",
                        kernel, format_share(local_percent, PERCENT).text);
    } else {
        g_string_printf(message, "ncu flags this in %s, with no estimate of the saving.", kernel);
    }
    return json_pack("{s:s, s:s, s:s, s:s, s:I, s:n, s:n, s:O}", "id",
                     json_get_text(advice, "rule"), "title", title, "message", message->str, "fix",
                     json_get_text(advice, "message"), "cost_ns", (json_int_t)cost_ns, "start_ns",
                     "end_ns", "launch", json_object_get(launch, "id"));
}

/* Advice with no estimate ranks below any with one, by the time of its kernel. */
static double sum_weight(const json_t *sum)
{
    int64_t cost_ns = json_get_int(sum, "cost_ns");
    return cost_ns > 0 ? (double)cost_ns : -1 / (1 + (double)json_get_int(sum, "duration_ns"));
}

static json_t *totals_findings(const Totals *totals)
{
    g_autoptr(json_t) sums = order_values(totals->findings);
    order_by_weight(sums, sum_weight);
    json_t *findings = json_array();
    for (size_t i = 0; i < json_array_size(sums) && json_array_size(findings) < FINDINGS_MAX; i++) {
        const json_t *sum = json_array_get(sums, i);
        int64_t cost_ns = json_get_int(sum, "cost_ns");
        int64_t at_stake_ns = cost_ns > 0 ? cost_ns : json_get_int(sum, "duration_ns");
        if ((double)at_stake_ns >= MATERIAL_SHARE * (double)totals->duration_ns) {
            json_array_append_new(findings, finding_from_sum(sum));
        }
    }
    return findings;
}

static json_t *totals_warnings(const Totals *totals)
{
    json_t *warnings = json_array();
    if (totals->launches == 0) {
        json_array_append_new(warnings, json_string("The report holds no kernel launches."));
    }
    if (totals->untimed > 0) {
        json_array_append_new(warnings,
                              json_sprintf("ncu recorded no duration for %s of %s launches.",
                                           format_count(totals->untimed).text,
                                           format_count(totals->launches).text));
    }
    if (totals->failed_rules > 0) {
        json_array_append_new(warnings,
                              json_sprintf("Some advice is missing: ncu's rules failed %s times, "
                                           "which happens when their metrics were not recorded.",
                                           format_count(totals->failed_rules).text));
    }
    return warnings;
}

json_t *totals_summary(const Totals *totals)
{
    bool is_timed = totals->untimed < totals->launches;
    return json_pack("{s:o, s:n, s:n, s:I, s:o, s:o, s:[s*], s:o}", "duration_ns",
                     is_timed ? json_integer(totals->duration_ns) : json_null(), "start_ns",
                     "end_ns", "launches", (json_int_t)totals->launches, "gpus",
                     order_values(totals->gpus), "findings", totals_findings(totals), "tables",
                     totals->launches > 0 ? NCU_TABLE : NULL, "warnings", totals_warnings(totals));
}
