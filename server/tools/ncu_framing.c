#include "tools/ncu_framing.h"

#include <stdbool.h>
#include <stdint.h>

#define MAGIC "NVR"
/* Each block's header is a protocol buffer, one of whose fields sizes the payload after it. */
#define PAYLOAD_SIZE_FIELD 5
#define WIRE_TYPE_BITS 3
#define WIRE_VARINT 0
#define WIRE_SIZED 2
#define VARINT_BITS 7
#define VARINT_MORE 0x80U

typedef struct {
    const uint8_t *next;
    size_t left;
} Cursor;

/* Moves the next `size` bytes into `part`. */
static bool cursor_take(Cursor *cursor, uint64_t size, Cursor *part)
{
    if (size > cursor->left) {
        return false;
    }
    *part = (Cursor){cursor->next, size};
    cursor->next += size;
    cursor->left -= size;
    return true;
}

static bool cursor_take_header(Cursor *cursor, Cursor *header)
{
    uint32_t size = 0;
    if (!cursor_take(cursor, sizeof size, header)) {
        return false;
    }
    memcpy(&size, header->next, sizeof size);
    return cursor_take(cursor, GUINT32_FROM_LE(size), header);
}

static uint64_t cursor_take_varint(Cursor *cursor)
{
    uint64_t value = 0;
    Cursor byte;
    for (size_t shift = 0; shift < sizeof value * CHAR_BIT && cursor_take(cursor, 1, &byte);
         shift += VARINT_BITS) {
        value |= (uint64_t)(*byte.next & ~VARINT_MORE) << shift;
        if ((*byte.next & VARINT_MORE) == 0) {
            break;
        }
    }
    return value;
}

static uint64_t payload_size(Cursor header)
{
    while (header.left > 0) {
        uint64_t tag = cursor_take_varint(&header);
        uint64_t value = cursor_take_varint(&header);
        uint64_t type = tag % (1U << WIRE_TYPE_BITS);
        Cursor skipped;
        if (type == WIRE_VARINT && tag >> WIRE_TYPE_BITS == PAYLOAD_SIZE_FIELD) {
            return value;
        }
        if (type != WIRE_VARINT && (type != WIRE_SIZED || !cursor_take(&header, value, &skipped))) {
            break;
        }
    }
    return 0;
}

size_t ncu_report_whole_bytes(GBytes *report)
{
    Cursor cursor = {0};
    cursor.next = g_bytes_get_data(report, &cursor.left);
    size_t size = cursor.left;
    Cursor part;
    if (!cursor_take(&cursor, sizeof MAGIC, &part) || memcmp(part.next, MAGIC, sizeof MAGIC) != 0) {
        return size;
    }
    size_t whole = 0;
    bool is_whole = cursor_take_header(&cursor, &part);
    while (is_whole) {
        whole = size - cursor.left;
        is_whole =
            cursor_take_header(&cursor, &part) && cursor_take(&cursor, payload_size(part), &part);
    }
    return whole;
}
