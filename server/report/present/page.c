#include "report/present/page.h"

#include <math.h>

#include "base/json.h"
#include "report/format.h"

#define TEXT_WIDTH 96
#define NAME_WIDTH_MAX 56
#define SOURCE_WIDTH_MAX 72
#define HOVER_WIDTH_MAX 400
#define PARAGRAPH_WIDTH_MAX 4000
/* A fix longer than this would push the rest of a cell's output out of sight. */
#define OPEN_FIX_BYTES_MAX 320
#define PERCENT 100
#define PLOT_HEIGHT_PX 28

/* Translucent, so that they suit light and dark backgrounds; blue and orange, for any eyes. */
#define SHADE "rgba(128,128,128,0.1)"
#define RULE "rgba(128,128,128,0.35)"
#define BAR "rgba(33,150,243,0.75)"
#define QUIET "opacity:0.72"
#define CELL "padding:2px 0 2px 16px;border:none;white-space:nowrap;vertical-align:middle"
#define NAME_CELL "padding:2px 0;border:none;text-align:left;overflow:hidden"
/* Only JupyterLab defines the variable. Its value is no `display`, which leaves the default. */
#define ONLY_IN_JUPYTERLAB "display:var(--jp-statusbar-height,none)"

struct PageTable {
    GArray *rows; /* Of PageRow, the heading first. */
    GStringChunk *texts;
    bool is_listing;
};

/* One line of at most `width` characters, with nothing that could steer a terminal. */
static char *tidy(const char *text, long width)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    const char *next = valid;
    for (long length = 1; *next != '\0'; next = g_utf8_next_char(next), length++) {
        if (length == width && *g_utf8_next_char(next) != '\0') {
            g_string_append(line, "…");
            break;
        }
        gunichar c = g_utf8_get_char(next);
        g_string_append_unichar(line, g_unichar_isprint(c) ? c : ' ');
    }
    return g_string_free(line, false);
}

/* Appends markup in which each %s is escaped text. */
static void G_GNUC_PRINTF(2, 3) add_html(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *html = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page->html, html);
}

static void add_wrapped(Page *page, const char *first_indent, const char *indent, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_string_append(page->text, first_indent);
    long column = g_utf8_strlen(first_indent, -1);
    for (char **word = words; *word != NULL; word++) {
        long length = g_utf8_strlen(*word, -1);
        if (word != words && column + 1 + length > TEXT_WIDTH) {
            g_string_append_printf(page->text, "\n%s", indent);
            column = g_utf8_strlen(indent, -1);
        } else if (word != words) {
            g_string_append_c(page->text, ' ');
            column++;
        }
        g_string_append(page->text, *word);
        column += length;
    }
    g_string_append_c(page->text, '\n');
}

void page_init(Page *page, const char *title, const char *subtitle)
{
    *page = (Page){g_string_new(NULL), g_string_new(NULL)};
    g_autofree char *line = tidy(title, HOVER_WIDTH_MAX);
    g_string_printf(page->text, "%s (%s)\n", line, subtitle);
    add_html(page, "<div><b>%s</b> <span style=\"" QUIET "\">· %s</span></div>", line, subtitle);
}

void page_finish(Page *page)
{
    if (page->text != NULL) {
        g_string_free(page->text, true);
        g_string_free(page->html, true);
    }
}

json_t *page_bundle(const Page *page)
{
    /* The classes keep MathJax from typesetting names that hold dollar signs. */
    return json_pack("{s:s, s:o}", "text/plain", page->text->str, "text/html",
                     json_sprintf("<div class=\"cellsight-brief tex2jax_ignore mathjax_ignore\" "
                                  "style=\"max-width:820px;padding:10px 14px;line-height:1.45;"
                                  "overflow:auto;font-size:13px;border:1px solid " RULE
                                  ";border-radius:6px\">"
                                  "%s</div>",
                                  page->html->str));
}

