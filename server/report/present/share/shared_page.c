#include "report/present/share/shared_page.h"

#include "report/format.h"
#include "report/present/share/shown_tables.h"

#define SIDE_ROWS 8

static void write_report(Markup *markup, const void *report)
{
    shown_report_add_overview(markup, report);
    shown_report_add_sections(markup, report);
}

void shared_page_of_report(GString *out, const SharedReport *report, bool with_source)
{
    g_autoptr(Pool) pool = pool_create();
    markup_write_page(out, censor_create(pool, &report->subject, 1, with_source), report->name,
                      write_report, report);
}

static void add_side_of_measure(Markup *markup, const char *side, int64_t ns, double longest_ns,
                                const char *tone)
{
    markup_add(markup, "<span>%s</span>", side);
    markup_bar(markup, (double)MAX(ns, 0) / longest_ns, tone);
    markup_add(markup, "<span>%s</span>", ns == NO_NUMBER ? "–" : format_ns(ns).text);
}

static void add_measure(Markup *markup, const Total *measure)
{
    const Difference *difference = &measure->difference;
    double longest_ns = (double)MAX(MAX(difference->base_ns, difference->new_ns), 1);
    bool has_ratio = difference->change == TREND_FASTER || difference->change == TREND_SLOWER;
    markup_add(markup, "<div class=\"measure\"><h3>%s <span>%s</span></h3>",
               markup_quote(markup, measure->label),
               has_ratio ? format_change(difference->base_ns, difference->new_ns).text
               : difference->change == TREND_SAME ? "within noise"
                                                  : trend_words[difference->change]);
    add_side_of_measure(markup, "Before", difference->base_ns, longest_ns, "same");
    add_side_of_measure(markup, "After", difference->new_ns, longest_ns,
                        has_ratio ? trend_words[difference->change] : "same");
    markup_add(markup, "</div>\n");
}

void shared_page_add_verdict(Markup *markup, const Comparison *comparison)
{
    const Judgement *judgement = &comparison->judgement;
    markup_add(markup, "<article class=\"card verdict %s\"><p><b>%s</b> ",
               verdict_words[judgement->verdict],
               judgement->verdict == VERDICT_UNCLEAR ? "Verdict: unclear." : "Verdict:");
    markup_prose(markup, judgement->message);
    markup_add(markup, "</p><div class=\"figures\">");
    for (guint i = 0; i < judgement->measures->len; i++) {
        add_measure(markup, list_item(judgement->measures, i));
    }
    markup_add(markup, "</div></article>\n");
    shown_notes_add(markup, comparison->warnings, 0);
    if (comparison->rows->len > 0) {
        markup_section(markup, "Changes");
        if (judgement->measure == NULL && !judgement->is_untimed) {
            markup_add(markup, "<p class=\"note\">The reports could not be compared as a whole, so "
                               "a row's change may only be one in the amount of work.</p>\n");
        }
        shown_changes_add(markup, comparison);
    }
}

typedef struct {
    const Comparison *comparison;
    const SharedReport *sides[2];
} SharedComparison;

static const char *const side_names[] = {"Before", "After"};

static void add_side_by_side(Markup *markup, const SharedReport *const *sides)
{
    int64_t longest_ns = 0;
    for (size_t i = 0; i < 2; i++) {
        const ReportWindow *focus = sides[i]->summary->focus;
        longest_ns = MAX(longest_ns, focus->end_ns - focus->start_ns);
    }
    markup_section(markup, "On one scale");
    for (size_t i = 0; i < 2; i++) {
        int64_t start_ns = sides[i]->summary->focus->start_ns;
        markup_add(markup, "<h3>%s</h3>\n", side_names[i]);
        drawn_timeline_add(markup, &(Drawing){.index = sides[i]->subject->nsys,
                                              .window = {start_ns, start_ns + longest_ns + 1},
                                              .offset_ns = -start_ns,
                                              .rows_max = SIDE_ROWS,
                                              .lane = NO_NUMBER});
    }
}

static void write_comparison(Markup *markup, const void *data)
{
    const SharedComparison *shared = data;
    shared_page_add_verdict(markup, shared->comparison);
    if (shared->sides[0]->subject->nsys != NULL) {
        add_side_by_side(markup, shared->sides);
    }
    for (size_t i = 0; i < 2; i++) {
        markup_begin_part(markup, side_names[i], shared->sides[i]->name);
        shown_report_add_overview(markup, shared->sides[i]);
        shown_report_add_sections(markup, shared->sides[i]);
        markup_end_part(markup);
    }
}

void shared_page_of_comparison(GString *out, const Comparison *comparison, const SharedReport *base,
                               const SharedReport *new, bool with_source)
{
    g_autoptr(Pool) pool = pool_create();
    const Subject *subjects[] = {base->subject, new->subject};
    markup_write_page(out, censor_create(pool, subjects, G_N_ELEMENTS(subjects), with_source),
                      pool_printf(pool, "%s → %s", base->name, new->name), write_comparison,
                      &(SharedComparison){comparison, {base, new}});
}
