/* The values in an export's rows, which may be of any type in any column. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    VALUE_NULL,
    VALUE_INTEGER,
    VALUE_TEXT,
    VALUE_BLOB,
    VALUE_OTHER,
} ValueType;

typedef struct {
    union {
        int64_t number;
        const char *bytes; /* A text ends in a NUL. */
    };
    uint32_t size;
    ValueType type;
} Value;

/* The row lasts only for the call. */
typedef void (*RowVisitor)(void *data, const Value *row);

/* A value of the expected type, or else `fallback` or NULL. */
static inline int64_t value_int(Value value, int64_t fallback)
{
    return value.type == VALUE_INTEGER ? value.number : fallback;
}

static inline const char *value_text(Value value)
{
    return value.type == VALUE_TEXT ? value.bytes : NULL;
}
