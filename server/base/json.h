/* What we keep needing beside jansson. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A JSON string with broken UTF-8 replaced, or JSON null for NULL. Never fails, so use it
 * (with json_pack's "o") for any text from outside. */
json_t *json_text(const char *text);

/* A JSON number, or JSON null for NaN and the infinities. */
json_t *json_finite(double value);

/* A member's value, or NULL, 0 or false where it is absent or of another type. */
const char *json_get_text(const json_t *object, const char *key);
int64_t json_get_int(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

/* Between NULL-terminated string vectors and arrays. NULL counts as empty both ways. */
json_t *json_from_strv(char *const *strings);
GStrv json_to_strv(const json_t *array);

/* Compact JSON text, to be freed with g_free. */
char *json_to_text(const json_t *value);

typedef struct {
    int64_t depth;
    int64_t values;
} JsonShape;

/* How deep a text nests and about how many values it holds, to refuse it before it is parsed. */
JsonShape json_measure(const char *bytes, size_t size);

/* Like json_loadb for a file that people may have saved again, with a byte order mark in front. */
json_t *json_load_saved(const char *bytes, size_t size, size_t flags, json_error_t *failure);
