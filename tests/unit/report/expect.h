/* JSON in tests, written with apostrophes for quotes. */
#pragma once

#include "base/json.h"
#include "tests/unit/unit.h"

static inline json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *value = json_loads(quoted, JSON_DECODE_ANY, NULL);
    assert_non_null(value);
    return value;
}

/* Whether `actual` is `expected`, but for object members that `expected` leaves out. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the test's own text. */
static inline bool holds(const json_t *actual, json_t *expected)
{
    bool same = json_typeof(expected) == (actual ? json_typeof(actual) : JSON_NULL) &&
                json_array_size(actual) == json_array_size(expected);
    const char *key = NULL;
    size_t i = 0;
    json_t *part = NULL;
    json_object_foreach (expected, key, part) {
        same = same && holds(json_object_get(actual, key), part);
    }
    json_array_foreach (expected, i, part) {
        same = same && holds(json_array_get(actual, i), part);
    }
    return json_is_object(expected) || json_is_array(expected) ? same
                                                               : json_equal(actual, expected);
}

static inline void assert_holds(const json_t *actual, const char *text)
{
    g_autoptr(json_t) expected = parse(text);
    g_autofree char *shown = json_to_text(actual);
    if (!holds(actual, expected)) {
        fail_msg("\n%s\ndoes not hold\n%s", shown, text);
    }
}
