#include "report/present/share/shared_job.h"

#include <math.h>

#include "report/analysis/ranks/job_rows.h"
#include "report/analysis/sets/folded_row.h"
#include "report/analysis/sets/set_tables.h"
#include "report/analysis/summary.h"
#include "report/format.h"
#include "report/order.h"
#include "report/present/share/shown_tables.h"

#define WHOLE_RANKS_MAX 64
#define FINDING_RANKS_MAX 8
#define FINDING_ROWS 6
#define DETAILED_MEMBERS_MAX 4

/* What a page shows of a job, worked out once. */
typedef struct {
    SharedJob job;
    GArray *findings;
    GArray *order;     /* Of Lateness. */
    GPtrArray *tables; /* Of Table. */
    GArray *details;   /* Of Detailed. */
} JobPage;

typedef struct {
    guint rank; /* A position in the job. */
    int64_t late_ns;
} Lateness;

typedef struct {
    const char *title;
    const SharedReport *report;
} Detailed;

static void list_subjects(const Job *job, GPtrArray *subjects)
{
    for (guint i = 0; i < job->members->len; i++) {
        g_ptr_array_add(subjects, &job_member(job, i)->subject);
    }
}

/* "Rank 2", or "Ranks from 2" for a file that holds several. */
static const char *member_title(Pool *pool, const Job *job, guint member)
{
    const Rank *only = NULL;
    for (guint i = 0; i < job->ranks->len; i++) {
        if (job_rank(job, i)->member == member && only != NULL) {
            return pool_printf(pool, "Ranks from %d", (int)only->number);
        }
        only = job_rank(job, i)->member == member ? job_rank(job, i) : only;
    }
    return only != NULL ? pool_printf(pool, "Rank %d", (int)only->number) : "No rank";
}

static const char *without_host(Pool *pool, const char *text, const Rank *rank)
{
    GString *copy = g_string_new(text);
    g_autofree char *where = g_strconcat(" on ", rank->host, NULL);
    g_string_replace(copy, where, "", 1);
    return pool_keep(pool, g_string_free(copy, false), g_free);
}

