/* An exported page while it is written. It has no script and asks for nothing, so it shows the same
 * in a browser, a mail's preview and JupyterLab. style.css has its classes. */
#pragma once

#include "report/present/share/censor.h"

typedef struct {
    GString *body;
    GString *contents; /* The links to its sections. */
    Pool *pool;
    const Censor *censor;
    GHashTable *quoted;
    unsigned int halvings; /* How often every list is halved, to make the page fit. */
    unsigned int sections;
    bool is_in_part;
} Markup;

/* Writes a page's body. It may be called again, with more halvings. */
typedef void BodyWriter(Markup *markup, const void *data);

/* Appends a whole page of at most LIMIT_SHARED_PAGE_BYTES. */
void markup_write_page(GString *out, const Censor *censor, const char *title, BodyWriter *write,
                       const void *data);

/* Appends HTML in which each %s is escaped text. A report's text must come from markup_quote. */
void markup_add(Markup *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A report's text as it may be shown: censored, on one line, and cut if it is long. */
const char *markup_quote(Markup *markup, const char *text);

/* Appends a report's sentences, which may have code between backticks. */
void markup_prose(Markup *markup, const char *text);

/* How many of up to `most` things the page has room for; at least one. */
size_t markup_room(const Markup *markup, size_t most);

/* Begins a section, and links to it from the top of the page. */
void markup_section(Markup *markup, const char *title);

/* A part that folds, for one of several reports. Its sections get no links. */
void markup_begin_part(Markup *markup, const char *title, const char *name);
void markup_end_part(Markup *markup);

/* Says that so many more things are not shown, if there are any. `what` is a plural. */
void markup_left_out(Markup *markup, size_t count, const char *what);

/* A headline number. `note` may be NULL, and `share`, for a bar, NAN. All are quoted here. */
void markup_figure(Markup *markup, const char *label, const char *value, const char *note,
                   double share);

/* A bar of a length from 0 to 1. `tone` is a class. */
void markup_bar(Markup *markup, double share, const char *tone);
