#include "report/present/document.h"

/* Shorter lists are written at once, so that small replies go out whole, with their length. */
#define DEFERRED_ROWS_MIN 256
#define PIECE_BYTES 65536

/* A text, and the rows that follow it. */
typedef struct {
    GString *text;
    const Shape *shape;
    const GArray *rows;
    RowWriter *write;
} Part;

struct Document {
    GArray *parts; /* The last has no rows. */
    GString *end;
    bool is_being_read;
    guint next_part;
    guint next_row;
};

static void begin_part(Document *document)
{
    document->end = g_string_new(NULL);
    g_array_append_vals(document->parts, &(Part){.text = document->end}, 1);
}

static void document_destroy(void *data)
{
    Document *document = data;
    for (guint i = 0; i < document->parts->len; i++) {
        g_string_free(g_array_index(document->parts, Part, i).text, true);
    }
    g_array_unref(document->parts);
    g_free(document);
}

Document *document_create(Pool *pool)
{
    Document *document = g_new0(Document, 1);
    document->parts = g_array_new(false, false, sizeof(Part));
    begin_part(document);
    return pool_keep(pool, document, document_destroy);
}

void document_add(Document *document, const char *text)
{
    g_string_append(document->end, text);
}

GString *document_end(Document *document)
{
    return document->end;
}

void document_add_rows(Document *document, const Shape *shape, const GArray *rows, RowWriter *write)
{
    if (rows->len < DEFERRED_ROWS_MIN || document->is_being_read) {
        for (guint i = 0; i < rows->len; i++) {
            write(document, shape, list_item(rows, i), i);
        }
        return;
    }
    Part *part = list_item(document->parts, document->parts->len - 1);
    *part = (Part){part->text, shape, rows, write};
    begin_part(document);
}

void document_read(Document *document, GString *piece)
{
    document->is_being_read = true;
    document->end = piece;
    while (piece->len < PIECE_BYTES && document->next_part < document->parts->len) {
        const Part *part = list_item(document->parts, document->next_part);
        if (document->next_row == 0) {
            g_string_append_len(piece, part->text->str, (gssize)part->text->len);
        }
        if (part->rows != NULL && document->next_row < part->rows->len) {
            guint row = document->next_row++;
            part->write(document, part->shape, list_item(part->rows, row), row);
        } else {
            document->next_part++;
            document->next_row = 0;
        }
    }
}

GBytes *document_take_written(Document *document)
{
    if (document->parts->len != 1) {
        return NULL;
    }
    GString *text = g_array_index(document->parts, Part, 0).text;
    g_array_set_size(document->parts, 0);
    return g_string_free_to_bytes(text);
}
