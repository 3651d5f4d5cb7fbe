#include "report/analysis/gpu/steps_summary.h"

#include "report/format.h"

static void describe_typical(const StepTime *typical, bool has_gpu, GString *text)
{
    g_string_append_printf(text, " A typical one takes %s", format_ns(typical->total_ns).text);
    if (has_gpu) {
        g_string_append_printf(text, ": %s of GPU work", format_ns(typical->gpu_ns).text);
        if (typical->communication_ns > 0) {
            g_string_append_printf(text, ", %s of communication",
                                   format_ns(typical->communication_ns).text);
        }
        g_string_append_printf(text, " and %s with the GPU idle", format_ns(typical->idle_ns).text);
    }
    g_string_append_c(text, '.');
}

const StepsSummary *steps_summarize(Pool *pool, const Steps *steps, ReportWindow window,
                                    bool has_gpu)
{
    StepsSummary *summary = pool_new(pool, StepsSummary);
    const Step *slowest = NULL;
    for (guint i = 0; i < steps->all->len; i++) {
        const Step *step = step_at(steps, i);
        if (step_is_within(step, window)) {
            summary->count++;
            summary->warm_up += step->warm_up;
            summary->slow += step->slow;
            bool is_slower = !slowest || step->time.total_ns > slowest->time.total_ns;
            slowest = step->slow && is_slower ? step : slowest;
        }
    }
    if (summary->count == 0) {
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(format_count(summary->count).text);
    g_string_append(text, summary->count == 1 ? " step, " : " steps, ");
    if (steps->range) {
        g_string_append_printf(text, "each around a range \"%.200s\".", steps->range);
    } else {
        g_string_append(text, "found as a repeating pattern of launches.");
    }
    describe_typical(&steps->typical, has_gpu, text);
    if (summary->warm_up == 1) {
        g_string_append_printf(text, " The first is a warm-up, and takes %s.",
                               format_ns(step_at(steps, steps->warm_up - 1)->time.total_ns).text);
    } else if (summary->warm_up > 1) {
        g_string_append_printf(text, " The first %s are a warm-up.",
                               format_count(summary->warm_up).text);
    }
    if (slowest) {
        g_string_append_printf(
            text, " The slowest%s is %s, at %s.", summary->warm_up > 0 ? " after that" : "",
            step_title(pool, steps, slowest), format_ns(slowest->time.total_ns).text);
    }
    summary->range = pool_text(pool, steps->range);
    summary->typical = pool_keep(pool, g_memdup2(&steps->typical, sizeof steps->typical), g_free);
    summary->message = pool_text(pool, text->str);
    return summary;
}
