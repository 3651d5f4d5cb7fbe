/* ncu prints its errors on standard output, in the middle of whatever row it had reached. */
#include "report/ncu/ncu.h"

#define ERROR_MARK "==ERROR=="

char *ncu_page_messages(GBytes *page)
{
    GString *messages = g_string_new(NULL);
    bool in_rows = false;
    gsize left = 0;
    for (const char *line = g_bytes_get_data(page, &left); left > 0;) {
        const char *newline = memchr(line, '\n', left);
        size_t length = newline ? (size_t)(newline - line) + 1 : left;
        in_rows |= *line == '"';
        const char *start = in_rows ? memmem(line, length, ERROR_MARK, strlen(ERROR_MARK)) : line;
        if (start != NULL) {
            g_string_append_len(messages, start, line + length - start);
        }
        line += length;
        left -= length;
    }
    return g_string_free(messages, false);
}
