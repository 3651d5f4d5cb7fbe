/* Answers as a client gets them: written by present/, and parsed again. */
#pragma once

#include "base/json.h"
#include "report/analysis/summary.h"
#include "report/analysis/tables/tables.h"
#include "report/present/json_writer.h"
#include "report/present/reply_shapes.h"

static inline char *document_text(Document *document)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GString) piece = g_string_new(NULL);
    do {
        document_read(document, g_string_truncate(piece, 0));
        g_string_append(text, piece->str);
    } while (piece->len > 0);
    return g_string_free(text, false);
}

static inline json_t *document_json(Document *document)
{
    g_autofree char *text = document_text(document);
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    g_assert(value != NULL);
    return value;
}

static inline json_t *struct_json(const Shape *shape, const void *value)
{
    g_autoptr(Pool) pool = pool_create();
    Document *document = document_create(pool);
    json_write(document, shape, value);
    return document_json(document);
}

static inline json_t *summary_json(Subject subject, ReportWindow window)
{
    g_autoptr(Pool) pool = pool_create();
    const Summary *summary = summary_compute(pool, &subject, window, NULL);
    return struct_json(summary_shape(summary), summary);
}

static inline json_t *table_json(Subject subject, const char *name, ReportWindow window,
                                 int64_t limit)
{
    g_autoptr(Pool) pool = pool_create();
    const Table *table = table_compute(pool, &subject, name, window, limit, NULL);
    Document *document = document_create(pool);
    json_write_list(document, table->columns, table->rows);
    return document_json(document);
}
