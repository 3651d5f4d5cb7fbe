#include "report/present/csv.h"

#include <math.h>

#include "report/present/json_writer.h"

static bool could_be_formula(const char *text)
{
    const char *first = text + strspn(text, " \t\r\n");
    /* Full-width forms count in some East Asian locales. */
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (g_str_has_prefix(first, starts[i])) {
            return true;
        }
    }
    return *text == '\t' || *text == '\r' || *text == '\n';
}

static void append_text(GString *csv, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    text = valid;
    /* Some spreadsheets split at semicolons and tabs too. */
    const char *quote = strpbrk(text, ",;\"\t\r\n") != NULL ? "\"" : "";
    g_string_append(csv, quote);
    if (could_be_formula(text)) {
        g_string_append_c(csv, '\'');
    }
    for (; *text != '\0'; text++) {
        if (*text == '"') {
            g_string_append_c(csv, '"');
        }
        g_string_append_c(csv, *text);
    }
    g_string_append(csv, quote);
}

static bool is_known(const Field *column, const void *member)
{
    if (column->type == FIELD_INTEGER) {
        return *(const int64_t *)member != NO_NUMBER;
    }
    if (column->type == FIELD_REAL) {
        return isfinite(*(const double *)member);
    }
    return column->type != FIELD_TEXT || *(const char *const *)member != NULL;
}

static void write_row(Document *document, const Shape *columns, const void *row,
                      size_t position G_GNUC_UNUSED)
{
    for (const Field *column = columns->fields; column->name != NULL; column++) {
        const void *member = field_in(column, row);
        document_add(document, column != columns->fields ? "," : "");
        if (!is_known(column, member)) {
            continue;
        }
        if (column->type == FIELD_TEXT) {
            append_text(document_end(document), *(const char *const *)member);
        } else {
            json_write_field(document, column, row);
        }
    }
    document_add(document, "\r\n");
}

void csv_write(Document *document, const Shape *columns, const GArray *rows)
{
    for (const Field *column = columns->fields; column->name != NULL; column++) {
        document_add(document, column != columns->fields ? "," : "");
        document_add(document, column->name);
    }
    document_add(document, "\r\n");
    document_add_rows(document, columns, rows, write_row);
}
