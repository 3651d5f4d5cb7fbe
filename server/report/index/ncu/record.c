#include "report/index/ncu/record.h"

#include "base/files.h"
#include "report/index/hash.h"

typedef struct {
    uint64_t version;
    uint64_t size;
    uint64_t checksum; /* Of the fields. */
} RecordHeader;

Text text_from_bytes(GBytes *bytes)
{
    Text text = {0};
    text.bytes = g_bytes_get_data(bytes, &text.size);
    return text;
}

static void put_text(GString *out, const char *text)
{
    g_string_append_c(out, (char)(text != NULL));
    if (text != NULL) {
        g_string_append_len(out, text, (gssize)strlen(text) + 1);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the shape. */
static void put_struct(GString *out, const Shape *shape, const void *value)
{
    for (const Field *field = shape->fields; field->name != NULL; field++) {
        const void *member = field_in(field, value);
        if (field->type == FIELD_TEXT) {
            put_text(out, *(const char *const *)member);
        } else if (field->type == FIELD_FLAG) {
            g_string_append_c(out, (char)*(const bool *)member);
        } else if (field->type == FIELD_READING) {
            const Reading *reading = member;
            put_text(out, reading->text);
            g_string_append_len(out, (const char *)&reading->number, sizeof reading->number);
        } else if (field->type == FIELD_LIST) {
            const GArray *list = *(GArray *const *)member;
            g_string_append_len(out, (const char *)&list->len, sizeof list->len);
            for (guint i = 0; i < list->len; i++) {
                put_struct(out, field->shape, list_item(list, i));
            }
        } else {
            g_assert(field->type == FIELD_INTEGER || field->type == FIELD_REAL);
            g_string_append_len(out, member, sizeof(int64_t));
        }
    }
}

bool record_write_fields(int fd, Text fields)
{
    RecordHeader header = {NCU_INDEX_VERSION, fields.size, hash_bytes(fields.bytes, fields.size)};
    return fd_write_all(fd, (const char *)&header, sizeof header) &&
           fd_write_all(fd, fields.bytes, fields.size);
}

bool record_write(int fd, const Shape *shape, const void *value)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    put_struct(fields, shape, value);
    return record_write_fields(fd, (Text){fields->str, fields->len});
}

static Text skip(Text text, size_t size)
{
    return (Text){text.bytes + size, text.size - size};
}

static bool take_bytes(Text *rest, void *target, size_t size)
{
    if (rest->size < size) {
        return false;
    }
    memcpy(target, rest->bytes, size);
    *rest = skip(*rest, size);
    return true;
}

bool record_take(Text *rest, Text *record)
{
    Text fields = *rest;
    RecordHeader header;
    if (!take_bytes(&fields, &header, sizeof header) || header.version != NCU_INDEX_VERSION ||
        header.size > fields.size) {
        return false;
    }
    *record = (Text){rest->bytes, sizeof header + header.size};
    *rest = skip(*rest, record->size);
    return true;
}

bool record_is_sound(Text record)
{
    RecordHeader header;
    return take_bytes(&record, &header, sizeof header) &&
           header.checksum == hash_bytes(record.bytes, record.size);
}

static bool take_flag(Text *rest, bool *flag)
{
    char byte = 0;
    bool taken = take_bytes(rest, &byte, 1);
    *flag = byte != 0;
    return taken;
}

static bool take_text(Text *rest, bool may_be_null, const char **text)
{
    bool exists = false;
    *text = NULL;
    if (!take_flag(rest, &exists)) {
        return false;
    }
    if (!exists) {
        return may_be_null;
    }
    const char *end = memchr(rest->bytes, '\0', rest->size);
    if (end != NULL) {
        *text = rest->bytes;
        *rest = skip(*rest, (size_t)(end - rest->bytes) + 1);
    }
    return end != NULL;
}

static bool take_struct(Pool *pool, Text *rest, const Shape *shape, void *value);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the shape. */
static bool take_list(Pool *pool, Text *rest, const Shape *shape, GArray **list)
{
    guint count = 0;
    bool sound = take_bytes(rest, &count, sizeof count);
    *list = pool_list(pool, shape->size);
    for (guint i = 0; sound && i < count; i++) {
        sound = take_struct(pool, rest, shape, list_item(g_array_set_size(*list, i + 1), i));
    }
    return sound;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the shape. */
static bool take_struct(Pool *pool, Text *rest, const Shape *shape, void *value)
{
    bool sound = true;
    for (const Field *field = shape->fields; sound && field->name != NULL; field++) {
        void *member = (char *)value + field->offset;
        if (field->type == FIELD_TEXT) {
            sound = take_text(rest, field->may_be_null, (const char **)member);
        } else if (field->type == FIELD_FLAG) {
            sound = take_flag(rest, member);
        } else if (field->type == FIELD_READING) {
            Reading *reading = member;
            sound = take_text(rest, true, &reading->text) &&
                    take_bytes(rest, &reading->number, sizeof reading->number);
        } else if (field->type == FIELD_LIST) {
            sound = take_list(pool, rest, field->shape, (GArray **)member);
        } else {
            sound = take_bytes(rest, member, sizeof(int64_t));
        }
    }
    return sound;
}

bool record_read(Pool *pool, Text record, const Shape *shape, void *value)
{
    Text fields = skip(record, sizeof(RecordHeader));
    return record_is_sound(record) && take_struct(pool, &fields, shape, value);
}
