#include "app/cli_run_line.h"

#include <stdio.h>

#include "app/cli_call.h"
#include "base/limits.h"

#define DECIMAL 10
/* Still an int in milliseconds. */
#define SECONDS_MAX 1000000

typedef enum {
    OPTION_TOOL,
    OPTION_OUTPUT,
    OPTION_REPEAT,
    OPTION_DELAY,
    OPTION_DURATION,
    OPTION_RANK,
    OPTION_JSON,
    OPTION_SAVE,
    OPTION_KERNEL,
    OPTION_ALLOW_ERRORS,
    OPTION_HELP,
    OPTION_COUNT,
} RunOption;

typedef enum {
    FOR_BOTH,
    FOR_PROGRAMS,
    FOR_NOTEBOOKS,
} Audience;

static const struct {
    const char *name;
    const char *letter;
    const char *placeholder; /* NULL if it takes no value. */
    Audience audience;
    const char *help;
} options[OPTION_COUNT] = {
    [OPTION_TOOL] = {"--tool", NULL, "TOOL", FOR_BOTH, "nsys, which is the default, or ncu"},
    [OPTION_OUTPUT] = {"--output", "-o", "NAME", FOR_BOTH, "The report's name, or its path"},
    [OPTION_REPEAT] = {"--repeat", NULL, "N", FOR_BOTH,
                       "Run N times in one report; the first is a warm-up"},
    [OPTION_DELAY] = {"--delay", NULL, "SECONDS", FOR_PROGRAMS, "Begin to collect after so long"},
    [OPTION_DURATION] = {"--duration", NULL, "SECONDS", FOR_PROGRAMS,
                         "Collect for so long; the program goes on"},
    [OPTION_RANK] = {"--rank", NULL, "R/N", FOR_PROGRAMS,
                     "This is rank R of N, where no launcher says so"},
    [OPTION_JSON] = {"--json", NULL, NULL, FOR_PROGRAMS,
                     "Print JSON; the program's output goes to standard error"},
    [OPTION_SAVE] = {"--save", NULL, "FILE", FOR_NOTEBOOKS, "Save the executed notebook"},
    [OPTION_KERNEL] = {"--kernel", NULL, "NAME", FOR_NOTEBOOKS,
                       "Use this kernelspec, not the notebook's own"},
    [OPTION_ALLOW_ERRORS] = {"--allow-errors", NULL, NULL, FOR_NOTEBOOKS,
                             "Go on after a cell has raised an error"},
    [OPTION_HELP] = {"--help", "-h", NULL, FOR_BOTH, "Show this"},
};

void run_line_print_help(void)
{
    static const char *const headings[] = {"Options", "For a command", "For a notebook"};
    puts("Usage:\n"
         "  cellsight run [OPTION...] [FLAG...] -- COMMAND...\n"
         "  cellsight run [OPTION...] [FLAG...] NOTEBOOK.ipynb\n\n"
         "Profiles a command or a notebook, and says where the time went. Each FLAG is the\n"
         "tool's own, such as --trace=cuda,nvtx. A command's summary goes to standard error,\n"
         "and its exit status is passed on. Under srun, mpirun or `torchrun --no-python`,\n"
         "each rank writes NAME.rankN.");
    for (Audience audience = FOR_BOTH; audience <= FOR_NOTEBOOKS; audience++) {
        printf("\n%s:\n", headings[audience]);
        for (RunOption i = 0; i < OPTION_COUNT; i++) {
            const char *letter = options[i].letter;
            g_autofree char *spelling =
                g_strjoin("=", options[i].name, options[i].placeholder, NULL);
            g_autofree char *both = letter != NULL ? g_strjoin(", ", letter, spelling, NULL) : NULL;
            if (options[i].audience == audience) {
                printf("  %-20s %s\n", both != NULL ? both : spelling, options[i].help);
            }
        }
    }
}

G_GNUC_PRINTF(2, 3) static bool refuse(Error **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return cli_fail_usage("run", problem, error);
}

/* OPTION_COUNT for a word that is none of ours. Sets `*value` if the word holds one. */
static RunOption find_option(const char *word, const char **value)
{
    size_t length = strcspn(word, "=");
    for (RunOption i = 0; i < OPTION_COUNT; i++) {
        if (strlen(options[i].name) == length && g_str_has_prefix(word, options[i].name)) {
            *value = word[length] == '=' ? word + length + 1 : NULL;
            return i;
        }
        if (g_strcmp0(word, options[i].letter) == 0) {
            return i;
        }
    }
    return OPTION_COUNT;
}

static bool is_notebook(const char *word)
{
    return word[0] != '-' && g_str_has_suffix(word, ".ipynb");
}

