#include "report/present/brief_verdict.h"

#include "base/limits.h"
#include "report/format.h"
#include "report/present/brief_tables.h"

void brief_add_runs(Page *page, const Summary *summary)
{
    const Repeats *repeats = summary->repeats;
    if (summary->unfinished != NULL) {
        page_callout(page, TONE_BAD, "This run did not finish.", summary->unfinished, NULL);
    } else if (repeats != NULL) {
        g_autofree char *label = g_strdup_printf("Median of %d run%s", (int)repeats->runs - 1,
                                                 repeats->runs == 2 ? "" : "s");
        g_autofree char *detail =
            g_strdup_printf("from %s to %s, after a warm-up of %s", format_ns(repeats->min_ns).text,
                            format_ns(repeats->max_ns).text, format_ns(repeats->warm_up_ns).text);
        Formatted median = format_ns(repeats->median_ns);
        page_figures(page, &(Figure){label, median.text, detail}, 1);
    }
}

static void add_comparison(Page *page, const Comparison *comparison, const char *lead,
                           size_t rows_max)
{
    static const Tone tones[] = {
        [VERDICT_UNCLEAR] = TONE_PLAIN, [VERDICT_FASTER] = TONE_GOOD, [VERDICT_SLOWER] = TONE_BAD};
    const Judgement *judgement = &comparison->judgement;
    page_callout(page, tones[judgement->verdict], lead, judgement->message, NULL);
    /* The rows of unlike work would be verdicts too. */
    if (judgement->measure != NULL || judgement->is_untimed) {
        brief_add_changes(page, comparison, rows_max);
    }
}

void brief_add_verdict(Page *page, const Comparison *comparison, size_t rows_max)
{
    bool is_unclear = comparison->judgement.verdict == VERDICT_UNCLEAR;
    add_comparison(page, comparison, is_unclear ? "Verdict: unclear." : "Verdict:", rows_max);
}

/* Under ncu a cell's time is mostly that of the replays, so it is not plotted. */
static void add_history(Page *page, const Brief *brief)
{
    const Summary *summary = brief->summary;
    const Manifest *manifest = brief->subject->manifest;
    size_t earlier = manifest != NULL ? json_array_size(manifest->history) : 0;
    if (earlier == 0 || summary->cell_time_ns <= 0 || summary->unfinished != NULL) {
        return;
    }
    int64_t times_ns[LIMIT_HISTORY_CAPTURES + 1];
    size_t count = 0;
    for (size_t i = earlier - MIN(earlier, LIMIT_HISTORY_CAPTURES); i < earlier; i++) {
        times_ns[count++] = json_get_int(json_array_get(manifest->history, i), "time_ns");
    }
    times_ns[count++] = summary->repeats ? summary->repeats->median_ns : summary->cell_time_ns;
    g_autofree char *label = g_strdup_printf("The last %zu captures", count);
    page_plot(page, label, times_ns, count);
}

void brief_add_progress(Page *page, const Brief *brief, size_t rows_max)
{
    if (brief->comparison != NULL) {
        /* With no verdict, a few rows past the threshold would be more chance than news. */
        bool is_unclear = brief->comparison->judgement.verdict == VERDICT_UNCLEAR;
        add_comparison(page, brief->comparison,
                       brief->baseline_is_pinned ? "Against the pinned baseline:"
                                                 : "Since the last capture:",
                       is_unclear ? 0 : rows_max);
    }
    add_history(page, brief);
}

void brief_add_baseline_buttons(Page *page, const Brief *brief)
{
    if (brief->id != NULL && brief->comparison != NULL) {
        page_button(page,
                    brief->baseline_is_pinned ? "Compare with baseline" : "Compare with previous",
                    "cellsight:compare",
                    json_pack("{s:s, s:s}", "base", brief->baseline_id, "new", brief->id));
    }
    if (brief->id != NULL && brief->can_be_pinned) {
        page_switch(page, "Pin as baseline", "cellsight-pin", brief->id);
    }
}
