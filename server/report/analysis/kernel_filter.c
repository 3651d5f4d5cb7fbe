#include "report/analysis/kernel_filter.h"

#include "report/names.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool is_word(const char *text)
{
    return text[0] != '\0' && text[strspn(text, WORD_CHARACTERS)] == '\0';
}

/* ncu takes a plain word as the whole name. In any other text, each odd character becomes a dot. */
static char *pattern_of(const char *text, bool whole)
{
    g_autofree char *dotted = g_strcanon(g_strdup(text), WORD_CHARACTERS, '.');
    return is_word(text)
               ? g_steal_pointer(&dotted)
               : g_strconcat(whole ? "regex:^" : "regex:", dotted, whole ? "$" : "", NULL);
}

/* How many other kernels' functions ncu would match with that pattern. */
static size_t count_others(const NsysIndex *index, uint32_t name, const char *function, bool whole)
{
    g_autofree char *dotted = g_strcanon(g_strdup(function), WORD_CHARACTERS, '.');
    g_autofree char *pattern = whole ? g_strconcat("^", dotted, "$", NULL) : g_strdup(dotted);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    size_t count = 0;
    for (uint32_t other = 0; regex && other < index_count(index, SECTION_NAMES); other++) {
        if (other != name && name_kind(index, other) == KIND_KERNEL) {
            g_autofree char *its = name_function(index_text(index, index_name(index, other)->text));
            count += g_regex_match(regex, its, 0, NULL);
        }
    }
    return count;
}

char *kernel_filter(const NsysIndex *index, uint32_t name, size_t *others)
{
    const char *text = index_text(index, index_name(index, name)->text);
    const char *symbol =
        g_str_has_prefix(text, "_Z") ? text : index_text(index, index_name(index, name)->symbol);
    g_autofree char *function = name_function(text);
    bool whole = is_word(function) || count_others(index, name, function, false) > 0;
    *others = count_others(index, name, function, whole);
    /* The two tools demangle differently, so only the mangled name is the same in both. */
    bool is_sure = *others == 0 && is_word(function) && symbol != text && !strstr(text, "[abi:");
    if (!is_sure && g_str_has_prefix(symbol, "_Z")) {
        g_autofree char *pattern = pattern_of(symbol, true);
        *others = 0;
        return g_strconcat("--kernel-name-base mangled -k ", pattern, NULL);
    }
    g_autofree char *pattern = pattern_of(function, whole);
    return g_strconcat("-k ", pattern, NULL);
}
