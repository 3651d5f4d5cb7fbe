#include "report/import/nsys/payload.h"

#include <string.h>

#include "report/import/nsys/memo.h"
#include "report/index/layout.h"

/* NVTX's numbers: the flags of an array whose length is in another entry, and a string's id. */
#define ARRAY_KIND_MASK 0x70
#define ARRAY_LENGTH_IN_ENTRY 0x30
#define TYPE_STRING_ID 80

/* What the export puts before a payload. */
typedef struct {
    int64_t domain;
    int64_t schema;
    uint64_t size;
    uint64_t offset;
} BlobHeader;

typedef struct {
    uint64_t offset;
    size_t size; /* Zero unless it is an integer. */
} Field;

typedef struct {
    bool is_sample; /* Or a backtrace. */
    bool is_backtrace;
    /* Of a sample. */
    bool has_frames;
    uint64_t frames_offset;
    int64_t frames_schema;
    int64_t count_entry;
    /* Of a frame. */
    uint64_t size;
    Field function;
    Field file;
    Field line;
} Schema;

struct PayloadSchemas {
    GArray *schemas;
    GArray *fields;
    Memo *schema_ids; /* By domain and id. */
    Memo *field_ids;  /* By the schema's position and the entry's. */
};

PayloadSchemas *payload_schemas_create(void)
{
    PayloadSchemas *schemas = g_new(PayloadSchemas, 1);
    *schemas =
        (PayloadSchemas){g_array_new(FALSE, FALSE, sizeof(Schema)),
                         g_array_new(FALSE, FALSE, sizeof(Field)), memo_create(), memo_create()};
    return schemas;
}

void payload_schemas_destroy(PayloadSchemas *schemas)
{
    g_array_unref(schemas->schemas);
    g_array_unref(schemas->fields);
    memo_destroy(schemas->schema_ids);
    memo_destroy(schemas->field_ids);
    g_free(schemas);
}

void payload_visit_schema(void *data, const Value *row)
{
    PayloadSchemas *schemas = data;
    bool is_backtrace = g_strcmp0(value_text(row[2]), PYTHON_BACKTRACE_KEY) == 0;
    Schema schema = {.is_sample =
                         is_backtrace || g_strcmp0(value_text(row[2]), PYTHON_SAMPLE_KEY) == 0,
                     .is_backtrace = is_backtrace,
                     .size = (uint64_t)value_int(row[3], 0)};
    /* Each process repeats the schemas that it uses. */
    uint32_t *id = memo_pair(schemas->schema_ids, value_int(row[0], 0), value_int(row[1], 0));
    if (*id == NO_ID || schema.is_sample) {
        *id = schemas->schemas->len;
        g_array_append_val(schemas->schemas, schema);
    }
}

static size_t integer_size(int64_t type)
{
    /* By NVTX's type: C's from char to long long, then those of 8 to 64 bits; signed, then not. */
    static const uint8_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 8, 8, 1, 1, 2, 2, 4, 4, 8, 8};
    if (type == TYPE_STRING_ID) {
        return sizeof(int64_t);
    }
    return (uint64_t)type < G_N_ELEMENTS(sizes) ? sizes[type] : 0;
}

