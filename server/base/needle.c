#include "base/needle.h"

#include <string.h>

struct Needle {
    char *phrase;
    GStrv words;
};

static char *fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

Needle *needle_create(const char *typed)
{
    Needle *needle = g_new(Needle, 1);
    needle->phrase = fold(typed);
    needle->words = g_strsplit_set(needle->phrase, " \t\n", -1);
    return needle;
}

void needle_destroy(Needle *needle)
{
    g_free(needle->phrase);
    g_strfreev(needle->words);
    g_free(needle);
}

Match needle_match(const Needle *needle, const char *text)
{
    /* A report can have millions of names, and nearly all need no folding. */
    g_autofree char *folded = g_str_is_ascii(text) ? NULL : fold(text);
    const char *haystack = folded != NULL ? folded : text;
    for (char **word = needle->words; *word != NULL; word++) {
        if (strcasestr(haystack, *word) == NULL) {
            return MATCH_NONE;
        }
    }
    return strcasestr(haystack, needle->phrase) != NULL ? MATCH_PHRASE : MATCH_WORDS;
}
