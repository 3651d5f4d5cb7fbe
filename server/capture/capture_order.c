#include "capture/capture_order.h"

#include "base/json.h"
#include "base/limits.h"

#define REPEAT_FLAG "--repeat"
#define DECIMAL 10

/* NULL if `source` has no such first line, or if only the kernel can tell its flags, because they
 * name its variables. */
static GStrv magic_line_words(const char *source, ToolKind tool)
{
    g_autofree char *pattern = g_strdup_printf(
        "\\A\\s*%%%%(?:cellsight[ \\t]+)?%s[ \\t]+([^\\r\\n{$]*)(?:[\\r\\n]|\\z)", tool_name(tool));
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (source == NULL || !g_regex_match(regex, source, 0, &match)) {
        return NULL;
    }
    g_autofree char *line = g_match_info_fetch(match, 1);
    g_autoptr(json_t) text = json_text(line);
    return flags_split(text, NULL);
}

static bool read_repeat(const char *text, int *repeat, Error **error)
{
    gint64 value = 0;
    if (text == NULL || !g_ascii_string_to_signed(text, DECIMAL, 1, LIMIT_REPEAT, &value, NULL)) {
        return error_set(error, ERROR_INVALID, "invalid_repeat", "For example: `--repeat 10`.",
                         "The number of runs to repeat must be a whole number from 1 to %d.",
                         LIMIT_REPEAT);
    }
    *repeat = (int)value;
    return true;
}

/* Adds `words` to `rest`, but for our own flag. */
static bool take_repeat(char *const *words, int *repeat, GStrvBuilder *rest, Error **error)
{
    for (; words != NULL && *words != NULL; words++) {
        bool joined = g_str_has_prefix(*words, REPEAT_FLAG "=");
        if (!joined && !g_str_equal(*words, REPEAT_FLAG)) {
            g_strv_builder_add(rest, *words);
        } else if (!read_repeat(joined ? *words + sizeof REPEAT_FLAG : *++words, repeat, error)) {
            return false;
        }
    }
    return true;
}

bool order_flags_init(OrderFlags *read, const CaptureOrder *order, const Tool *tool, Error **error)
{
    g_auto(GStrv) magic = order->from_kernel ? NULL : magic_line_words(order->source, tool->kind);
    *read = (OrderFlags){.repeat = 1, .magic_flags = magic != NULL ? g_strjoinv(" ", magic) : NULL};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!take_repeat(magic, &read->repeat, builder, error) ||
        !take_repeat(order->args, &read->repeat, builder, error)) {
        return false;
    }
    if (read->repeat > 1 && order->from_kernel && !order->is_cell_magic) {
        return error_set(
            error, ERROR_INVALID, "invalid_repeat",
            "Put the code into one cell, under `%%nsys --repeat N` or `%%ncu --repeat N`.",
            "`start` cannot repeat the cells that follow it.");
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return flags_parse(&read->flags, tool, FLAGS_FOR_CAPTURE, words, error);
}

void order_flags_finish(OrderFlags *read)
{
    flags_finish(&read->flags);
    g_free(read->magic_flags);
}
