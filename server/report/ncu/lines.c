#include "report/ncu/lines.h"

#include <inttypes.h>

#include "base/files.h"
#include "report/index/hash.h"

#define CHECKSUM_DIGITS 16

Text text_from_bytes(GBytes *bytes)
{
    Text text = {0};
    text.bytes = g_bytes_get_data(bytes, &text.size);
    return text;
}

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

static char *checksum_of(const char *bytes, size_t size)
{
    return g_strdup_printf("%0*" PRIx64, CHECKSUM_DIGITS, hash_bytes(bytes, size));
}

bool record_write(int fd, const json_t *value)
{
    g_autofree char *json = json_to_text(value);
    g_autofree char *body = g_strconcat(json, "\n", NULL);
    size_t size = strlen(body);
    g_autofree char *checksum = checksum_of(body, size);
    return fd_write_all(fd, checksum, CHECKSUM_DIGITS) && fd_write_all(fd, body, size);
}

bool record_is_sound(Text line)
{
    if (line.size <= CHECKSUM_DIGITS) {
        return false;
    }
    g_autofree char *checksum =
        checksum_of(line.bytes + CHECKSUM_DIGITS, line.size - CHECKSUM_DIGITS);
    return memcmp(line.bytes, checksum, CHECKSUM_DIGITS) == 0;
}

json_t *record_parse(Text line)
{
    return record_is_sound(line)
               ? json_loadb(line.bytes + CHECKSUM_DIGITS, line.size - CHECKSUM_DIGITS, 0, NULL)
               : NULL;
}
