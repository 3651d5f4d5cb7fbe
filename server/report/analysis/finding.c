#include "report/analysis/finding.h"

#include "report/format.h"

void findings_add(Pool *pool, GArray *findings, Finding finding)
{
    finding.id = pool_text(pool, finding.id);
    finding.title = pool_text(pool, finding.title);
    finding.message = pool_text(pool, finding.message);
    finding.fix = pool_text(pool, finding.fix);
    finding.code = pool_text(pool, finding.code);

    size_t length = strlen(finding.title);
    Formatted cost = format_ns(finding.cost_ns);
    finding.detail = finding.message;
    if (g_str_has_prefix(finding.message, finding.title) && finding.message[length] == ' ') {
        finding.lead = finding.title;
        finding.detail += length + 1;
    } else if (finding.cost_ns > 0 && strstr(finding.message, cost.text) == NULL) {
        finding.lead = pool_printf(pool, "%s (%s).", finding.title, cost.text);
    } else {
        finding.lead = pool_printf(pool, "%s.", finding.title);
    }
    g_array_append_val(findings, finding);
}

void finding_make_minor(Pool *pool, Finding *finding)
{
    finding->minor = true;
    finding->lead = pool_printf(pool, "Minor: %s", finding->lead);
}
