/* Parts: `args`, as typed or as JSON; a tool's help; the help of `nsys start`. The words of `args`
 * are also read as the command line of `cellsight run`. */
#include "app/cli_run_line.h"
#include "base/limits.h"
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
        g_assert(use != FLAGS_FOR_CAPTURE || flags.launch[0] == NULL);
        g_auto(GStrv) merged = flags_merge(flags.launch, flags.capture);
        check_list(help, merged);
    }
}

static void read_run_line(char **words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "run");
    for (char **word = words; *word != NULL; word++) {
        g_strv_builder_add(builder, *word);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(RunLine) line = {0};
    g_autoptr(Error) error = NULL;
    bool is_read = run_line_init(&line, argv, &error);
    if (line.help) {
        return;
    }
    fuzz_check_outcome(is_read, error);
    if (is_read) {
        const ProgramOrder *order = &line.order;
        g_assert(line.notebook != NULL || order->command[0] != NULL);
        g_assert(order->repeat >= 1 && order->repeat <= LIMIT_REPEAT);
        g_assert(order->rank.number >= 0 && order->rank.number < MAX(order->rank.world_size, 1));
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
        sort(help, words, FLAGS_FOR_PROGRAM);
        read_run_line(words);
    }
    return 0;
}
