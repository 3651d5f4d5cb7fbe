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

    size_t rows_max;
    GString *member; /* NULL unless it is bounded. */
    json_t *left_out;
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
    if (document->member != NULL) {
        g_string_free(document->member, true);
    }
    json_decref(document->left_out);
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

void document_bound(Document *document, size_t rows_max)
{
    document->rows_max = rows_max;
    document->member = g_string_new(NULL);
}

size_t document_enter(Document *document, const char *name)
{
    if (document->member == NULL) {
        return 0;
    }
    size_t entered = document->member->len;
    g_string_append_printf(document->member, "%s%s", entered > 0 ? "." : "", name);
    return entered;
}

void document_leave(Document *document, size_t entered)
{
    if (document->member != NULL) {
        g_string_truncate(document->member, entered);
    }
}

static void count_left_out(Document *document, size_t count)
{
    if (document->left_out == NULL) {
        document->left_out = json_object();
    }
    const char *name = document->member->len > 0 ? document->member->str : "rows";
    json_int_t before = json_integer_value(json_object_get(document->left_out, name));
    json_object_set_new(document->left_out, name, json_integer(before + (json_int_t)count));
}

size_t document_admit(Document *document, size_t count)
{
    if (document->member == NULL || count <= document->rows_max) {
        return count;
    }
    count_left_out(document, count - document->rows_max);
    return document->rows_max;
}

void document_leave_out(Document *document, const char *name, size_t count)
{
    if (document->member != NULL && count > 0) {
        size_t entered = document_enter(document, name);
        count_left_out(document, count);
        document_leave(document, entered);
    }
}

const json_t *document_left_out(const Document *document)
{
    return document->left_out;
}

void document_add_rows(Document *document, const Shape *shape, const GArray *rows, RowWriter *write)
{
    /* Rows can hold lists, so a bounded document knows what it left out only once it is written. */
    if (rows->len < DEFERRED_ROWS_MIN || document->is_being_read || document->member != NULL) {
        size_t count = document_admit(document, rows->len);
        for (size_t i = 0; i < count; i++) {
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
