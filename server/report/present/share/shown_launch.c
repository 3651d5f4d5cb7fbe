#include "report/present/share/shown_launch.h"

#include <math.h>

#include "report/format.h"
#include "report/present/share/shown_source.h"

#define ADVICE_MAX 12
#define SECTIONS_MAX 32
#define METRICS_MAX 64
#define PERCENT 100
/* From here on a metric's decimals say nothing. */
#define WHOLE_NUMBER_MIN 1000

static void add_gauge(Markup *markup, const char *label, double percent, const char *note)
{
    if (isfinite(percent)) {
        markup_figure(markup, label, format_share(percent, PERCENT).text, note, percent / PERCENT);
    }
}

static void add_figures(Markup *markup, const GpuLaunch *launch)
{
    double possible = launch->theoretical_occupancy_percent;
    markup_add(markup, "<div class=\"figures\">");
    markup_figure(markup, "Duration",
                  launch->duration_ns > 0 ? format_ns(launch->duration_ns).text : "n/a", NULL, NAN);
    add_gauge(markup, "Compute throughput", launch->compute_percent, "of peak");
    add_gauge(markup, "Memory throughput", launch->memory_percent, "of peak");
    add_gauge(markup, "Occupancy", launch->achieved_occupancy_percent,
              isfinite(possible) ? pool_printf(markup->pool, "of %s possible",
                                               format_share(possible, PERCENT).text)
                                 : NULL);
    markup_add(markup, "</div>\n");
}

static void add_advice(Markup *markup, const GArray *all)
{
    size_t count = MIN(all->len, markup_room(markup, ADVICE_MAX));
    for (size_t i = 0; i < count; i++) {
        const Advice *advice = list_item(all, i);
        markup_add(markup, "<details><summary>%s <span>", markup_quote(markup, advice->title));
        if (advice->overruled) {
            markup_add(markup, "does not help with what bounds this launch");
        } else if (isfinite(advice->result.speedup_percent)) {
            markup_add(markup, "ncu estimates a gain of %s%s",
                       format_share(advice->result.speedup_percent, PERCENT).text,
                       g_strcmp0(advice->result.speedup_scope, "local") == 0 ? " in this part"
                                                                             : "");
        }
        markup_add(markup, "</span></summary><p>");
        markup_prose(markup, advice->result.message);
        markup_add(markup, "</p></details>\n");
    }
    markup_left_out(markup, all->len - count, "pieces of advice");
}

static const char *format_reading(Markup *markup, Reading reading)
{
    if (reading.text != NULL || !isfinite(reading.number)) {
        return reading.text != NULL ? markup_quote(markup, reading.text) : "n/a";
    }
    double size = fabs(reading.number);
    return size >= WHOLE_NUMBER_MIN && size < (double)NCU_INTEGER_MAX
               ? pool_text(markup->pool, format_count(llround(reading.number)).text)
               : pool_printf(markup->pool, "%.4g", reading.number);
}

static void add_metrics(Markup *markup, const GArray *sections)
{
    size_t left_out = 0;
    markup_add(markup, "<details><summary>Metrics</summary><div class=\"metrics\">");
    for (guint i = 0; i < sections->len; i++) {
        const MetricSection *section = list_item(sections, i);
        size_t count = i < markup_room(markup, SECTIONS_MAX)
                           ? MIN(section->metrics->len, markup_room(markup, METRICS_MAX))
                           : 0;
        left_out += section->metrics->len - count;
        if (count == 0) {
            continue;
        }
        markup_add(markup,
                   "<table><thead><tr><th class=\"word\" colspan=\"3\">%s</th></tr></thead>",
                   markup_quote(markup, section->name));
        for (size_t j = 0; j < count; j++) {
            const Metric *metric = list_item(section->metrics, j);
            markup_add(markup,
                       "<tr><td class=\"name\" title=\"%s\">%s</td><td>%s</td>"
                       "<td class=\"word\">%s</td></tr>\n",
                       markup_quote(markup, metric->name), markup_quote(markup, metric->name),
                       format_reading(markup, metric->value), markup_quote(markup, metric->unit));
        }
        markup_add(markup, "</table>");
    }
    markup_add(markup, "</div>");
    markup_left_out(markup, left_out, "metrics");
    markup_add(markup, "</details>\n");
}

void shown_launch_add(Markup *markup, const SharedLaunch *shared)
{
    const LaunchDetails *details = shared->details;
    const GpuLaunch *launch = &details->launch;
    markup_add(markup, "<article class=\"card\"><h3 title=\"%s\">%s <span>launch %" G_GINT64_FORMAT,
               markup_quote(markup, launch->name), markup_quote(markup, launch->short_name),
               launch->id);
    if (launch->grid != NULL && launch->block != NULL) {
        markup_add(markup, " · grid %s · block %s", markup_quote(markup, launch->grid),
                   markup_quote(markup, launch->block));
    }
    markup_add(markup, "</span></h3><p>");
    markup_prose(markup, details->bound);
    markup_add(markup, "</p>");
    add_figures(markup, launch);
    shown_source_add(markup, &shared->source);
    add_advice(markup, details->advice);
    if (details->sections->len > 0) {
        add_metrics(markup, details->sections);
    }
    markup_add(markup, "</article>\n");
}