/* Sorts the words. An option that was given has a text in `values`. */
static bool read_words(RunLine *line, char **words, const char **values, Error **error)
{
    for (; *words != NULL; words++) {
        const char *value = NULL;
        RunOption option = find_option(*words, &value);
        if (option != OPTION_COUNT) {
            const char *placeholder = options[option].placeholder;
            if (placeholder != NULL && value == NULL && words[1] != NULL && words[1][0] != '-') {
                value = *++words;
            }
            if (placeholder != NULL ? value == NULL || *value == '\0' : value != NULL) {
                return refuse(error, "%s %s", options[option].name,
                              placeholder != NULL ? "needs a value" : "takes no value");
            }
            values[option] = value != NULL ? value : "";
        } else if (g_str_equal(*words, "--")) {
            line->order.command = words + 1;
            break;
        } else if (line->notebook == NULL && is_notebook(*words)) {
            line->notebook = *words;
        } else if (**words != '-' && line->args->len == 0 && line->notebook == NULL) {
            line->order.command = words;
            break;
        } else {
            g_ptr_array_add(line->args, *words);
        }
    }
    return true;
}

static bool check_operand(RunLine *line, Error **error)
{
    char *const *command = line->order.command;
    bool has_command = command != NULL && command[0] != NULL;
    if (has_command && line->notebook != NULL) {
        return refuse(error, "Name a notebook or a command, not both");
    }
    if (has_command && is_notebook(command[0])) {
        line->notebook = command[0];
        return command[1] == NULL || refuse(error, "After --, nothing may follow a notebook");
    }
    return has_command || line->notebook != NULL ||
           refuse(
               error,
               "Name a notebook, or a command after --, as in `cellsight run -- python train.py`");
}

static bool check_audience(RunLine *line, const char *const *values, Error **error)
{
    Audience other = line->notebook != NULL ? FOR_PROGRAMS : FOR_NOTEBOOKS;
    for (RunOption i = 0; i < OPTION_COUNT; i++) {
        if (values[i] != NULL && options[i].audience == other) {
            return refuse(error, "%s is only for a %s", options[i].name,
                          other == FOR_PROGRAMS ? "command" : "notebook");
        }
        if (values[i] != NULL) {
            const char *value = options[i].placeholder != NULL ? values[i] : NULL;
            g_ptr_array_add(line->handed_on, g_strjoin("=", options[i].name, value, NULL));
        }
    }
    return true;
}

static bool read_seconds(const char *const *values, RunOption option, const ProgramOrder *order,
                         double *seconds, Error **error)
{
    if (values[option] == NULL) {
        return true;
    }
    const char *name = options[option].name;
    char *end = NULL;
    *seconds = g_ascii_strtod(values[option], &end);
    if (*end != '\0' || !(*seconds >= 0 && *seconds <= SECONDS_MAX)) {
        return refuse(error, "%s takes a number of seconds, up to %d", name, SECONDS_MAX);
    }
    if (order->tool == TOOL_NCU) {
        return refuse(error, "%s is for nsys. With ncu, use --launch-skip and --launch-count",
                      name);
    }
    return order->repeat == 1 || refuse(error, "Choose one of --repeat and %s", name);
}

static bool read_values(ProgramOrder *order, const char *const *values, Error **error)
{
    order->tool = tool_from_name(values[OPTION_TOOL]);
    if (order->tool == TOOL_NONE) {
        return refuse(error, "--tool takes nsys or ncu");
    }
    gint64 repeat = 1;
    if (values[OPTION_REPEAT] != NULL &&
        !g_ascii_string_to_signed(values[OPTION_REPEAT], DECIMAL, 1, LIMIT_REPEAT, &repeat, NULL)) {
        return refuse(error, "--repeat takes a whole number from 1 to %d", LIMIT_REPEAT);
    }
    order->repeat = (int)repeat;
    order->output = values[OPTION_OUTPUT];
    g_auto(GStrv) environment = g_get_environ();
    order->rank = rank_from_environment(environment);
    if (values[OPTION_RANK] != NULL && !rank_parse(&order->rank, values[OPTION_RANK], error)) {
        return false;
    }
    return read_seconds(values, OPTION_DELAY, order, &order->delay_s, error) &&
           read_seconds(values, OPTION_DURATION, order, &order->duration_s, error);
}

bool run_line_init(RunLine *line, char **argv, Error **error)
{
    *line =
        (RunLine){.args = g_ptr_array_new(), .handed_on = g_ptr_array_new_with_free_func(g_free)};
    const char *values[OPTION_COUNT] = {[OPTION_TOOL] = "nsys"};
    bool is_read = read_words(line, argv + 1, values, error);
    g_ptr_array_add(line->args, NULL);
    line->order.args = (char *const *)line->args->pdata;
    line->json = line->order.spares_stdout = values[OPTION_JSON] != NULL;
    line->help = values[OPTION_HELP] != NULL;
    return line->help ||
           (is_read && check_operand(line, error) && check_audience(line, values, error) &&
            read_values(&line->order, values, error));
}

void run_line_finish(RunLine *line)
{
    g_clear_pointer(&line->args, g_ptr_array_unref);
    g_clear_pointer(&line->handed_on, g_ptr_array_unref);
}
