#include "store/setting_rules.h"

#include "base/json.h"
#include "base/limits.h"

static bool array_has(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_equal(json_array_get(array, i), value)) {
            return true;
        }
    }
    return false;
}

static bool allows_type(const json_t *rule, const char *type)
{
    const json_t *types = json_object_get(rule, "type");
    g_autoptr(json_t) name = json_string(type);
    return types == NULL || json_equal(types, name) || array_has(types, name);
}

static bool fits(const json_t *rule, const json_t *value)
{
    const json_t *choices = json_object_get(rule, "enum");
    if (choices != NULL) {
        return array_has(choices, value);
    }
    if (json_is_string(value)) {
        const char *pattern = json_get_text(rule, "pattern");
        return allows_type(rule, "string") &&
               (pattern == NULL ||
                g_regex_match_simple(pattern, json_string_value(value), G_REGEX_DOLLAR_ENDONLY, 0));
    }
    if (json_is_integer(value)) {
        const json_t *min = json_object_get(rule, "minimum");
        const json_t *max = json_object_get(rule, "maximum");
        return allows_type(rule, "integer") &&
               (min == NULL || json_integer_value(value) >= json_integer_value(min)) &&
               (max == NULL || json_integer_value(value) <= json_integer_value(max));
    }
    return json_is_boolean(value) && allows_type(rule, "boolean");
}

static char *describe(const json_t *rule)
{
    if (json_get_text(rule, "errorMessage") != NULL) {
        return g_strdup(json_get_text(rule, "errorMessage"));
    }
    const json_t *choices = json_object_get(rule, "enum");
    g_autofree char *allowed = json_to_text(choices ? choices : json_object_get(rule, "type"));
    return g_strdup_printf("Give %s %s, or null to reset it.",
                           choices ? "one of" : "a value of type", allowed);
}

bool setting_check(const json_t *rule, const char *key, const json_t *value, Error **error)
{
    int64_t bytes_max = g_str_has_suffix(key, ".args") ? LIMIT_ARGS_BYTES : LIMIT_TEXT_BYTES;
    if ((int64_t)json_string_length(value) > bytes_max) {
        return error_set(error, ERROR_TOO_LARGE, "text_too_long", "Shorten it.",
                         "The setting %s is longer than %d bytes.", key, (int)bytes_max);
    }
    if (!fits(rule, value)) {
        g_autofree char *hint = describe(rule);
        return error_set(error, ERROR_INVALID, "invalid_setting", hint,
                         "The setting %s cannot have that value.", key);
    }
    return true;
}

json_t *setting_coerce(const json_t *rule, json_t *value)
{
    if (json_is_string(value) && !allows_type(rule, "string")) {
        g_autofree char *lower = g_ascii_strdown(json_string_value(value), -1);
        json_t *parsed = json_loads(lower, JSON_DECODE_ANY, NULL);
        return parsed != NULL ? parsed : json_incref(value);
    }
    double number = json_number_value(value);
    if (json_is_number(value) && ABS(number) <= G_MAXINT && number == (int)number) {
        return allows_type(rule, "integer") ? json_integer((int)number)
                                            : json_sprintf("%d", (int)number);
    }
    return json_incref(value);
}