/* A straggler's finding names its host. */
static GArray *list_findings(Pool *pool, SharedJob shared)
{
    const Job *job = shared.lanes->job;
    GArray *findings =
        pool_keep(pool, g_array_copy(shared.summary->findings), (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < findings->len; i++) {
        Finding *finding = list_item(findings, i);
        for (guint j = 0; g_str_equal(finding->id, "straggler") && j < job->ranks->len; j++) {
            const Rank *rank = job_rank(job, j);
            if (rank->number == finding->rank && rank->host != NULL) {
                finding->message = without_host(pool, finding->message, rank);
                finding->detail = without_host(pool, finding->detail, rank);
            }
        }
    }
    return findings;
}

static double lateness_weight(const void *lateness)
{
    return (double)((const Lateness *)lateness)->late_ns;
}

static JobPage job_page_prepare(Pool *pool, SharedJob shared, size_t details_max)
{
    const Job *job = shared.lanes->job;
    JobPage page = {shared, list_findings(pool, shared), pool_list(pool, sizeof(Lateness)),
                    pool_keep(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
                    pool_list(pool, sizeof(Detailed))};
    for (guint i = 0; i < shared.summary->tables->len; i++) {
        const char *name = g_array_index(shared.summary->tables, const char *, i);
        g_ptr_array_add(page.tables, set_table_compute(pool, shared.lanes, name, REPORT_WHOLE,
                                                       REPORT_ALL_ROWS, NULL));
    }
    for (guint i = 0; i < job->ranks->len; i++) {
        Lateness lateness = {i, MAX(g_array_index(shared.summary->ranks, RankRow, i).late_ns, 0)};
        g_array_append_val(page.order, lateness);
    }
    order_by_weight(page.order, lateness_weight);
    g_autofree bool *is_detailed = g_new0(bool, job->members->len);
    for (guint i = 0; i < page.order->len && page.details->len < details_max; i++) {
        guint position = job_rank(job, g_array_index(page.order, Lateness, i).rank)->member;
        const Member *member = job_member(job, position);
        if (!is_detailed[position]) {
            const Summary *summary = summary_compute(pool, &member->subject, REPORT_WHOLE, NULL);
            Detailed detailed = {
                member_title(pool, job, position),
                shared_report_create(pool, member->name, &member->subject, summary)};
            g_array_append_val(page.details, detailed);
            is_detailed[position] = true;
        }
    }
    return page;
}

/* The parts are stacked, so the tallest is drawn first. */
static void add_rank_row(Markup *markup, const Rank *rank, FoldedRow row, bool is_chosen)
{
    static const char *const tones[FOLD_COUNT] = {
        [FOLD_WORKING] = "gpu_busy", [FOLD_WAITING] = "waits", [FOLD_TRANSFER] = "transfers"};
    markup_add(markup,
               "<div class=\"row%s\"><span>Rank %d</span><div>"
               "<svg viewBox=\"0 0 %d 100\" preserveAspectRatio=\"none\">",
               is_chosen ? " chosen" : "", (int)rank->number, DRAWING_WIDTH_PX);
    for (int top = FOLD_COUNT - 1; top >= 0; top--) {
        int64_t levels[DRAWING_WIDTH_PX] = {0};
        for (int fold = 0; fold <= top; fold++) {
            for (size_t x = 0; x < DRAWING_WIDTH_PX; x++) {
                levels[x] += row.levels[fold][x];
            }
        }
        drawn_timeline_levels(markup, levels, tones[top]);
    }
    markup_add(markup, "</svg></div></div>\n");
}

/* With no room for all, those that held the others up most. `chosen` is a number, or NO_NUMBER. */
static void draw_ranks(Markup *markup, const JobPage *page, const Drawing *drawing, int64_t chosen)
{
    const Job *job = page->job.lanes->job;
    g_autoptr(Pool) pool = pool_create();
    size_t count = MIN(job->ranks->len, markup_room(markup, drawing->rows_max));
    g_autofree bool *is_shown = g_new0(bool, job->ranks->len);
    for (size_t i = 0; i < count; i++) {
        is_shown[g_array_index(page->order, Lateness, i).rank] = true;
    }
    RowPainter *painter = row_painter_create(pool, job, drawing->window, DRAWING_WIDTH_PX);
    drawn_timeline_begin(markup, drawing);
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        if (is_shown[i]) {
            add_rank_row(markup, rank, row_painter_paint(painter, rank), rank->number == chosen);
        }
    }
    drawn_timeline_end(markup, drawing);
    markup_add(markup, "<p class=\"note\"><i class=\"key gpu_busy\"></i> Working "
                       "<i class=\"key waits\"></i> Waiting for the last rank "
                       "<i class=\"key transfers\"></i> Transferring</p>\n");
    markup_left_out(markup, job->ranks->len - count, "ranks");
}

/* All ranks, and under them the one that the finding is about. */
static void draw_finding(Markup *markup, const Finding *finding, const void *data)
{
    const JobPage *page = data;
    const SetLanes *lanes = page->job.lanes;
    ReportWindow window = drawn_timeline_around(finding->place, page->job.summary->events);
    draw_ranks(markup, page,
               &(Drawing){.window = window, .rows_max = FINDING_RANKS_MAX, .mark = &finding->place},
               finding->rank);
    if (finding->lane < 0 || finding->lane >= lanes->origins->len) {
        return;
    }
    const LaneOrigin *origin = list_item(lanes->origins, (size_t)finding->lane);
    const Rank *rank = job_rank(lanes->job, origin->rank);
    ReportWindow place = rank_window(lanes->job, rank, finding->place);
    markup_add(markup, "<h3>Rank %d</h3>", (int)rank->number);
    drawn_timeline_add(markup,
                       &(Drawing){.index = rank_index(lanes->job, rank),
                                  .window = rank_window(lanes->job, rank, window),
                                  .offset_ns = job_member(lanes->job, rank->member)->offset_ns,
                                  .rows_max = FINDING_ROWS,
                                  .mark = &place,
                                  .lane = origin->lane == NO_ID ? NO_NUMBER : origin->lane});
}

static void add_overview(Markup *markup, const SetSummary *summary)
{
    markup_add(markup, "<p class=\"origin\">%s · the ranks of one job</p><div class=\"figures\">",
               tool_title(TOOL_NSYS));
    markup_figure(markup, "Duration", format_ns(summary->duration_ns).text,
                  pool_printf(markup->pool, "%s events", format_count(summary->event_count).text),
                  NAN);
    markup_figure(markup, "Ranks", format_count(summary->ranks->len).text, NULL, NAN);
    markup_add(markup, "</div>\n");
    GArray *notes = pool_list(markup->pool, sizeof(char *));
    for (guint i = 0; i < summary->problems->len; i++) {
        const Problem *problem = list_item(summary->problems, i);
        /* Why a file cannot be read may be in the tool's words, and has its path. */
        const char *note = g_str_equal(problem->kind, "damaged")
                               ? pool_printf(markup->pool, "%s could not be read, and is left out.",
                                             censor_path(problem->name))
                               : problem->message;
        g_array_append_vals(notes, (const void *)&note, 1);
    }
    g_array_append_vals(notes, (const void *)&summary->alignment->message, 1);
    g_array_append_vals(notes, summary->warnings->data, summary->warnings->len);
    shown_notes_add(markup, notes, 0);
}

static void write_job(Markup *markup, const void *data)
{
    const JobPage *page = data;
    ReportWindow all = page->job.summary->events;
    add_overview(markup, page->job.summary);
    markup_section(markup, "Findings");
    shown_findings_add(markup, page->findings, draw_finding, page);
    markup_section(markup, "Timeline");
    draw_ranks(markup, page,
               &(Drawing){.window = {all.start_ns, all.end_ns + 1}, .rows_max = WHOLE_RANKS_MAX},
               NO_NUMBER);
    markup_section(markup, "Tables");
    for (guint i = 0; i < page->tables->len; i++) {
        shown_table_add(markup, page->tables->pdata[i]);
    }
    size_t count = MIN(page->details->len, markup_room(markup, DETAILED_MEMBERS_MAX));
    for (size_t i = 0; i < count; i++) {
        const Detailed *detailed = list_item(page->details, i);
        markup_begin_part(markup, detailed->title, detailed->report->name);
        shown_report_add_overview(markup, detailed->report);
        shown_report_add_sections(markup, detailed->report);
        markup_end_part(markup);
    }
    markup_left_out(markup, count > 0 ? page->job.lanes->job->members->len - count : 0, "reports");
}

static const Censor *censor_jobs(Pool *pool, const SharedJob *jobs, size_t count, bool with_source)
{
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        list_subjects(jobs[i].lanes->job, subjects);
    }
    return censor_create(pool, (const Subject *const *)subjects->pdata, subjects->len, with_source);
}

