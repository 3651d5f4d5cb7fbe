#include "report/present/share/shown_report.h"

#include <math.h>

#include "report/analysis/ncu/kernel_totals.h"
#include "report/format.h"
#include "report/present/share/drawn_flame.h"
#include "report/present/share/shown_source.h"
#include "report/present/share/shown_tables.h"

#define GPUS_MAX 16
#define NOTES_MAX 16
#define FINDINGS_MAX 24
#define KERNELS_MAX 10
#define WHOLE_ROWS 32
#define FINDING_ROWS 10

SharedReport *shared_report_create(Pool *pool, const char *name, const Subject *subject,
                                   const Summary *summary)
{
    SharedReport *report = pool_new(pool, SharedReport);
    *report = (SharedReport){
        .name = censor_path(name),
        .subject = subject,
        .summary = summary,
        .tables = pool_keep(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
        .launches = pool_list(pool, sizeof(SharedLaunch)),
    };
    for (guint i = 0; i < summary->tables->len; i++) {
        const char *table = g_array_index(summary->tables, const char *, i);
        g_ptr_array_add(report->tables,
                        table_compute(pool, subject, table, REPORT_WHOLE, REPORT_ALL_ROWS, NULL));
    }
    if (subject->nsys != NULL) {
        report->python = annotate_python(pool, subject, REPORT_WHOLE);
    }
    return report;
}

void shown_notes_add(Markup *markup, const GArray *notes, size_t offset)
{
    size_t count = MIN(notes->len, markup_room(markup, NOTES_MAX));
    for (size_t i = 0; i < count; i++) {
        markup_add(markup, "<p class=\"note\">");
        markup_prose(markup, G_STRUCT_MEMBER(const char *, list_item(notes, i), offset));
        markup_add(markup, "</p>\n");
    }
    markup_left_out(markup, notes->len - count, "notes");
}

static void add_nsys_figures(Markup *markup, const Summary *summary)
{
    Pool *pool = markup->pool;
    const Repeats *repeats = summary->repeats;
    bool has_cells = summary->cell_time_ns > 0;
    if (repeats != NULL) {
        markup_figure(markup, "Median run", format_ns(repeats->median_ns).text,
                      pool_printf(pool, "from %s to %s", format_ns(repeats->min_ns).text,
                                  format_ns(repeats->max_ns).text),
                      NAN);
    }
    markup_figure(markup, has_cells ? "Run time" : "Duration",
                  format_ns(has_cells ? summary->cell_time_ns : summary->duration_ns).text,
                  repeats != NULL
                      ? "in all runs"
                      : pool_printf(pool, "%s events", format_count(summary->event_count).text),
                  NAN);
    for (size_t i = 0; i < MIN(summary->gpus->len, markup_room(markup, GPUS_MAX)); i++) {
        const GpuUse *gpu = list_item(summary->gpus, i);
        markup_figure(markup, pool_printf(pool, "GPU %d busy", (int)gpu->device),
                      format_ns(gpu->busy_ns).text,
                      pool_printf(pool, "%s of %s", format_share(gpu->busy_share, 1).text,
                                  has_cells ? "the run time" : "its span"),
                      gpu->busy_share);
    }
    if (summary->steps != NULL && summary->steps->typical != NULL) {
        markup_figure(markup, "Typical step", format_ns(summary->steps->typical->total_ns).text,
                      pool_printf(pool, "%s steps", format_count(summary->steps->count).text), NAN);
    }
}

void shown_report_add_overview(Markup *markup, const SharedReport *report)
{
    const Summary *summary = report->summary;
    const char *gpu = summary->gpus->len > 0 ? g_array_index(summary->gpus, GpuUse, 0).name : NULL;
    markup_add(markup, "<p class=\"origin\">%s%s%s</p>\n<div class=\"figures\">",
               tool_title(subject_tool(report->subject)), gpu != NULL ? " · " : "",
               markup_quote(markup, gpu));
    if (report->subject->nsys != NULL) {
        add_nsys_figures(markup, summary);
    } else {
        markup_figure(markup, "Kernel time",
                      summary->duration_ns == NO_NUMBER ? "n/a"
                                                        : format_ns(summary->duration_ns).text,
                      NULL, NAN);
        markup_figure(markup, "Launches", format_count(summary->launches).text, NULL, NAN);
    }
    markup_add(markup, "</div>\n");
    if (summary->unfinished != NULL) {
        markup_add(markup, "<p class=\"card costly\"><b>This run did not finish.</b> %s</p>\n",
                   markup_quote(markup, summary->unfinished));
    }
    if (summary->steps != NULL) {
        markup_add(markup, "<p><b>Steps:</b> ");
        markup_prose(markup, summary->steps->message);
        markup_add(markup, "</p>\n");
    }
    const Manifest *manifest = report->subject->manifest;
    if (manifest != NULL && manifest->synced == SYNCED_NO && summary->gpus->len > 0) {
        markup_add(markup, "<p class=\"note\">The capture did not wait for the GPU, so its last "
                           "work may be missing.</p>\n");
    }
    shown_notes_add(markup, summary->warnings, 0);
    shown_notes_add(markup, summary->dropped, offsetof(Dropped, message));
}

static void add_finding(Markup *markup, const Finding *finding, FindingDrawer *draw,
                        const void *data)
{
    bool is_lesser = finding->minor || finding->is_quiet;
    markup_add(markup, "<article class=\"card%s\"><p><b>",
               finding->cost_ns > 0 && !is_lesser ? " costly" : "");
    markup_prose(markup, finding->lead);
    markup_add(markup, "</b> ");
    markup_prose(markup, finding->detail);
    markup_add(markup, "</p>");
    bool has_fix = !finding->is_quiet && finding->fix != NULL && *finding->fix != '\0';
    bool has_place = draw != NULL && (finding->cost_ns > 0 || finding->lane != NO_NUMBER);
    bool folds = is_lesser && (has_fix || has_place);
    if (folds) {
        markup_add(markup, "<details><summary>More</summary>");
    }
    if (has_fix) {
        markup_add(markup, "<p class=\"fix\"><b>Fix:</b> ");
        markup_prose(markup, finding->fix);
        markup_add(markup, "</p>");
    }
    if (has_place) {
        draw(markup, finding, data);
    }
    if (folds) {
        markup_add(markup, "</details>");
    }
    markup_add(markup, "</article>\n");
}

void shown_findings_add(Markup *markup, const GArray *findings, FindingDrawer *draw,
                        const void *data)
{
    size_t count = MIN(findings->len, markup_room(markup, FINDINGS_MAX));
    for (size_t i = 0; i < count; i++) {
        add_finding(markup, list_item(findings, i), draw, data);
    }
    markup_left_out(markup, findings->len - count, "findings");
    if (count == 0) {
        markup_add(markup, "<p class=\"note\">None of the known causes of slowness shows.</p>\n");
    }
}

static void draw_finding(Markup *markup, const Finding *finding, const void *data)
{
    const NsysIndex *index = data;
    ReportWindow all = {index->overview.start_ns, index->overview.end_ns};
    drawn_timeline_add(markup, &(Drawing){.index = index,
                                          .window = drawn_timeline_around(finding->place, all),
                                          .rows_max = FINDING_ROWS,
                                          .mark = &finding->place,
                                          .lane = finding->lane});
}

static void add_nsys_sections(Markup *markup, const SharedReport *report)
{
    const NsysIndex *index = report->subject->nsys;
    ReportWindow focus = *report->summary->focus;
    markup_section(markup, "Findings");
    shown_findings_add(markup, report->summary->findings, draw_finding, index);
    markup_section(markup, "Timeline");
    drawn_timeline_add(markup, &(Drawing){.index = index,
                                          .window = {focus.start_ns, focus.end_ns + 1},
                                          .rows_max = WHOLE_ROWS,
                                          .lane = NO_NUMBER});
    bool has_text = false;
    for (guint i = 0; i < report->python.lines->len; i++) {
        has_text |= g_array_index(report->python.lines, AnnotatedLine, i).text != NULL;
    }
    if (has_text && censor_allows_source(markup->censor)) {
        markup_section(markup, "Source");
        shown_source_add(markup, &report->python);
    }
    drawn_flame_add(markup, report->subject);
}

static void add_ncu_sections(Markup *markup, const SharedReport *report)
{
    const GArray *kernels = report->summary->kernels;
    size_t count = kernels != NULL ? MIN(kernels->len, markup_room(markup, KERNELS_MAX)) : 0;
    markup_section(markup, "Findings");
    for (size_t i = 0; i < count; i++) {
        const KernelTotal *kernel = list_item(kernels, i);
        markup_add(markup, "<p class=\"card\"><b>%s</b> ",
                   markup_quote(markup, kernel->short_name));
        markup_prose(markup, kernel->message);
        markup_add(markup, "</p>\n");
    }
    markup_left_out(markup, kernels != NULL ? kernels->len - count : 0, "kernels");
    shown_findings_add(markup, report->summary->findings, NULL, NULL);
    if (report->launches->len > 0) {
        markup_section(markup, "Longest kernels");
    }
    for (size_t i = 0; i < MIN(report->launches->len, markup_room(markup, KERNELS_MAX)); i++) {
        shown_launch_add(markup, list_item(report->launches, i));
    }
}

void shown_report_add_sections(Markup *markup, const SharedReport *report)
{
    if (report->subject->nsys != NULL) {
        add_nsys_sections(markup, report);
    } else {
        add_ncu_sections(markup, report);
    }
    if (report->tables->len > 0) {
        markup_section(markup, "Tables");
    }
    for (guint i = 0; i < report->tables->len; i++) {
        shown_table_add(markup, report->tables->pdata[i]);
    }
}
