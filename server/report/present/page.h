/* A short document, written as plain text and as HTML at once. Every argument is plain text.
 *
 * The HTML must last in a saved notebook and show in any client, so it has no script, no style
 * sheet and no colour that depends on a theme, and only styles that JupyterLab's sanitizer keeps.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#define PAGE_COLUMNS_MAX 5
/* Stands for no value. A column with nothing else is left out. */
#define PAGE_BLANK "–"

typedef struct {
    GString *text;
    GString *html;
} Page;

typedef enum {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
} Tone;

typedef struct {
    const char *label;
    const char *value;
    const char *detail; /* Optional. */
} Figure;

typedef struct {
    const char *name;
    const char *full_name; /* Optional: shown on hover. */
    const char *number;    /* In a listing: the line's. */
    double share;          /* The length of its bar, from 0 to 1. */
    const char *values[PAGE_COLUMNS_MAX];
} PageRow;

/* A table whose rows are gathered first, since text needs each column's width. */
typedef struct PageTable PageTable;

void page_init(Page *page, const char *title, const char *subtitle);
void page_finish(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_finish)

/* `{"text/plain", "text/html"}`. */
json_t *page_bundle(const Page *page);

void page_figures(Page *page, const Figure *figures, size_t count);

/* A marked paragraph that opens with `lead` in bold. `text` and `fix` may have code between
 * backticks. `fix` is optional, and a long one is folded. */
void page_callout(Page *page, Tone tone, const char *lead, const char *text, const char *fix);

/* A quiet line. */
void page_note(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A quiet line that gives a command to copy, which is `program` and then `file`. JupyterLab with
 * our extension hides it. It is left out if the file's name cannot be shown as it is. */
void page_command(Page *page, const char *lead, const char *program, const char *file);

/* A button for a JupyterLab command, which takes `args`. Other clients do not show it. */
void page_button(Page *page, const char *label, const char *command, json_t *args);

/* A button that the JupyterLab extension knows by `name`, and relabels as it is pressed. */
void page_switch(Page *page, const char *label, const char *name, const char *value);

/* A small plot of one or more times, whose last is marked. */
void page_plot(Page *page, const char *label, const int64_t *times_ns, size_t count);

/* `heading.name` is the title, and its values name the columns. */
PageTable *page_table_create(PageRow heading);
void page_table_add(PageTable *table, PageRow row);

/* Makes it a listing of source, whose rows have a `number` and keep their indentation. */
PageTable *page_listing_create(PageRow heading);

/* Writes and frees a table, which is left out if it has no rows. `omitted` rows are mentioned. */
void page_table(Page *page, PageTable *table, size_t omitted);
