/* The bytes of a reply. Long lists of rows are only noted, and are written as the document is read,
 * so a large reply is never whole in memory. */
#pragma once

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

/* Appends the next bytes to `piece`, which is empty. It stays so at the end. */
void document_read(Document *document, GString *piece);

/* In place of reading: all of the bytes, if they are already written. Otherwise NULL. */
GBytes *document_take_written(Document *document);
