/* The details page: each section's metrics, and after them the results of its rules. */
#include <math.h>

#include "base/json.h"
#include "report/ncu/parts.h"
#include "report/order.h"

/* The kinds of advice, the weightiest first. */
static const struct {
    const char *type;
    const char *kind;
} kinds[] = {{"OPT", "optimization"}, {"WRN", "warning"}, {"INF", "info"}, {"ERR", "error"}};
#define KIND_OF_OTHERS "info"

static const char *text_of(const Rows *page, const char *column)
{
    const char *text = rows_text(page, column);
    return text ? text : "";
}

static json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static json_t *value_of(const char *field)
{
    static const char *const missing[] = {"", "n/a", "nan", "-nan", "no data", NULL};
    double number = field_number(field);
    if (isnan(number)) {
        return json_text(g_strv_contains(missing, field) ? NULL : field);
    }
    g_autoptr(json_t) whole = field_integer(field);
    return json_number_value(whole) == number ? g_steal_pointer(&whole) : json_real(number);
}

/* The name is "Label (metric)", or the metric alone. A label may have brackets of its own. */
static json_t *metric_from_row(const Rows *page)
{
    const char *both = text_of(page, "Metric Name");
    const char *bracket = g_str_has_suffix(both, ")") ? g_strrstr(both, " (") : NULL;
    g_autofree char *label = bracket ? g_strndup(both, (size_t)(bracket - both)) : g_strdup(both);
    g_autofree char *metric =
        bracket ? g_strndup(bracket + strlen(" ("), strlen(bracket) - strlen(" ()"))
                : g_strdup(both);
    const char *group = text_of(page, "Body Item Label");
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "name", json_text(label), "metric",
                     json_text(metric), "group", json_text(*group ? group : NULL), "value",
                     value_of(text_of(page, "Metric Value")), "unit",
                     json_text(text_of(page, "Metric Unit")));
}

static void add_metric(json_t *sections, const Rows *page)
{
    g_autoptr(json_t) name = json_text(text_of(page, "Section Name"));
    if (!json_equal(name, json_object_get(last_of(sections), "name"))) {
        json_array_append_new(sections, json_pack("{s:O, s:[]}", "name", name, "metrics"));
    }
    json_array_append_new(json_object_get(last_of(sections), "metrics"), metric_from_row(page));
}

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

static const char *kind_of(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(type, kinds[i].type)) {
            return kinds[i].kind;
        }
    }
    return KIND_OF_OTHERS;
}

static void add_advice(json_t *details, const Rows *page)
{
    json_t *advice = json_object_get(details, "advice");
    const char *rule = text_of(page, "Rule Name");
    const char *kind = kind_of(text_of(page, "Rule Type"));
    /* A rule that fails says so, and then prints its traceback as a second result. */
    if (g_str_equal(kind, "error") &&
        g_strcmp0(json_get_text(last_of(advice), "rule"), rule) == 0 &&
        g_strcmp0(json_get_text(last_of(advice), "kind"), kind) == 0) {
        return;
    }
    /* The row has only the section's identifier; its title is on the metrics just before. */
    const char *section = json_get_text(last_of(json_object_get(details, "sections")), "name");
    const char *scope = text_of(page, "Estimated Speedup Type");
    bool has_scope = g_str_equal(scope, "global") || g_str_equal(scope, "local");
    g_autofree char *title = title_of(rule);
    json_array_append_new(advice,
                          json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:s?}", "rule", json_text(rule),
                                    "title", json_text(title), "kind", kind, "message",
                                    json_text(text_of(page, "Rule Description")), "section",
                                    json_text(section ? section : text_of(page, "Section Name")),
                                    "speedup_percent",
                                    json_finite(field_number(rows_text(page, "Estimated Speedup"))),
                                    "speedup_scope", has_scope ? scope : NULL));
}

json_t *details_create(void)
{
    return json_pack("{s:[], s:[]}", "advice", "sections");
}

void details_add_row(json_t *details, const Rows *page)
{
    if (*text_of(page, "Rule Name") != '\0') {
        add_advice(details, page);
    } else if (*text_of(page, "Metric Name") != '\0') {
        add_metric(json_object_get(details, "sections"), page);
    }
}

static double advice_weight(const json_t *advice)
{
    const json_t *speedup = json_object_get(advice, "speedup_percent");
    if (json_is_number(speedup)) {
        return MAX(json_number_value(speedup), 0);
    }
    size_t rank = 0;
    while (g_strcmp0(kinds[rank].kind, json_get_text(advice, "kind")) != 0) {
        rank++;
    }
    return -1 - (double)rank;
}

void details_finish(json_t *details)
{
    order_by_weight(json_object_get(details, "advice"), advice_weight);
}