void shared_job_page(GString *out, SharedJob job, bool with_source)
{
    g_autoptr(Pool) pool = pool_create();
    JobPage page = job_page_prepare(pool, job, DETAILED_MEMBERS_MAX);
    markup_write_page(out, censor_jobs(pool, &job, 1, with_source), job.summary->name, write_job,
                      &page);
}

typedef struct {
    const Comparison *comparison;
    JobPage sides[2];
} JobsPage;

static void write_comparison(Markup *markup, const void *data)
{
    const JobsPage *page = data;
    shared_page_add_verdict(markup, page->comparison);
    for (size_t i = 0; i < G_N_ELEMENTS(page->sides); i++) {
        markup_begin_part(markup, i == 0 ? "Before" : "After", page->sides[i].job.summary->name);
        write_job(markup, &page->sides[i]);
        markup_end_part(markup);
    }
}

void shared_job_comparison(GString *out, const Comparison *comparison, SharedJob base,
                           SharedJob new, bool with_source)
{
    g_autoptr(Pool) pool = pool_create();
    const SharedJob jobs[] = {base, new};
    JobsPage page = {comparison, {job_page_prepare(pool, base, 0), job_page_prepare(pool, new, 0)}};
    markup_write_page(out, censor_jobs(pool, jobs, G_N_ELEMENTS(jobs), with_source),
                      pool_printf(pool, "%s → %s", base.summary->name, new.summary->name),
                      write_comparison, &page);
}

Trace *shared_job_trace(Pool *pool, SharedJob shared, bool with_source)
{
    const Job *job = shared.lanes->job;
    GArray *reports = pool_list(pool, sizeof(TracedReport));
    for (guint i = 0; i < job->members->len; i++) {
        const Member *member = job_member(job, i);
        if (member->subject.nsys != NULL) {
            TracedReport report = {&member->subject, member_title(pool, job, i), member->offset_ns};
            g_array_append_val(reports, report);
        }
    }
    return trace_create(pool, reports, list_findings(pool, shared), with_source);
}
