#include "fuzz.h"

#define SEPARATOR "\n~\n"

GPtrArray *fuzz_split(const uint8_t *data, size_t size, unsigned count_min)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const uint8_t *end = data + size;
    for (const uint8_t *cut; (cut = memmem(data, end - data, SEPARATOR, strlen(SEPARATOR)));) {
        g_ptr_array_add(parts, g_bytes_new(data, cut - data));
        data = cut + strlen(SEPARATOR);
    }
    g_ptr_array_add(parts, g_bytes_new(data, end - data));
    while (parts->len < count_min) {
        g_ptr_array_add(parts, g_bytes_new(NULL, 0));
    }
    return parts;
}

char *fuzz_text(GBytes *part)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(part, &size);
    return g_strndup(size > 0 ? bytes : "", size);
}

void fuzz_check_outcome(bool succeeded, const Error *error)
{
    g_assert(succeeded == (error == NULL));
    if (error != NULL) {
        g_autoptr(json_t) reply = error_to_json(error);
        g_assert(json_string_length(json_object_get(reply, "message")) > 0);
        g_assert(json_string_length(json_object_get(reply, "reason")) > 0);
        g_assert(json_string_length(json_object_get(reply, "hint")) > 0);
    }
}

void fuzz_check_json(const json_t *value)
{
    g_assert(value != NULL);
    g_autofree char *text = json_to_text(value);
    g_autoptr(json_t) again = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    g_assert(again != NULL);
}