void payload_visit_entry(void *data, const Value *row)
{
    enum {
        DOMAIN,
        SCHEMA,
        INDEX,
        FLAGS,
        TYPE,
        NAME,
        DETAIL,
        OFFSET
    };
    PayloadSchemas *schemas = data;
    uint32_t id =
        *memo_pair(schemas->schema_ids, value_int(row[DOMAIN], 0), value_int(row[SCHEMA], 0));
    int64_t entry = value_int(row[INDEX], 0);
    /* The export leaves out an offset of zero. */
    int64_t offset = value_int(row[OFFSET], entry == 0 ? 0 : -1);
    if (id == NO_ID || offset < 0) {
        return;
    }
    int64_t type = value_int(row[TYPE], 0);
    int64_t array_kind = value_int(row[FLAGS], 0) & ARRAY_KIND_MASK;
    Field field = {(uint64_t)offset, array_kind == 0 ? integer_size(type) : 0};
    *memo_pair(schemas->field_ids, id, entry) = schemas->fields->len;
    g_array_append_val(schemas->fields, field);

    Schema *schema = &g_array_index(schemas->schemas, Schema, id);
    const char *name = value_text(row[NAME]);
    if (g_strcmp0(name, "Frames") == 0 && array_kind == ARRAY_LENGTH_IN_ENTRY) {
        schema->has_frames = true;
        schema->frames_offset = field.offset;
        schema->frames_schema = type;
        schema->count_entry = value_int(row[DETAIL], 0);
    } else if (g_strcmp0(name, "Function") == 0 && type == TYPE_STRING_ID) {
        schema->function = field;
    } else if (g_strcmp0(name, "File") == 0 && type == TYPE_STRING_ID) {
        schema->file = field;
    } else if (g_strcmp0(name, "Line") == 0) {
        schema->line = field;
    }
}

static const Schema *find_schema(PayloadSchemas *schemas, int64_t domain, int64_t id)
{
    uint32_t position = *memo_pair(schemas->schema_ids, domain, id);
    return position == NO_ID ? NULL : &g_array_index(schemas->schemas, Schema, position);
}

static bool field_fits(Field field, uint64_t size)
{
    return field.size > 0 && field.offset <= size && field.size <= size - field.offset;
}

/* All are read as signed: no count or id is so large, and a line may be -1. */
static int64_t field_read(Field field, const char *bytes)
{
    uint64_t number = 0;
    memcpy(&number, bytes + field.offset, field.size);
    uint64_t sign = UINT64_C(1) << ((field.size * CHAR_BIT) - 1);
    return (int64_t)((number ^ sign) - sign);
}

/* The number of frames in a sample's payload, or a negative one. */
static int64_t count_frames(PayloadSchemas *schemas, const Schema *sample, const char *payload,
                            uint64_t size)
{
    uint32_t id = *memo_pair(schemas->field_ids, sample - (const Schema *)schemas->schemas->data,
                             sample->count_entry);
    Field count = id == NO_ID ? (Field){0} : g_array_index(schemas->fields, Field, id);
    return field_fits(count, size) ? field_read(count, payload) : -1;
}

bool payload_read_stack(PayloadSchemas *schemas, const void *blob, size_t size, GArray *frames)
{
    BlobHeader header;
    if (size < sizeof header) {
        return false;
    }
    memcpy(&header, blob, sizeof header);
    const Schema *sample = find_schema(schemas, header.domain, header.schema);
    if (!sample || !sample->is_sample || !sample->has_frames || header.offset > size ||
        header.size > size - header.offset || sample->frames_offset > header.size) {
        return false;
    }
    const char *payload = (const char *)blob + header.offset;
    const Schema *frame = find_schema(schemas, header.domain, sample->frames_schema);
    int64_t count = count_frames(schemas, sample, payload, header.size);
    if (!frame || !field_fits(frame->function, frame->size) ||
        !field_fits(frame->file, frame->size) || !field_fits(frame->line, frame->size) ||
        (uint64_t)count > (header.size - sample->frames_offset) / frame->size) {
        return false;
    }
    g_array_set_size(frames, (guint)count);
    for (guint i = 0; i < frames->len; i++) {
        const char *bytes = payload + sample->frames_offset + (i * frame->size);
        g_array_index(frames, PayloadFrame, i) =
            (PayloadFrame){field_read(frame->function, bytes), field_read(frame->file, bytes),
                           field_read(frame->line, bytes)};
    }
    return true;
}

bool payload_is_backtrace(PayloadSchemas *schemas, const void *blob, size_t size)
{
    BlobHeader header = {0};
    memcpy(&header, blob, MIN(size, sizeof header));
    const Schema *schema = find_schema(schemas, header.domain, header.schema);
    return schema && schema->is_backtrace;
}
