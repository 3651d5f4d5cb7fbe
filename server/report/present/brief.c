#include "report/present/brief.h"

#include "base/json.h"
#include "report/analysis/compare.h"
#include "report/format.h"
#include "report/present/brief_tables.h"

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
    .findings = 10, .rows = 10, .changes = 15, .notes = 20, .gpus = 64};

static void add_figure(GArray *figures, GStringChunk *texts, Figure figure)
{
    figure.label = g_string_chunk_insert(texts, figure.label);
    figure.value = g_string_chunk_insert(texts, figure.value);
    figure.detail = figure.detail ? g_string_chunk_insert(texts, figure.detail) : NULL;
    g_array_append_val(figures, figure);
}

static void add_nsys_figures(Page *page, const json_t *summary, const Lengths *lengths)
{
    g_autoptr(GArray) figures = g_array_new(false, false, sizeof(Figure));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(FORMATTED_BYTES);
    int64_t cells_ns = compare_cell_time_ns(summary);
    int64_t time_ns = cells_ns > 0 ? cells_ns : json_get_int(summary, "duration_ns");
    add_figure(figures, texts,
               (Figure){.label = cells_ns > 0 ? "Cell time" : "Duration",
                        .value = format_ns(time_ns).text});

    const json_t *gpus = json_object_get(summary, "gpus");
    for (size_t i = 0; i < MIN(json_array_size(gpus), lengths->gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        int64_t busy_ns = json_get_int(gpu, "busy_ns");
        /* A whole program's start-up would hide how well it uses the GPU once it does. */
        int64_t whole_ns = cells_ns > 0 ? MAX(cells_ns, busy_ns) : json_get_int(gpu, "span_ns");
        g_autofree char *label = g_strdup_printf("GPU %d busy", (int)json_get_int(gpu, "device"));
        g_autofree char *detail =
            g_strdup_printf("%s of %s", format_share((double)busy_ns, (double)whole_ns).text,
                            cells_ns > 0 ? "the cell time" : "its span");
        add_figure(figures, texts, (Figure){label, format_ns(busy_ns).text, detail});
    }
    page_figures(page, &g_array_index(figures, Figure, 0), figures->len);
}

static void add_ncu_figures(Page *page, const json_t *summary)
{
    const json_t *duration = json_object_get(summary, "duration_ns");
    const char *gpu = json_get_text(json_array_get(json_object_get(summary, "gpus"), 0), "name");
    g_autofree char *on_gpu = gpu ? g_strconcat("on ", gpu, NULL) : NULL;
    Formatted time = format_ns(json_integer_value(duration));
    Formatted launches = format_count(json_get_int(summary, "launches"));
    const Figure figures[] = {
        {"Kernel time", json_is_null(duration) ? "n/a" : time.text, NULL},
        {"Launches", launches.text, on_gpu},
    };
    page_figures(page, figures, G_N_ELEMENTS(figures));
}

/* The title leads, without saying again what the message says. */
static void add_finding(Page *page, const json_t *finding)
{
    const char *title = json_get_text(finding, "title");
    const char *message = json_get_text(finding, "message");
    int64_t cost_ns = json_get_int(finding, "cost_ns");
    Formatted cost = format_ns(cost_ns);
    g_autoptr(GString) lead = g_string_new(title);
    if (g_str_has_prefix(message, title) && message[lead->len] == ' ') {
        message += lead->len + 1;
    } else if (cost_ns > 0 && strstr(message, cost.text) == NULL) {
        g_string_append_printf(lead, " (%s).", cost.text);
    } else {
        g_string_append_c(lead, '.');
    }
    page_callout(page, cost_ns > 0 ? TONE_BAD : TONE_PLAIN, lead->str, message,
                 json_get_text(finding, "fix"));
}

static void add_findings(Page *page, const json_t *summary, const Lengths *lengths)
{
    const json_t *findings = json_object_get(summary, "findings");
    for (size_t i = 0; i < MIN(json_array_size(findings), lengths->findings); i++) {
        add_finding(page, json_array_get(findings, i));
    }
}

static bool is_unclear(const json_t *comparison)
{
    return g_str_equal(json_get_text(comparison, "verdict"), "unclear");
}

static void add_comparison(Page *page, const json_t *comparison, const char *lead, size_t rows_max)
{
    const char *verdict = json_get_text(comparison, "verdict");
    Tone tone = g_str_equal(verdict, "slower") ? TONE_BAD : TONE_PLAIN;
    page_callout(page, g_str_equal(verdict, "faster") ? TONE_GOOD : tone, lead,
                 json_get_text(comparison, "message"), NULL);
    brief_add_changes(page, comparison, rows_max);
}

/* Each of a summary's lists of notes holds texts, or objects with a `message`. */
static void add_notes(Page *page, const json_t *summary, const char *key, const Lengths *lengths)
{
    const json_t *notes = json_object_get(summary, key);
    size_t shown = MIN(json_array_size(notes), lengths->notes);
    for (size_t i = 0; i < shown; i++) {
        const json_t *note = json_array_get(notes, i);
        page_note(page, "%s",
                  json_is_string(note) ? json_string_value(note) : json_get_text(note, "message"));
    }
    if (shown < json_array_size(notes)) {
        page_note(page, "The report has %zu more such notes.", json_array_size(notes) - shown);
    }
}

static void add_closing(Page *page, const Brief *brief, const json_t *summary, bool has_compared)
{
    if (brief->unsynced && json_array_size(json_object_get(summary, "gpus")) > 0) {
        page_note(page, "The capture did not wait for the GPU, so its last work may be missing.");
    }
    if (brief->id != NULL) {
        page_button(page, "Open report", "cellsight:open-report",
                    json_pack("{s:s}", "id", brief->id));
    }
    if (brief->id != NULL && has_compared) {
        page_button(page, "Compare with previous", "cellsight:compare",
                    json_pack("{s:s, s:s}", "base", brief->previous_id, "new", brief->id));
    }
}

json_t *brief_of_report(const Brief *brief)
{
    const Lengths *lengths = brief->is_longer ? &long_lengths : &short_lengths;
    ToolKind tool = report_tool(brief->report);
    g_autoptr(json_t) summary = report_summary(brief->report);
    g_autoptr(json_t) comparison =
        brief->previous ? compare_reports(brief->previous, brief->report, NULL) : NULL;

    g_auto(Page) page = {0};
    page_init(&page, brief->name, tool_title(tool));
    if (tool == TOOL_NCU) {
        add_ncu_figures(&page, summary);
    } else {
        add_nsys_figures(&page, summary, lengths);
    }
    if (comparison != NULL) {
        /* With no verdict, a few rows past the threshold would be more chance than news. */
        add_comparison(&page, comparison,
                       "Since the last capture:", is_unclear(comparison) ? 0 : lengths->changes);
    }
    add_findings(&page, summary, lengths);
    brief_add_tables(&page, brief->report, summary, lengths->rows, brief->is_longer);
    add_notes(&page, summary, "warnings", lengths);
    add_notes(&page, summary, "dropped", lengths);
    if (brief->is_longer) {
        add_notes(&page, summary, "diagnostics", lengths);
    }
    add_closing(&page, brief, summary, comparison != NULL);
    return page_bundle(&page);
}

json_t *brief_of_comparison(const json_t *comparison, const char *base_name, const char *new_name)
{
    g_autofree char *title = g_strdup_printf("%s → %s", base_name, new_name);
    const char *lead = is_unclear(comparison) ? "Verdict: unclear." : "Verdict:";
    g_auto(Page) page = {0};
    page_init(&page, title, tool_title(tool_from_name(json_get_text(comparison, "tool"))));
    add_comparison(&page, comparison, lead, long_lengths.changes);
    return page_bundle(&page);
}