void page_figures(Page *page, const Figure *figures, size_t count)
{
    add_html(page, "<div>");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label = tidy(figures[i].label, NAME_WIDTH_MAX);
        g_autofree char *detail = tidy(figures[i].detail ? figures[i].detail : "", TEXT_WIDTH);
        g_string_append_printf(page->text, "%s: %s%s%s\n", label, figures[i].value,
                               *detail ? ", " : "", detail);
        add_html(page,
                 "<div style=\"display:inline-block;vertical-align:top;margin:8px 32px 0 0\">"
                 "<div style=\"" QUIET "\">%s</div><span style=\"font-size:20px\">%s</span> "
                 "<span style=\"" QUIET "\">%s</span></div>",
                 label, figures[i].value, detail);
    }
    add_html(page, "</div>");
}

/* Appends text in which `this` is code. A backtick with no partner stays as it is. */
static void add_html_with_code(Page *page, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "`", -1);
    for (size_t i = 0; parts[i] != NULL; i++) {
        if (i % 2 == 0) {
            add_html(page, "%s", parts[i]);
        } else if (parts[i + 1] != NULL) {
            add_html(page, "<code>%s</code>", parts[i]);
        } else {
            add_html(page, "`%s", parts[i]);
        }
    }
}

static void add_fix(Page *page, const char *fix)
{
    g_autofree char *line = tidy(fix, PARAGRAPH_WIDTH_MAX);
    add_wrapped(page, "  Fix: ", "  ", line);
    bool is_open = strlen(line) <= OPEN_FIX_BYTES_MAX;
    g_string_append(page->html, is_open ? "<div style=\"margin-top:2px\"><i>Fix:</i> "
                                        : "<details><summary><i>How to fix it</i></summary>");
    add_html_with_code(page, line);
    g_string_append(page->html, is_open ? "</div>" : "</details>");
}

void page_callout(Page *page, Tone tone, const char *lead, const char *text, const char *fix)
{
    static const char *const colours[] = {
        [TONE_PLAIN] = RULE, [TONE_GOOD] = "#2196f3", [TONE_BAD] = "#f57c00"};
    g_autofree char *line = tidy(text, PARAGRAPH_WIDTH_MAX);
    g_autofree char *opening = tidy(lead, HOVER_WIDTH_MAX);
    g_autofree char *paragraph = g_strjoin(" ", opening, line, NULL);
    g_string_append_c(page->text, '\n');
    add_wrapped(page, "", "  ", paragraph);
    add_html(page,
             "<div style=\"margin-top:8px;padding:5px 10px;border-left:3px solid %s;"
             "background-color:" SHADE ";word-wrap:break-word\"><b>%s</b> ",
             colours[tone], opening);
    add_html_with_code(page, line);
    if (fix != NULL && *fix != '\0') {
        add_fix(page, fix);
    }
    add_html(page, "</div>");
}

void page_note(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = tidy(text, PARAGRAPH_WIDTH_MAX);
    g_string_append_c(page->text, '\n');
    add_wrapped(page, "", "  ", line);
    add_html(page, "<div style=\"margin-top:8px;" QUIET "\">%s</div>", line);
}

void page_command(Page *page, const char *lead, const char *program, const char *file)
{
    bool is_plain = g_regex_match_simple("^[\\w./+-]+$", file, G_REGEX_RAW, 0);
    g_autofree char *word = is_plain ? g_strdup(file) : g_shell_quote(file);
    g_autofree char *shown = tidy(word, G_MAXLONG);
    if (g_str_equal(shown, word)) {
        g_string_append_printf(page->text, "\n%s\n  %s %s\n", lead, program, word);
        add_html(page,
                 "<div class=\"cellsight-elsewhere\" style=\"margin-top:8px;" QUIET
                 "\">%s <code>%s %s</code></div>",
                 lead, program, word);
    }
}

