/* The source page. It only looks like CSV: quotes inside source text are not escaped, so rows.h
 * cannot read it. It does keep to one row a line. */
#include "base/json.h"
#include "report/ncu/lines.h"
#include "report/ncu/ncu.h"
#include "report/ncu/rows.h"
#include "report/order.h"

#define SEPARATOR "\",\""
/* In a row of source, these two empty SASS columns follow the text. */
#define AFTER_TEXT SEPARATOR "-" SEPARATOR "-"
#define STALL_PREFIX "stall_"
#define TEXT_MISSING "<Unable to open source file>"
#define SASS_FILE "SASS"
/* Keeps sums of absurd counts from overflowing. */
#define SAMPLES_MAX (INT64_MAX / 2)

typedef struct {
    json_t *files; /* By name. A function that was not inlined can bring its file up again. */
    json_t *file;
    GStrv header;
    bool is_sass;
    int64_t samples;
    bool has_text;
} Reader;

/* Words for the abbreviations in the stall columns' names. */
static char *stall_reason(const char *column)
{
    static const char *const reasons[][2] = {
        {"imc", "constant cache miss"}, {"lg", "local or global memory throttle"},
        {"long_sb", "long scoreboard"}, {"short_sb", "short scoreboard"},
        {"math", "math pipe throttle"}, {"mio", "memory I/O throttle"},
        {"membar", "memory barrier"},   {"no_inst", "no instruction"},
        {"tex", "texture throttle"},
    };
    const char *key = column + strlen(STALL_PREFIX);
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        if (g_str_equal(key, reasons[i][0])) {
            return g_strdup(reasons[i][1]);
        }
    }
    return g_strdelimit(g_strdup(key), "_", ' ');
}

static double samples_weight(const json_t *item)
{
    return (double)json_get_int(item, "samples");
}

/* `columns` names `fields`; either may be the longer. */
static json_t *line_create(json_t *number, const char *text, char **columns, char **fields)
{
    json_t *stalls = json_array();
    json_t *line = json_pack("{s:o, s:o, s:n, s:n, s:o}", "line", number, "text", json_text(text),
                             "samples", "instructions", "stalls", stalls);
    for (; *columns != NULL && *fields != NULL; columns++, fields++) {
        g_autoptr(json_t) value = field_integer(*fields);
        if (g_str_has_prefix(*columns, "Warp Stall Sampling (All")) {
            json_object_set(line, "samples", value);
        } else if (g_str_equal(*columns, "Instructions Executed") ||
                   g_str_equal(*columns, "inst_executed")) {
            json_object_set(line, "instructions", value);
        } else if (g_str_has_prefix(*columns, STALL_PREFIX) && strchr(*columns, '(') == NULL &&
                   json_integer_value(value) > 0) {
            g_autofree char *reason = stall_reason(*columns);
            json_array_append_new(
                stalls, json_pack("{s:o, s:O}", "reason", json_text(reason), "samples", value));
        }
    }
    order_by_weight(stalls, samples_weight);
    return line;
}

static void reader_enter_file(Reader *reader, const char *path)
{
    g_autofree char *name = g_utf8_make_valid(path, -1);
    reader->file = json_object_get(reader->files, name);
    if (reader->file == NULL) {
        reader->file = json_pack("{s:s, s:i, s:[]}", "file", name, "samples", 0, "lines");
        json_object_set_new(reader->files, name, reader->file);
    }
}

static void reader_add(Reader *reader, json_t *line)
{
    int64_t samples = json_get_int(line, "samples");
    reader->samples = MIN(reader->samples + samples, SAMPLES_MAX);
    reader->has_text |= json_get_text(line, "text") != NULL;
    int64_t total = MIN(json_get_int(reader->file, "samples") + samples, SAMPLES_MAX);
    json_object_set_new(reader->file, "samples", json_integer(total));
    json_array_append_new(json_object_get(reader->file, "lines"), line);
}

/* `first` is the row's first field, `rest` the others, and both headers start with two columns. */
static void reader_take_data(Reader *reader, const char *first, char *rest)
{
    char *after_text = strstr(rest, reader->is_sass ? SEPARATOR : AFTER_TEXT);
    g_auto(GStrv) fields =
        g_strsplit(after_text ? after_text + strlen(SEPARATOR) : "", SEPARATOR, -1);
    if (after_text != NULL) {
        *after_text = '\0';
    }
    char **columns = reader->header + 2;
    if (reader->is_sass && g_str_has_prefix(first, "0x")) {
        size_t count = json_array_size(json_object_get(reader->file, "lines"));
        json_t *number = json_integer((json_int_t)count + 1);
        reader_add(reader, line_create(number, g_strstrip(rest), columns, fields));
    } else if (!reader->is_sass) {
        g_autoptr(json_t) number = field_integer(first);
        const char *text = g_str_equal(rest, TEXT_MISSING) ? NULL : g_strchomp(rest);
        if (json_is_integer(number)) {
            reader_add(reader, line_create(json_incref(number), text, columns, fields));
        }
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
        reader->is_sass = g_str_equal(first, "Address");
        if (reader->is_sass) {
            reader_enter_file(reader, SASS_FILE);
        }
    } else if (reader->header != NULL && reader->file != NULL && *first != '\0') {
        reader_take_data(reader, first, rest);
    }
}

static char *reader_note(const Reader *reader, bool has_lines)
{
    if (!has_lines) {
        return g_strdup("The report holds no code for this launch.");
    }
    GString *note = g_string_new(NULL);
    if (reader->is_sass) {
        g_string_append(note, "To see source lines, compile the kernel with -lineinfo. ");
    } else if (!reader->has_text) {
        g_string_append(note, "To see the lines' text, enable ncu with --import-source yes. ");
    }
    if (reader->samples == 0) {
        g_string_append(note, "To see stalls, enable ncu with --set full.");
    }
    return note->len > 0 ? g_strchomp(g_string_free(note, false)) : g_string_free(note, true);
}

static double line_weight(const json_t *line)
{
    return -(double)json_get_int(line, "line");
}

json_t *ncu_parse_source(GBytes *page)
{
    g_autoptr(json_t) by_name = json_object();
    Reader reader = {.files = by_name};
    Text rest = text_from_bytes(page);
    for (Text line; text_take_line(&rest, &line);) {
        g_autofree char *row = g_strndup(line.bytes, line.size);
        reader_take(&reader, row);
    }
    g_strfreev(reader.header);

    json_t *files = json_array();
    const char *name = NULL;
    json_t *file = NULL;
    json_object_foreach (by_name, name, file) {
        json_t *lines = json_object_get(file, "lines");
        order_by_weight(lines, line_weight);
        if (json_array_size(lines) > 0) {
            json_array_append(files, file);
        }
    }
    order_by_weight(files, samples_weight);
    bool has_lines = json_array_size(files) > 0;
    const char *kind = reader.is_sass ? "sass" : "cuda";
    g_autofree char *note = reader_note(&reader, has_lines);
    return json_pack("{s:s, s:s?, s:I, s:o}", "kind", has_lines ? kind : "none", "note", note,
                     "samples", (json_int_t)reader.samples, "files", files);
}
