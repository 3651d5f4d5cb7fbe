/* A record is one struct in a file: a header with its size and checksum, then its fields in the
 * order of its shape, in the machine's byte order. */
#pragma once

#include "base/pool.h"
#include "report/shape.h"

/* Raise it with any change to a stored shape, or to what an import puts there. */
#define NCU_INDEX_VERSION 5

/* Bytes that need not end in a NUL. */
typedef struct {
    const char *bytes;
    size_t size;
} Text;

/* Valid as long as `bytes` is. */
Text text_from_bytes(GBytes *bytes);

/* Both are false, with errno set, if they cannot write. */
bool record_write(int fd, const Shape *shape, const void *value);
bool record_write_fields(int fd, Text fields);

/* Moves the next record of `rest` into `record`. False at the end, and where what follows is cut
 * short or of another version. */
bool record_take(Text *rest, Text *record);

/* Whether a record that was taken has its checksum. */
bool record_is_sound(Text record);

/* Fills in `value`, whose texts point into the record. False if that is damaged. */
bool record_read(Pool *pool, Text record, const Shape *shape, void *value);
