#include "report/present/share/protobuf.h"

#include <string.h>

#define VARINT_BYTES_MAX 10
#define VARINT_BITS 7
#define VARINT_MORE 0x80
#define WIRE_TYPE_BITS 3

typedef enum {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_LENGTH,
} WireType;

static void insert_varint(GString *out, size_t position, uint64_t number)
{
    char bytes[VARINT_BYTES_MAX];
    gssize count = 0;
    for (; number >= VARINT_MORE; number >>= VARINT_BITS) {
        bytes[count++] = (char)(number | VARINT_MORE);
    }
    bytes[count++] = (char)number;
    g_string_insert_len(out, (gssize)position, bytes, count);
}

static void add_tag(GString *out, unsigned int field, WireType type)
{
    insert_varint(out, out->len, field << WIRE_TYPE_BITS | type);
}

void protobuf_number(GString *out, unsigned int field, int64_t number)
{
    add_tag(out, field, WIRE_VARINT);
    insert_varint(out, out->len, (uint64_t)number);
}

void protobuf_fixed64(GString *out, unsigned int field, uint64_t number)
{
    uint64_t bytes = GUINT64_TO_LE(number);
    add_tag(out, field, WIRE_FIXED64);
    g_string_append_len(out, (const char *)&bytes, sizeof bytes);
}

void protobuf_text(GString *out, unsigned int field, const char *text)
{
    size_t begun = protobuf_begin(out, field);
    protobuf_end(g_string_append(out, text), begun);
}

size_t protobuf_begin(GString *out, unsigned int field)
{
    add_tag(out, field, WIRE_LENGTH);
    return out->len;
}

void protobuf_end(GString *out, size_t begun)
{
    insert_varint(out, begun, out->len - begun);
}
