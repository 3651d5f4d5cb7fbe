/* The page that `export --html` writes. Each function appends a whole one to `out`. */
#pragma once

#include "report/analysis/compare.h"
#include "report/present/share/shown_report.h"

void shared_page_of_report(GString *out, const SharedReport *report, bool with_source);

void shared_page_of_comparison(GString *out, const Comparison *comparison, const SharedReport *base,
                               const SharedReport *new, bool with_source);

/* For a page that compares other things than two reports: the verdict, with its measures. */
void shared_page_add_verdict(Markup *markup, const Comparison *comparison);
