#include "capture/magic_line.h"

#include "base/json.h"
#include "tools/flags.h"

GStrv magic_line_words(const char *source, ToolKind tool)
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
