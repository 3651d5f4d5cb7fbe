#include "report/present/csv.h"

#include "base/json.h"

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

static void append_value(GString *csv, const json_t *value)
{
    if (json_is_string(value)) {
        append_text(csv, json_string_value(value));
    } else if (json_is_number(value) || json_is_boolean(value)) {
        g_autofree char *text = json_to_text(value);
        g_string_append(csv, text);
    }
}

/* Appends `row`, or the columns' names for NULL. */
static void append_line(GString *csv, json_t *columns, const json_t *row)
{
    const char *separator = "";
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (columns, name, unused) {
        g_string_append(csv, separator);
        if (row == NULL) {
            append_text(csv, name);
        } else {
            append_value(csv, json_object_get(row, name));
        }
        separator = ",";
    }
    g_string_append(csv, "\r\n");
}

char *csv_from_rows(const json_t *rows)
{
    g_autoptr(json_t) columns = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_update_missing(columns, json_array_get(rows, i));
    }
    GString *csv = g_string_new(NULL);
    if (json_array_size(rows) > 0) {
        append_line(csv, columns, NULL);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        append_line(csv, columns, json_array_get(rows, i));
    }
    return g_string_free(csv, false);
}
