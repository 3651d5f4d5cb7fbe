#include "report/present/json_writer.h"

#include <math.h>

#include "base/json.h"

/* A double holds every whole number below this. */
#define EXACT_WHOLE_MAX 1e15

void json_write_tree(Document *document, json_t *value)
{
    g_autofree char *text = json_to_text(value);
    document_add(document, text);
    json_decref(value);
}

static void write_integer(Document *document, int64_t number)
{
    char text[sizeof "-9223372036854775808"] = "null";
    if (number != NO_NUMBER) {
        g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, number);
    }
    document_add(document, text);
}

static json_t *reading_to_json(const Reading *reading)
{
    double number = reading->number;
    if (reading->text != NULL) {
        return json_text(reading->text);
    }
    bool is_count = number >= 0 && number < EXACT_WHOLE_MAX && number == round(number);
    return is_count ? json_integer(llround(number)) : json_finite(number);
}

static void write_texts(Document *document, const GArray *texts)
{
    json_t *array = json_array();
    size_t count = document_admit(document, texts->len);
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, json_text(g_array_index(texts, const char *, i)));
    }
    json_write_tree(document, array);
}

static void write_row(Document *document, const Shape *shape, const void *row, size_t position)
{
    document_add(document, position > 0 ? "," : "");
    json_write(document, shape, row);
}

void json_write_list(Document *document, const Shape *shape, const GArray *rows)
{
    document_add(document, "[");
    document_add_rows(document, shape, rows, write_row);
    document_add(document, "]");
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the shape. */
void json_write_field(Document *document, const Field *field, const void *value)
{
    const void *member = field_in(field, value);
    switch (field->type) {
    case FIELD_TEXT:
        json_write_tree(document, json_text(*(const char *const *)member));
        break;
    case FIELD_INTEGER:
        write_integer(document, *(const int64_t *)member);
        break;
    case FIELD_REAL:
        json_write_tree(document, json_finite(*(const double *)member));
        break;
    case FIELD_FLAG:
        document_add(document, *(const bool *)member ? "true" : "false");
        break;
    case FIELD_READING:
        json_write_tree(document, reading_to_json(member));
        break;
    case FIELD_WORD:
        json_write_tree(document, json_text(field->words[*(const unsigned int *)member]));
        break;
    case FIELD_TEXTS:
        write_texts(document, *(GArray *const *)member);
        break;
    case FIELD_LIST:
        json_write_list(document, field->shape, *(GArray *const *)member);
        break;
    case FIELD_POINTER:
        json_write(document, field->shape, *(const void *const *)member);
        break;
    case FIELD_INLINE:
        json_write_members(document, field->shape, member);
        break;
    }
}

void json_write_members(Document *document, const Shape *shape, const void *value)
{
    for (const Field *field = shape->fields; field->name != NULL; field++) {
        document_add(document, field != shape->fields ? "," : "");
        if (field->type == FIELD_INLINE) {
            json_write_field(document, field, value);
            continue;
        }
        document_add(document, "\"");
        document_add(document, field->name);
        document_add(document, "\":");
        size_t entered = document_enter(document, field->name);
        json_write_field(document, field, value);
        document_leave(document, entered);
    }
}

void json_write(Document *document, const Shape *shape, const void *value)
{
    if (value == NULL) {
        document_add(document, "null");
        return;
    }
    document_add(document, "{");
    json_write_members(document, shape, value);
    document_add(document, "}");
}
/* NOLINTEND(misc-no-recursion) */

void json_write_left_out(Document *document)
{
    const json_t *left_out = document_left_out(document);
    if (left_out != NULL) {
        g_autofree char *text = json_to_text(left_out);
        GString *end = document_end(document);
        g_string_append_printf(g_string_truncate(end, end->len - 1), ",\"left_out\":%s}", text);
    }
}
