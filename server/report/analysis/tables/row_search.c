#include "report/analysis/tables/row_search.h"

#include <string.h>

#include "base/needle.h"

static Match match_row(const Needle *needle, const Shape *columns, const void *row)
{
    Match best = MATCH_NONE;
    for (const Field *column = columns->fields; column->name != NULL; column++) {
        const char *text =
            column->type == FIELD_TEXT ? *(const char *const *)field_in(column, row) : NULL;
        Match match = text != NULL ? needle_match(needle, text) : MATCH_NONE;
        best = MAX(best, match);
    }
    return best;
}

void table_keep_matches(Table *table, const char *text, int64_t limit)
{
    g_autoptr(Needle) needle = needle_create(text);
    GArray *rows = table->rows;
    Match best = MATCH_WORDS;
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        Match match = match_row(needle, table->columns, list_item(rows, i));
        if (match > best) {
            best = match;
            kept = 0;
        }
        if (match == best && kept != limit) {
            memmove(list_item(rows, kept++), list_item(rows, i), g_array_get_element_size(rows));
        }
    }
    g_array_set_size(rows, kept);
}
