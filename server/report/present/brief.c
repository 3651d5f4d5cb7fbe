#include "report/present/brief.h"

#include "report/analysis/ranks/job.h"
#include "report/format.h"
#include "report/present/brief_measures.h"
#include "report/present/brief_ranks.h"
#include "report/present/brief_source.h"
#include "report/present/brief_tables.h"
#include "report/present/brief_verdict.h"
#include "report/workload.h"

typedef struct {
    size_t findings;
    size_t rows;
    size_t changes;
    size_t notes;
    size_t gpus;
} Lengths;

static const Lengths short_lengths = {
    .findings = 3, .rows = 5, .changes = 3, .notes = 3, .gpus = 4};
static const Lengths long_lengths = {
    .findings = 10, .rows = 10, .changes = BRIEF_CHANGES_MAX, .notes = 20, .gpus = 64};

/* What a verdict goes by: the time of a program's runs. 0 for any other report. */
static int64_t time_of_program(Pool *pool, const Manifest *manifest)
{
    Workload workload = workload_read(pool, manifest != NULL ? manifest->cells : NULL);
    int64_t total_ns = 0;
    for (guint i = 0; workload.is_program && i < workload.passes->len; i++) {
        total_ns = sum_capped(total_ns, g_array_index(workload.passes, Pass, i).total_ns);
    }
    return total_ns;
}

static void add_nsys_figures(Page *page, const Brief *brief, const Lengths *lengths)
{
    const Summary *summary = brief->summary;
    g_autoptr(Pool) pool = pool_create();
    GArray *figures = pool_list(pool, sizeof(Figure));
    bool has_cells = summary->cell_time_ns > 0;
    int64_t program_ns = time_of_program(pool, brief->subject->manifest);
    int64_t whole_ns = program_ns > 0 ? program_ns : summary->duration_ns;
    const char *whole = program_ns > 0 ? "Elapsed time" : "Duration";
    Formatted time = format_ns(has_cells ? summary->cell_time_ns : whole_ns);
    g_array_append_vals(figures,
                        &(Figure){has_cells ? "Cell time" : whole, time.text,
                                  summary->repeats ? "in all runs" : NULL},
                        1);
    for (size_t i = 0; i < MIN(summary->gpus->len, lengths->gpus); i++) {
        const GpuUse *gpu = list_item(summary->gpus, i);
        Figure figure = {
            .label = pool_printf(pool, "GPU %d busy", (int)gpu->device),
            .value = pool_text(pool, format_ns(gpu->busy_ns).text),
            .detail = pool_printf(pool, "%s of %s", format_share(gpu->busy_share, 1).text,
                                  has_cells ? "the cell time" : "its span"),
        };
        g_array_append_val(figures, figure);
    }
    page_figures(page, list_item(figures, 0), figures->len);
}

static void add_ncu_figures(Page *page, const Summary *summary)
{
    const char *gpu = summary->gpus->len > 0 ? g_array_index(summary->gpus, GpuUse, 0).name : NULL;
    g_autofree char *on_gpu = gpu ? g_strconcat("on ", gpu, NULL) : NULL;
    Formatted time = format_ns(summary->duration_ns);
    Formatted launches = format_count(summary->launches);
    const Figure figures[] = {
        {"Kernel time", summary->duration_ns == NO_NUMBER ? "n/a" : time.text, NULL},
        {"Launches", launches.text, on_gpu},
    };
    page_figures(page, figures, G_N_ELEMENTS(figures));
}

static void add_findings(Page *page, const Summary *summary, const Lengths *lengths)
{
    for (size_t i = 0; i < MIN(summary->findings->len, lengths->findings); i++) {
        const Finding *finding = list_item(summary->findings, i);
        if (finding->is_quiet) {
            continue;
        }
        if (finding->minor) {
            page_note(page, "%s %s", finding->lead, finding->detail);
        } else {
            page_callout(page, finding->cost_ns > 0 ? TONE_BAD : TONE_PLAIN, finding->lead,
                         finding->detail, finding->fix);
        }
    }
}

static void add_quiet_findings(Page *page, const Summary *summary)
{
    for (size_t i = 0; i < summary->findings->len; i++) {
        const Finding *finding = list_item(summary->findings, i);
        if (finding->is_quiet) {
            page_note(page, "%s %s", finding->lead, finding->detail);
        }
    }
}

/* Each of `notes` has its text at `offset`. */
static void add_notes(Page *page, const GArray *notes, size_t offset, const Lengths *lengths)
{
    size_t shown = MIN(notes->len, lengths->notes);
    for (size_t i = 0; i < shown; i++) {
        page_note(page, "%s", G_STRUCT_MEMBER(const char *, list_item(notes, i), offset));
    }
    if (shown < notes->len) {
        page_note(page, "The report has %zu more such notes.", notes->len - shown);
    }
}

static bool has_table(const Summary *summary, const char *name)
{
    for (guint i = 0; i < summary->tables->len; i++) {
        if (g_str_equal(g_array_index(summary->tables, const char *, i), name)) {
            return true;
        }
    }
    return false;
}

