#include "base/json.h"

#include <math.h>

json_t *json_text(const char *text)
{
    if (text == NULL) {
        return json_null();
    }
    json_t *value = json_string(text);
    if (value != NULL) {
        return value;
    }
    g_autofree char *mended = g_utf8_make_valid(text, -1);
    return json_string(mended);
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_get_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *json_from_strv(char *const *strings)
{
    json_t *array = json_array();
    for (; strings != NULL && *strings != NULL; strings++) {
        json_array_append_new(array, json_text(*strings));
    }
    return array;
}

GStrv json_to_strv(const json_t *array)
{
    GStrv strings = g_new0(char *, json_array_size(array) + 1);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (text != NULL) {
            strings[count++] = g_strdup(text);
        }
    }
    return strings;
}

char *json_to_text(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

JsonShape json_measure(const char *bytes, size_t size)
{
    JsonShape shape = {0};
    int64_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < size; i++) {
        char c = bytes[i];
        if (in_string && c == '\\') {
            i++;
        } else if (c == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            bool opens = c == '[' || c == '{';
            depth += opens - (c == ']' || c == '}');
            shape.depth = MAX(shape.depth, depth);
            shape.values += opens || c == ',';
        }
    }
    return shape;
}

json_t *json_load_saved(const char *bytes, size_t size, size_t flags, json_error_t *failure)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t skipped = size >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    return json_loadb(size > 0 ? bytes + skipped : "", size - skipped, flags, failure);
}
