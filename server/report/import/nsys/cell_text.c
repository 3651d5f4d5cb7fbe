#include "report/import/nsys/cell_text.h"

#include <string.h>

#define BLANKS " \t\r\f\v"
#define NO_FUNCTION SIZE_MAX

/* What a line leaves open for the next. */
typedef struct {
    const char *quote; /* In the text: the string's opening, of `quote_length` bytes. */
    size_t quote_length;
    size_t brackets;
    bool continues;
} Openings;

/* A line without its strings and its comment. */
static char *strip_line(const char *line, Openings *open)
{
    GString *code = g_string_new(NULL);
    open->continues = false;
    for (const char *next = line; *next != '\0' && (open->quote || *next != '#'); next++) {
        if (*next == '\\') {
            open->continues = next[1] == '\0' || next[1] == '\r';
            next += next[1] != '\0';
        } else if (open->quote && strncmp(next, open->quote, open->quote_length) == 0) {
            next += open->quote_length - 1;
            open->quote = NULL;
        } else if (!open->quote && (*next == '"' || *next == '\'')) {
            open->quote = next;
            open->quote_length = next[1] == *next && next[2] == *next ? strlen("'''") : 1;
            next += open->quote_length - 1;
        } else if (!open->quote) {
            open->brackets += strchr("([{", *next) != NULL;
            open->brackets -= strchr(")]}", *next) != NULL && open->brackets > 0;
            g_string_append_c(code, *next);
        }
    }
    if (open->quote_length == 1 && !open->continues) {
        open->quote = NULL;
    }
    return g_string_free(code, false);
}

static void read_lines(CellText *text)
{
    g_autoptr(GRegex) command =
        g_regex_new("^([\\w\\s.,()\\[\\]]+=)?\\s*[!%]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) function = g_regex_new("^\\s*(async\\s+)?def\\s", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) await =
        g_regex_new("\\bawait\\b|\\basync\\s+(for|with)\\b", G_REGEX_RAW, 0, NULL);
    Openings open = {0};
    size_t function_indent = NO_FUNCTION;
    bool joins = false;
    for (CellLine *line = text->lines + 1; line <= text->lines + text->count; line++) {
        bool begins = !open.quote && open.brackets == 0 && !open.continues;
        line->is_joined = joins;
        if (joins || (begins && g_regex_match(command, line->text, 0, NULL))) {
            joins = g_str_has_suffix(line->text, "\\") || g_str_has_suffix(line->text, "\\\r");
            continue;
        }
        g_autofree char *code = strip_line(line->text, &open);
        size_t indent = strspn(code, BLANKS);
        if (begins && code[indent] != '\0' && indent <= function_indent) {
            function_indent = g_regex_match(function, code, 0, NULL) ? indent : NO_FUNCTION;
        }
        line->awaits = function_indent == NO_FUNCTION && g_regex_match(await, code, 0, NULL);
    }
}

void cell_text_init(CellText *text, const char *source)
{
    text->texts = g_strsplit(source, "\n", -1);
    text->count = g_strv_length(text->texts);
    text->lines = g_new0(CellLine, (size_t)text->count + 1);
    for (uint32_t i = 0; i < text->count; i++) {
        text->lines[i + 1].text = text->texts[i];
    }
    read_lines(text);
}

void cell_text_finish(CellText *text)
{
    g_clear_pointer(&text->texts, g_strfreev);
    g_clear_pointer(&text->lines, g_free);
}

static bool is_blank(const char *line)
{
    return line[strspn(line, BLANKS)] == '\0';
}

uint32_t cell_text_number(const CellText *text, uint32_t above, uint32_t compiled)
{
    uint32_t number = above;
    /* IPython drops leading blank lines. */
    while (number < text->count && is_blank(text->lines[number + 1].text)) {
        number++;
    }
    for (; compiled > 0 && number < text->count; number++) {
        compiled -= !text->lines[number + 1].is_joined;
    }
    return number + compiled;
}

bool cell_text_is_magic(const CellText *text, uint32_t number, const char *name)
{
    const char *line = number >= 1 && number <= text->count ? text->lines[number].text : "";
    line += strspn(line, BLANKS);
    return g_str_has_prefix(line, "%%") && g_str_has_prefix(line + 2, name) &&
           !g_ascii_isalnum(line[2 + strlen(name)]);
}

uint32_t cell_text_find_def(const CellText *text, uint32_t number)
{
    size_t inner_indent = SIZE_MAX;
    for (; number >= 1 && number <= text->count; number--) {
        const char *line = text->lines[number].text;
        size_t indent = strspn(line, " \t\r");
        const char *code = line + indent;
        if (*code == '\0' || strchr("#)]}", *code) || indent >= inner_indent) {
            continue;
        }
        if (g_str_has_prefix(code, "def ") || g_str_has_prefix(code, "async def ")) {
            return number;
        }
        inner_indent = indent;
    }
    return 0;
}