static void add_closing(Page *page, const Brief *brief)
{
    const Manifest *manifest = brief->subject->manifest;
    if (manifest != NULL && manifest->synced == SYNCED_NO && brief->summary->gpus->len > 0) {
        page_note(page, "The capture did not wait for the GPU, so its last work may be missing.");
    }
    if (brief->file != NULL) {
        page_command(page, "To open the whole report:", "cellsight view", brief->file);
    }
    if (brief->id != NULL && has_table(brief->summary, "functions")) {
        page_button(page, "Flame graph", "cellsight:open-report",
                    json_pack("{s:s, s:s}", "id", brief->id, "view", "flame"));
    }
    if (brief->id != NULL) {
        page_button(page, "Open report", "cellsight:open-report",
                    json_pack("{s:s}", "id", brief->id));
    }
    brief_add_baseline_buttons(page, brief);
}

static void add_window(Page *page, ReportWindow window)
{
    Formatted start = format_ns(window.start_ns);
    Formatted end = format_ns(window.end_ns);
    const char *from = window.start_ns == REPORT_WHOLE.start_ns ? "the start" : start.text;
    const char *to = window.end_ns == REPORT_WHOLE.end_ns ? "the end" : end.text;
    g_autofree char *span = g_strdup_printf("from %s to %s", from, to);
    page_figures(page, &(Figure){"Window", span, NULL}, 1);
}

/* Tables and notes say this themselves. */
static void add_left_out(Page *page, const Summary *summary, size_t rows_max)
{
    size_t findings = 0;
    for (size_t i = rows_max; i < summary->findings->len; i++) {
        findings += !g_array_index(summary->findings, Finding, i).is_quiet;
    }
    size_t kernels = summary->kernels != NULL ? summary->kernels->len : 0;
    size_t gpus = summary->kernels == NULL ? summary->gpus->len : 0;
    const struct {
        const char *word;
        size_t count;
    } lists[] = {{"finding", findings},
                 {"kernel", kernels - MIN(kernels, rows_max)},
                 {"GPU", gpus - MIN(gpus, rows_max)}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (lists[i].count > 0) {
            page_note(page, "The report has %zu more %s%s.", lists[i].count, lists[i].word,
                      lists[i].count == 1 ? "" : "s");
        }
    }
}

json_t *brief_of_report(const Brief *brief)
{
    size_t most = brief->rows_max;
    const Lengths asked = {most, most, most, most, most};
    const Lengths *usual = brief->is_longer ? &long_lengths : &short_lengths;
    const Lengths *lengths = most > 0 ? &asked : usual;
    const Summary *summary = brief->summary;
    ToolKind tool = subject_tool(brief->subject);
    g_auto(Page) page = {0};
    page_init(&page, brief->name, tool_title(tool));
    if (brief->window != NULL) {
        add_window(&page, *brief->window);
    }
    if (brief->window == NULL || summary->unfinished != NULL) {
        brief_add_runs(&page, summary);
    }
    if (tool == TOOL_NCU) {
        add_ncu_figures(&page, summary);
    } else {
        add_nsys_figures(&page, brief, lengths);
    }
    if (brief->window == NULL) {
        brief_add_progress(&page, brief, lengths->changes);
    }
    brief_add_kernels(&page, summary, lengths->findings);
    add_findings(&page, summary, lengths);
    if (most > 0) {
        add_left_out(&page, summary, most);
    }
    if (summary->steps != NULL) {
        page_callout(&page, TONE_PLAIN, "Steps:", summary->steps->message, NULL);
    }
    if (has_table(summary, "ranks")) {
        g_autoptr(Pool) scratch = pool_create();
        brief_add_ranks(&page, job_of_report(scratch, brief->subject), brief_window(brief),
                        lengths->rows);
    }
    /* A listing is of whole cells. The table of lines says the same of a part. */
    bool has_all_lines =
        most == 0 && brief->window == NULL && brief_add_source(&page, brief->subject, summary);
    bool has_all_cells = brief->is_longer && most == 0 && brief->window == NULL &&
                         brief_add_cells(&page, brief->subject, summary);
    brief_add_tables(&page, brief->subject, summary, brief_window(brief), lengths->rows,
                     brief->is_longer, has_all_lines, has_all_cells);
    brief_add_counters(&page, brief->subject, summary, brief_window(brief), lengths->rows);
    add_quiet_findings(&page, summary);
    add_notes(&page, summary->warnings, 0, lengths);
    add_notes(&page, summary->dropped, offsetof(Dropped, message), lengths);
    if (brief->is_longer) {
        add_notes(&page, summary->diagnostics, offsetof(ToolMessage, message), lengths);
    }
    add_closing(&page, brief);
    return page_bundle(&page);
}

json_t *brief_of_comparison(const Comparison *comparison, const char *base_name,
                            const char *new_name, size_t rows_max)
{
    g_autofree char *title = g_strdup_printf("%s → %s", base_name, new_name);
    g_auto(Page) page = {0};
    page_init(&page, title, tool_title(tool_from_name(comparison->tool)));
    brief_add_verdict(&page, comparison, rows_max);
    add_notes(&page, comparison->warnings, 0, &long_lengths);
    return page_bundle(&page);
}
