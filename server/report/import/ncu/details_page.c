/* The details page: each section's metrics, and after them the results of its rules. */
#include <math.h>

#include "report/import/ncu/ncu_pages.h"

static const char *text_of(const CsvRows *page, const char *column)
{
    const char *text = rows_text(page, column);
    return text ? text : "";
}

static void *last_of(const GArray *list)
{
    return list->len > 0 ? list_item(list, list->len - 1) : NULL;
}

static Reading read_value(Pool *pool, const char *field)
{
    static const char *const missing[] = {"", "n/a", "nan", "-nan", "no data", NULL};
    double number = field_number(field);
    bool is_text = isnan(number) && !g_strv_contains(missing, field);
    return (Reading){is_text ? pool_text(pool, field) : NULL, number};
}

/* The name is "Label (metric)", or the metric alone. A label may have brackets of its own. */
static Metric read_metric(Pool *pool, const CsvRows *page)
{
    const char *both = text_of(page, "Metric Name");
    const char *bracket = g_str_has_suffix(both, ")") ? g_strrstr(both, " (") : NULL;
    g_autofree char *label = bracket ? g_strndup(both, (size_t)(bracket - both)) : g_strdup(both);
    g_autofree char *metric =
        bracket ? g_strndup(bracket + strlen(" ("), strlen(bracket) - strlen(" ()"))
                : g_strdup(both);
    const char *group = text_of(page, "Body Item Label");
    return (Metric){
        .name = pool_text(pool, label),
        .metric = pool_text(pool, metric),
        .group = *group ? pool_text(pool, group) : NULL,
        .value = read_value(pool, text_of(page, "Metric Value")),
        .unit = pool_text(pool, text_of(page, "Metric Unit")),
    };
}

static void add_metric(Pool *pool, const CsvRows *page, GArray *sections)
{
    const char *name = text_of(page, "Section Name");
    const MetricSection *last = last_of(sections);
    GArray *metrics = last && g_str_equal(last->name, name) ? last->metrics : NULL;
    if (metrics == NULL) {
        metrics = pool_list(pool, sizeof(Metric));
        g_array_append_vals(sections, &(MetricSection){pool_text(pool, name), metrics}, 1);
    }
    Metric metric = read_metric(pool, page);
    g_array_append_val(metrics, metric);
}

static void add_rule_result(Pool *pool, const CsvRows *page, const MetricSection *section,
                            GArray *results)
{
    const char *rule = text_of(page, "Rule Name");
    const char *type = text_of(page, "Rule Type");
    /* A rule that fails says so, and then prints its traceback as a second result. */
    const RuleResult *last = last_of(results);
    if (g_str_equal(type, "ERR") && last && g_str_equal(last->rule, rule) &&
        g_str_equal(last->type, type)) {
        return;
    }
    const char *scope = text_of(page, "Estimated Speedup Type");
    bool has_scope = g_str_equal(scope, "global") || g_str_equal(scope, "local");
    RuleResult result = {
        .rule = pool_text(pool, rule),
        .type = pool_text(pool, type),
        .message = pool_text(pool, text_of(page, "Rule Description")),
        /* The row has only the section's identifier; its title is on the metrics just before. */
        .section = section ? section->name : pool_text(pool, text_of(page, "Section Name")),
        .speedup_percent = field_number(rows_text(page, "Estimated Speedup")),
        .speedup_scope = has_scope ? pool_text(pool, scope) : NULL,
    };
    g_array_append_val(results, result);
}

void details_page_add_row(Pool *pool, const CsvRows *page, GArray *sections, GArray *rule_results)
{
    if (*text_of(page, "Rule Name") != '\0') {
        add_rule_result(pool, page, last_of(sections), rule_results);
    } else if (*text_of(page, "Metric Name") != '\0') {
        add_metric(pool, page, sections);
    }
}
