/* ncu's CSV. It quotes every field, ends rows early, and puts messages between them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *next;
    const char *end;
    GHashTable *columns; /* The header: from a name to its position plus one. */
    GString *text;       /* The row's fields, each with its NUL. */
    GArray *starts;      /* Where each starts in `text`. */
} CsvRows;

/* Starts on `page`, which must outlive `rows`. The first row that starts with "ID" is the header.
 */
void rows_init(CsvRows *rows, GBytes *page);
void rows_finish(CsvRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvRows, rows_finish)

/* Moves to the next row that is about a launch, and gives its id. False at the end. */
bool rows_next(CsvRows *rows, int64_t *id);

/* The row's field under a column's name, or NULL if either is missing. Valid until rows_next. */
const char *rows_text(const CsvRows *rows, const char *column);

/* The number that a field holds, with or without thousands separators. NaN for NULL, "n/a" and any
 * other text. */
double field_number(const char *field);

/* That number rounded, or NO_NUMBER where it is no count or time. */
int64_t field_integer(const char *field);