void page_button(Page *page, const char *label, const char *command, json_t *args)
{
    g_autofree char *text = json_to_text(args);
    json_decref(args);
    add_html(page,
             "<span style=\"" ONLY_IN_JUPYTERLAB "\"><button data-commandlinker-command=\"%s\" "
             "data-commandlinker-args=\"%s\" style=\"margin:10px 8px 0 0;padding:4px 12px;"
             "border:none;border-radius:3px;background-color:#1976d2;color:#ffffff;"
             "font-size:13px;cursor:pointer\">%s</button></span>",
             command, text, label);
}

void page_switch(Page *page, const char *label, const char *name, const char *value)
{
    add_html(page,
             "<span style=\"" ONLY_IN_JUPYTERLAB "\"><button name=\"%s\" value=\"%s\" "
             "style=\"margin:10px 8px 0 0;padding:3px 12px;border:1px solid " RULE
             ";border-radius:3px;background-color:transparent;color:inherit;font-size:13px;"
             "cursor:pointer\">%s</button></span>",
             name, value, label);
}

void page_plot(Page *page, const char *label, const int64_t *times_ns, size_t count)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t tallest = G_N_ELEMENTS(blocks) - 1;
    int64_t least_ns = INT64_MAX;
    int64_t most_ns = 1;
    for (size_t i = 0; i < count; i++) {
        least_ns = MIN(least_ns, times_ns[i]);
        most_ns = MAX(most_ns, times_ns[i]);
    }
    g_string_append_printf(page->text, "\n%s: ", label);
    add_html(page,
             "<div style=\"margin-top:8px\"><span style=\"margin-right:10px;" QUIET "\">%s</span>",
             label);
    for (size_t i = 0; i < count; i++) {
        double share = (double)MAX(times_ns[i], 0) / (double)most_ns;
        g_string_append(page->text, blocks[lround(share * (double)tallest)]);
        add_html(page,
                 "<span title=\"%s\" style=\"display:inline-block;width:9px;height:%ldpx;"
                 "margin-right:2px;background-color:%s\"></span>",
                 format_ns(times_ns[i]).text, lround(fmax(share * PLOT_HEIGHT_PX, 1)),
                 i + 1 == count ? BAR : RULE);
    }
    Formatted least = format_ns(least_ns);
    Formatted most = format_ns(most_ns);
    g_string_append_printf(page->text, " shortest %s, longest %s\n", least.text, most.text);
    add_html(page, "<span style=\"margin-left:8px;" QUIET "\">shortest %s, longest %s</span></div>",
             least.text, most.text);
}

PageTable *page_table_create(PageRow heading)
{
    PageTable *table = g_new0(PageTable, 1);
    table->rows = g_array_new(false, false, sizeof(PageRow));
    table->texts = g_string_chunk_new(HOVER_WIDTH_MAX);
    page_table_add(table, heading);
    return table;
}

PageTable *page_listing_create(PageRow heading)
{
    PageTable *table = page_table_create(heading);
    table->is_listing = true;
    return table;
}

static const char *table_keep(PageTable *table, const char *text, long width)
{
    g_autofree char *line = text ? tidy(text, width) : NULL;
    return line ? g_string_chunk_insert(table->texts, line) : NULL;
}

void page_table_add(PageTable *table, PageRow row)
{
    row.full_name = table_keep(table, row.full_name ? row.full_name : row.name, HOVER_WIDTH_MAX);
    row.name = table_keep(table, row.name, table->is_listing ? SOURCE_WIDTH_MAX : NAME_WIDTH_MAX);
    row.number = table_keep(table, row.number, NAME_WIDTH_MAX);
    for (size_t i = 0; i < PAGE_COLUMNS_MAX; i++) {
        row.values[i] = table_keep(table, row.values[i], NAME_WIDTH_MAX);
    }
    g_array_append_val(table->rows, row);
}

