/* ncu's CSV. It quotes every field, ends rows early, and puts messages between them. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *next;
    const char *end;
    GHashTable *columns; /* The header: from a name to its position plus one. */
    GString *text;       /* The row's fields, each with its NUL. */
    GArray *starts;      /* Where each starts in `text`. */
} Rows;

/* Starts on `page`, which must outlive `rows`. The first row that starts with "ID" is the header.
 */
void rows_init(Rows *rows, GBytes *page);
void rows_finish(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_finish)

/* Moves to the next row that is about a launch, and gives its id. False at the end. */
bool rows_next(Rows *rows, int64_t *id);

/* The row's field under a column's name, or NULL if either is missing. Valid until rows_next. */
const char *rows_text(const Rows *rows, const char *column);

/* The number that a field holds, with or without thousands separators. NaN for NULL, "n/a" and any
 * other text. */
double field_number(const char *field);

/* That number as a JSON integer, or null. */
json_t *field_integer(const char *field);
