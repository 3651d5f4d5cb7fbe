/* A shape lists a struct's members, so that one writer serves every struct: as JSON, as CSV, or in
 * an index. The macros take a member's name and type from the compiler.
 *
 *     const Shape step_shape = SHAPE(Step, FIELD(Step, start_ns), FIELD(Step, warm_up));
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is not known is NULL in a text, NAN in a double, and this in an integer. */
#define NO_NUMBER INT64_MIN

/* A text, or else a number. */
typedef struct {
    const char *text;
    double number;
} Reading;

typedef enum {
    FIELD_TEXT,
    FIELD_INTEGER,
    FIELD_REAL,
    FIELD_FLAG,
    FIELD_READING,
    FIELD_WORD,    /* An enumeration, shown as one of `words`. */
    FIELD_TEXTS,   /* A GArray of texts. */
    FIELD_LIST,    /* A GArray of structs. */
    FIELD_POINTER, /* To a struct, or NULL. */
    FIELD_INLINE,  /* A struct whose fields count as those of its parent. */
} FieldType;

typedef struct Shape Shape;

typedef struct {
    const char *name;
    size_t offset;
    FieldType type;
    bool may_be_null; /* Of a text that is read back from a file. */
    const Shape *shape;
    const char *const *words;
} Field;

struct Shape {
    size_t size;
    const Field *fields; /* Until one with no name. */
};

/* clang-format off */
#define SHAPE(Type, ...) {sizeof(Type), (const Field[]){__VA_ARGS__, {0}}}

#define FIELD_TYPE_OF(Type, member) _Generic(((Type *)NULL)->member,                               \
    const char *: FIELD_TEXT, int64_t: FIELD_INTEGER, double: FIELD_REAL, bool: FIELD_FLAG,        \
    Reading: FIELD_READING, GArray *: FIELD_TEXTS)

#define FIELD_AS(key, Type, member)                                                                \
    {.name = (key), .offset = offsetof(Type, member), .type = FIELD_TYPE_OF(Type, member)}
#define FIELD(Type, member) FIELD_AS(#member, Type, member)
#define FIELD_OR_NULL(Type, member)                                                                \
    {.name = #member, .offset = offsetof(Type, member), .type = FIELD_TYPE_OF(Type, member),       \
     .may_be_null = true}
#define FIELD_OF(kind, Type, member, inner)                                                        \
    {.name = #member, .offset = offsetof(Type, member), .type = (kind), .shape = &(inner)}
#define FIELD_OF_WORDS(Type, member, list)                                                         \
    {.name = #member, .offset = offsetof(Type, member), .type = FIELD_WORD, .words = (list)}
/* clang-format on */

/* Where a field lies in a struct. */
static inline const void *field_in(const Field *field, const void *value)
{
    return (const char *)value + field->offset;
}

/* An item of an array of any type. */
static inline void *list_item(const GArray *list, size_t position)
{
    return list->data + (position * g_array_get_element_size((GArray *)list));
}