/* Numbers come first in text, so that a long name pushes nothing out of line. */
static void add_text_table(Page *page, const PageRow *rows, size_t count)
{
    long widths[PAGE_COLUMNS_MAX] = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < PAGE_COLUMNS_MAX && rows[i].values[j] != NULL; j++) {
            widths[j] = MAX(widths[j], g_utf8_strlen(rows[i].values[j], -1));
        }
    }
    g_string_append_c(page->text, '\n');
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < PAGE_COLUMNS_MAX && rows[i].values[j] != NULL; j++) {
            int padding = (int)(widths[j] - g_utf8_strlen(rows[i].values[j], -1));
            g_string_append_printf(page->text, "  %*s%s", padding, "", rows[i].values[j]);
        }
        g_string_append_printf(page->text, "  %s%s\n", rows[i].number ? rows[i].number : "",
                               rows[i].name);
    }
}

static void add_html_heading(Page *page, const PageRow *heading)
{
    add_html(page,
             "<tr style=\"background-color:transparent;border-bottom:1px solid " RULE "\">"
             "<th colspan=\"2\" style=\"" NAME_CELL "\">%s</th>",
             heading->name);
    for (size_t i = 0; i < PAGE_COLUMNS_MAX && heading->values[i] != NULL; i++) {
        add_html(page,
                 "<th style=\"" CELL ";text-align:right;width:76px;font-weight:normal;" QUIET
                 "\">%s</th>",
                 heading->values[i]);
    }
    add_html(page, "</tr>");
}

static void add_html_row(Page *page, const PageRow *row)
{
    add_html(page,
             "<tr style=\"background-color:transparent\"><td style=\"" NAME_CELL
             ";font-family:monospace%s\">",
             row->number ? ";white-space:pre" : "");
    if (row->number) {
        add_html(page, "<span style=\"opacity:0.55\">%s</span>", row->number);
    }
    add_html(page,
             "<span title=\"%s\">%s</span></td>"
             "<td style=\"" CELL ";width:110px\">"
             "<div style=\"height:8px;width:%ld%%;background-color:" BAR "\"></div></td>",
             row->full_name, row->name, lround(fmin(fmax(row->share, 0), 1) * PERCENT));
    for (size_t i = 0; i < PAGE_COLUMNS_MAX && row->values[i] != NULL; i++) {
        add_html(page, "<td style=\"" CELL ";text-align:right\">%s</td>", row->values[i]);
    }
    add_html(page, "</tr>");
}

static void add_table(Page *page, const PageRow *rows, size_t count, size_t omitted)
{
    add_text_table(page, rows, count);
    add_html(page, "<table style=\"width:100%%;margin:10px 0 0 0;border-collapse:collapse;"
                   "table-layout:auto;font-size:12px\">");
    add_html_heading(page, rows);
    for (size_t i = 1; i < count; i++) {
        add_html_row(page, &rows[i]);
    }
    add_html(page, "</table>");
    if (omitted > 0) {
        Formatted more = format_count((int64_t)omitted);
        g_string_append_printf(page->text, "  and %s more\n", more.text);
        add_html(page, "<div style=\"font-size:12px;" QUIET "\">and %s more</div>", more.text);
    }
}

static void drop_column_if_blank(PageRow *rows, size_t count, size_t column)
{
    for (size_t i = 1; i < count; i++) {
        if (g_strcmp0(rows[i].values[column], PAGE_BLANK) != 0) {
            return;
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = column; j < PAGE_COLUMNS_MAX; j++) {
            rows[i].values[j] = j + 1 < PAGE_COLUMNS_MAX ? rows[i].values[j + 1] : NULL;
        }
    }
}

void page_table(Page *page, PageTable *table, size_t omitted)
{
    if (table->rows->len > 1) {
        PageRow *rows = &g_array_index(table->rows, PageRow, 0);
        for (size_t column = PAGE_COLUMNS_MAX; column-- > 0;) {
            drop_column_if_blank(rows, table->rows->len, column);
        }
        add_table(page, rows, table->rows->len, omitted);
    }
    g_array_unref(table->rows);
    g_string_chunk_free(table->texts);
    g_free(table);
}
