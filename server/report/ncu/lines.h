/* Lines of text, and the records that the cache keeps of an ncu report: a checksum in hexadecimal,
 * then JSON, on one line. */
#pragma once

#include "base/json.h"

/* Bytes that need not end in a NUL. */
typedef struct {
    const char *bytes;
    size_t size;
} Text;

/* Valid as long as `bytes` is. */
Text text_from_bytes(GBytes *bytes);

/* Moves the next line of `rest`, with its newline if it has one, into `line`. False at the end. */
bool text_take_line(Text *rest, Text *line);

/* False, with errno set, if it cannot write. */
bool record_write(int fd, const json_t *value);

bool record_is_sound(Text line);

/* NULL if the record is damaged. */
json_t *record_parse(Text line);
