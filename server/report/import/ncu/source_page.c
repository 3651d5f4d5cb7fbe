/* The source page. It only looks like CSV: quotes inside source text are not escaped, so rows.h
 * cannot read it. It does keep to one row a line. */
#include "report/import/ncu/ncu_pages.h"

#define SEPARATOR "\",\""
/* In a row of source, these two empty SASS columns follow the text. */
#define AFTER_TEXT SEPARATOR "-" SEPARATOR "-"
#define STALL_PREFIX "stall_"
#define TEXT_MISSING "<Unable to open source file>"
#define SASS_FILE "SASS"

typedef struct {
    Pool *pool;
    LaunchCode code;
    GHashTable *files; /* Their lines by name: a function that was not inlined repeats its file. */
    GArray *lines;     /* The current file's. */
    GStrv header;
} Reader;

/* `columns` names `fields`; either may be the longer. */
static void reader_add(Reader *reader, int64_t number, const char *text, char **columns,
                       char **fields)
{
    Pool *pool = reader->pool;
    CodeLine line = {number, pool_text(pool, text), NO_NUMBER, NO_NUMBER,
                     pool_list(pool, sizeof(Stall))};
    for (; *columns != NULL && *fields != NULL; columns++, fields++) {
        int64_t value = field_integer(*fields);
        if (g_str_has_prefix(*columns, "Warp Stall Sampling (All")) {
            line.samples = value;
        } else if (g_str_equal(*columns, "Instructions Executed") ||
                   g_str_equal(*columns, "inst_executed")) {
            line.instructions = value;
        } else if (g_str_has_prefix(*columns, STALL_PREFIX) && strchr(*columns, '(') == NULL &&
                   value > 0) {
            Stall stall = {pool_text(pool, *columns + strlen(STALL_PREFIX)), value};
            g_array_append_val(line.stalls, stall);
        }
    }
    g_array_append_val(reader->lines, line);
}

static void reader_enter_file(Reader *reader, const char *path)
{
    reader->lines = g_hash_table_lookup(reader->files, path);
    if (reader->lines == NULL) {
        reader->lines = pool_list(reader->pool, sizeof(CodeLine));
        CodeFile file = {pool_text(reader->pool, path), reader->lines};
        g_array_append_val(reader->code.files, file);
        g_hash_table_insert(reader->files, (char *)file.file, file.lines);
    }
}

/* `first` is the row's first field, `rest` the others, and both headers start with two columns. */
static void reader_take_data(Reader *reader, const char *first, char *rest)
{
    char *after_text = strstr(rest, reader->code.is_sass ? SEPARATOR : AFTER_TEXT);
    g_auto(GStrv) fields =
        g_strsplit(after_text ? after_text + strlen(SEPARATOR) : "", SEPARATOR, -1);
    if (after_text != NULL) {
        *after_text = '\0';
    }
    char **columns = reader->header + 2;
    if (reader->code.is_sass && g_str_has_prefix(first, "0x")) {
        reader_add(reader, (int64_t)reader->lines->len + 1, g_strstrip(rest), columns, fields);
    } else if (!reader->code.is_sass && field_integer(first) != NO_NUMBER) {
        const char *text = g_str_equal(rest, TEXT_MISSING) ? NULL : g_strchomp(rest);
        reader_add(reader, field_integer(first), text, columns, fields);
    }
}

static void reader_take(Reader *reader, char *row)
{
    char *last_quote = strrchr(row, '"');
    if (row[0] != '"' || last_quote == row) {
        return;
    }
    *last_quote = '\0';
    row++;
    char *separator = strstr(row, SEPARATOR);
    if (separator == NULL) {
        return;
    }
    g_autofree char *first = g_strndup(row, (size_t)(separator - row));
    char *rest = separator + strlen(SEPARATOR);
    if (g_str_equal(first, "File Path") || g_str_equal(first, "File Name")) {
        reader_enter_file(reader, rest);
    } else if (g_str_equal(first, "Line No") || g_str_equal(first, "Address")) {
        g_strfreev(reader->header);
        reader->header = g_strsplit(row, SEPARATOR, -1);
        reader->code.is_sass = g_str_equal(first, "Address");
        if (reader->code.is_sass) {
            reader_enter_file(reader, SASS_FILE);
        }
    } else if (reader->header != NULL && reader->lines != NULL && *first != '\0') {
        reader_take_data(reader, first, rest);
    }
}

LaunchCode ncu_parse_source(Pool *pool, GBytes *page)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *files = pool_list(pool, sizeof(CodeFile));
    Reader reader = {.pool = pool, .code.files = files, .files = by_name};
    Text rest = text_from_bytes(page);
    for (Text line; text_take_line(&rest, &line);) {
        g_autofree char *row = g_strndup(line.bytes, line.size);
        reader_take(&reader, row);
    }
    g_strfreev(reader.header);

    guint kept = 0;
    for (guint i = 0; i < files->len; i++) {
        CodeFile file = g_array_index(files, CodeFile, i);
        g_array_index(files, CodeFile, kept) = file;
        kept += file.lines->len > 0;
    }
    g_array_set_size(files, kept);
    return reader.code;
}
