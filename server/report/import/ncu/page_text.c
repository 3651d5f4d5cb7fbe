/* A page as lines of text. */
#include "report/import/ncu/ncu_pages.h"

#define ERROR_MARK "==ERROR=="

bool text_take_line(Text *rest, Text *line)
{
    if (rest->size == 0) {
        return false;
    }
    const char *newline = memchr(rest->bytes, '\n', rest->size);
    *line = (Text){rest->bytes, newline ? (size_t)(newline - rest->bytes) + 1 : rest->size};
    *rest = (Text){rest->bytes + line->size, rest->size - line->size};
    return true;
}

/* ncu prints its errors on standard output, in the middle of whatever row it had reached. */
char *ncu_page_messages(GBytes *page)
{
    GString *messages = g_string_new(NULL);
    bool in_rows = false;
    Text rest = text_from_bytes(page);
    for (Text line; text_take_line(&rest, &line);) {
        in_rows |= line.bytes[0] == '"';
        const char *start =
            in_rows ? memmem(line.bytes, line.size, ERROR_MARK, strlen(ERROR_MARK)) : line.bytes;
        if (start != NULL) {
            g_string_append_len(messages, start, line.bytes + line.size - start);
        }
    }
    return g_string_free(messages, false);
}
