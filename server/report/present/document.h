/* The bytes of a reply. Long lists of rows are only noted, and are written as the document is read,
 * so a large reply is never whole in memory. */
#pragma once

#include <jansson.h>

#include "base/pool.h"
#include "report/shape.h"

typedef struct Document Document;

/* Appends the row at `position` of a list. */
typedef void RowWriter(Document *document, const Shape *shape, const void *row, size_t position);

Document *document_create(Pool *pool);

void document_add(Document *document, const char *text);

/* The text to append to. Valid until document_add_rows. */
GString *document_end(Document *document);

/* Has `write` append each of `rows`, which must last as long as the document. */
void document_add_rows(Document *document, const Shape *shape, const GArray *rows,
                       RowWriter *write);

/* From now on, a list has at most `rows_max` rows, and the rest are counted as left out. */
void document_bound(Document *document, size_t rows_max);

/* What follows is the member `name` of what is being written, until document_leave gets the result.
 * This names the lists that were cut. */
size_t document_enter(Document *document, const char *name);
void document_leave(Document *document, size_t entered);

/* How many of a list's `count` rows may be written. document_add_rows asks this itself. */
size_t document_admit(Document *document, size_t count);

/* Counts rows of the member `name` that a bounded document was never given. */
void document_leave_out(Document *document, const char *name, size_t count);

/* How many rows each list that was cut has lost, by its dotted name; NULL if none was. A list that
 * is no member is called `rows`. */
const json_t *document_left_out(const Document *document);

/* Appends the next bytes to `piece`, which is empty. It stays so at the end. */
void document_read(Document *document, GString *piece);

/* In place of reading: all of the bytes, if they are already written. Otherwise NULL. */
GBytes *document_take_written(Document *document);
