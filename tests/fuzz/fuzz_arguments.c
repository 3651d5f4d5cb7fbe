/* Parts: `args`, as typed or as JSON; a tool's help; the help of `nsys start`. */
#include "fuzz.h"
#include "tools/flags.h"

static void check_list(const Help *help, char *const *list)
{
    for (char *const *word = list; *word != NULL; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
        /* A word without a dash would be taken for the program to run. */
        g_assert(name[0] == '-');
        g_assert(help_find(help, name) != NULL);
        g_assert(flags_value(list, name) != NULL);
    }
}

static void sort(const Help *help, char *const *words, FlagUse use)
{
    g_auto(Flags) flags = {0};
    g_autoptr(Error) error = NULL;
    bool sorted = flags_sort(&flags, help, use, words, &error);
    fuzz_check_outcome(sorted, error);
    if (sorted) {
        g_assert(use == FLAGS_FOR_ENABLE || flags.launch[0] == NULL);
        g_auto(GStrv) merged = flags_merge(flags.launch, flags.capture);
        check_list(help, merged);
    }
}

static char *valid_text(GBytes *part)
{
    g_autofree char *text = fuzz_text(part);
    return g_utf8_make_valid(text, -1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, 3);
    g_autofree char *typed = valid_text(parts->pdata[0]);
    g_autofree char *launch_text = valid_text(parts->pdata[1]);
    g_autofree char *start_text = valid_text(parts->pdata[2]);
    g_autoptr(Help) help = *start_text != '\0' ? help_parse(TOOL_NSYS, launch_text, start_text)
                                               : help_parse(TOOL_NCU, launch_text, NULL);
    g_autoptr(json_t) args = json_loads(typed, 0, NULL);
    if (args == NULL) {
        args = json_string(typed);
    }
    g_autoptr(Error) error = NULL;
    g_auto(GStrv) words = flags_split(args, &error);
    fuzz_check_outcome(words != NULL, error);
    if (words != NULL) {
        sort(help, words, FLAGS_FOR_ENABLE);
        sort(help, words, FLAGS_FOR_CAPTURE);
    }
    return 0;
}
