#include "report/import/ncu/rows.h"

#include <math.h>

#include "report/index/ncu/gpu_launch.h"

#define NUMBER_BYTES_MAX 64

static void rows_skip_line(CsvRows *rows)
{
    const char *newline = memchr(rows->next, '\n', (size_t)(rows->end - rows->next));
    rows->next = newline ? newline + 1 : rows->end;
}

static bool rows_accept(CsvRows *rows, char c)
{
    bool found = rows->next != rows->end && *rows->next == c;
    rows->next += found;
    return found;
}

/* Reads from after a field's opening quote to after its closing one. */
static void rows_read_field(CsvRows *rows)
{
    g_array_append_val(rows->starts, rows->text->len);
    while (rows->next != rows->end) {
        const char *quote = memchr(rows->next, '"', (size_t)(rows->end - rows->next));
        g_string_append_len(rows->text, rows->next, (quote ? quote : rows->end) - rows->next);
        rows->next = quote ? quote + 1 : rows->end;
        if (!rows_accept(rows, '"')) {
            break;
        }
        g_string_append_c(rows->text, '"');
    }
    g_string_append_c(rows->text, '\0');
}

static bool rows_read(CsvRows *rows)
{
    g_string_truncate(rows->text, 0);
    g_array_set_size(rows->starts, 0);
    while (rows->starts->len == 0 && rows->next != rows->end) {
        while (rows_accept(rows, '"')) {
            rows_read_field(rows);
            if (!rows_accept(rows, ',')) {
                break;
            }
        }
        rows_skip_line(rows);
    }
    return rows->starts->len > 0;
}

static const char *rows_field(const CsvRows *rows, size_t position)
{
    bool exists = position < rows->starts->len;
    return exists ? rows->text->str + g_array_index(rows->starts, gsize, position) : NULL;
}

void rows_init(CsvRows *rows, GBytes *page)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(page, &size);
    *rows = (CsvRows){
        .next = bytes,
        .end = bytes ? bytes + size : NULL,
        .columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .text = g_string_new(NULL),
        .starts = g_array_new(false, false, sizeof(gsize)),
    };
    while (rows_read(rows) && g_strcmp0(rows_field(rows, 0), "ID") != 0) {
    }
    for (size_t i = 0; i < rows->starts->len; i++) {
        g_hash_table_insert(rows->columns, g_strdup(rows_field(rows, i)), GSIZE_TO_POINTER(i + 1));
    }
}

void rows_finish(CsvRows *rows)
{
    if (rows->columns != NULL) {
        g_hash_table_unref(rows->columns);
        g_string_free(rows->text, true);
        g_array_unref(rows->starts);
    }
}

bool rows_next(CsvRows *rows, int64_t *id)
{
    while (rows_read(rows)) {
        /* Tables inside a section, such as NUMA's, have short rows that also start with a number.
         */
        double number = field_number(rows_field(rows, 0));
        if (number >= 0 && number < (double)NCU_INTEGER_MAX && rows_text(rows, "CC") != NULL) {
            *id = (int64_t)number;
            return true;
        }
    }
    return false;
}

const char *rows_text(const CsvRows *rows, const char *column)
{
    gsize found = GPOINTER_TO_SIZE(g_hash_table_lookup(rows->columns, column));
    return found > 0 ? rows_field(rows, found - 1) : NULL;
}

double field_number(const char *field)
{
    char digits[NUMBER_BYTES_MAX];
    size_t length = 0;
    for (; field != NULL && *field != '\0'; field++) {
        if (length + 1 == sizeof digits || strchr("0123456789,.+-eE", *field) == NULL) {
            return NAN;
        }
        if (*field != ',') {
            digits[length++] = *field;
        }
    }
    digits[length] = '\0';
    char *end = NULL;
    double number = g_ascii_strtod(digits, &end);
    return length > 0 && *end == '\0' && isfinite(number) ? number : NAN;
}

int64_t field_integer(const char *field)
{
    double number = field_number(field);
    return number >= 0 && number < (double)NCU_INTEGER_MAX ? llround(number) : NO_NUMBER;
}
