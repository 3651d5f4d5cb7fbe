#include "report/analysis/tables/row_search.h"

#include <string.h>

static char *fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_casefold(valid, -1);
}

static bool row_holds(const Shape *columns, const void *row, const char *folded)
{
    for (const Field *column = columns->fields; column->name != NULL; column++) {
        const char *text =
            column->type == FIELD_TEXT ? *(const char *const *)field_in(column, row) : NULL;
        g_autofree char *own = text != NULL ? fold(text) : NULL;
        if (own != NULL && strstr(own, folded) != NULL) {
            return true;
        }
    }
    return false;
}

void table_keep_matches(Table *table, const char *text, int64_t limit)
{
    g_autofree char *folded = fold(text);
    GArray *rows = table->rows;
    guint kept = 0;
    for (guint i = 0; i < rows->len && kept != limit; i++) {
        if (row_holds(table->columns, list_item(rows, i), folded)) {
            memmove(list_item(rows, kept++), list_item(rows, i), g_array_get_element_size(rows));
        }
    }
    g_array_set_size(rows, kept);
}
