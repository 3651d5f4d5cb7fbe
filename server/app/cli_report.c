#include "app/cli_report.h"

#include <math.h>
#include <stdlib.h>

#include "app/cli_call.h"
#include "base/limits.h"
#include "report/import/child.h"

/* Far beyond any report, and within an integer. */
#define TIME_NS_MAX 9e18L

typedef enum {
    OPTION_TEXT,
    OPTION_TIME,   /* A number with a unit, for a parameter in nanoseconds. */
    OPTION_CHOICE, /* Has no value or parameter: it chooses the operation. */
} OptionType;

/* An option that sets a parameter of the command's operation. */
typedef struct {
    const char *name;
    const char *parameter;
    const char *placeholder;
    const char *takes; /* What to say of a value that is refused. */
    const char *help;
    OptionType type;
} Option;

#define OPTIONS_MAX 8

typedef struct {
    const char *name;
    const char *operands;
    const char *summary;
    const char *files[3]; /* The parameter that each file sets. A lone one takes them all. */
    Option options[OPTIONS_MAX + 1];
} Usage;

typedef struct {
    const Usage *usage;
    gboolean json;
    char *values[OPTIONS_MAX]; /* Of the usage's options. */
    gboolean choices[OPTIONS_MAX];
    GStrv paths;
    NamedFiles files;
    const char *references[2];
} Command;

static void command_finish(Command *command)
{
    for (size_t i = 0; i < OPTIONS_MAX; i++) {
        g_free(command->values[i]);
    }
    g_strfreev(command->paths);
    named_files_finish(&command->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_finish)

static bool command_name_files(Command *command, Error **error)
{
    const Usage *usage = command->usage;
    const char *const *paths = (const char *const *)command->paths;
    guint count = paths != NULL ? g_strv_length(command->paths) : 0;
    if (usage->files[1] == NULL) {
        command->references[0] = count > 0 ? named_files_add(&command->files, paths) : NULL;
        return count > 0 ||
               cli_fail_usage(usage->name, "Name one report, or those of one job's ranks", error);
    }
    if (count != 2) {
        return cli_fail_usage(usage->name,
                              count < 2 ? "Name two reports"
                                        : "Name two reports. For the ranks of two jobs, name two "
                                          "folders, or two patterns in quotes",
                              error);
    }
    for (size_t i = 0; i < count; i++) {
        command->references[i] = named_files_add(&command->files, (const char *[]){paths[i], NULL});
    }
    return true;
}

static bool command_parse(Command *command, int argc, char **argv, Error **error)
{
    const Usage *usage = command->usage;
    /* Every text is taken as a file name, which GLib leaves in its own encoding. */
    const GOptionEntry shared[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &command->json, "Print JSON, as the REST API does", NULL},
        {"nsys", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command->files.nsys,
         "Where Nsight Systems is installed", "PATH"},
        {"ncu", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command->files.ncu,
         "Where Nsight Compute is installed", "PATH"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->paths, NULL,
         usage->operands},
        {0},
    };
    GOptionEntry own[OPTIONS_MAX + 1] = {0};
    for (size_t i = 0; usage->options[i].name != NULL; i++) {
        const Option *option = &usage->options[i];
        bool is_choice = option->type == OPTION_CHOICE;
        own[i] = (GOptionEntry){
            .long_name = option->name,
            .arg = is_choice ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
            .arg_data = is_choice ? (void *)&command->choices[i] : (void *)&command->values[i],
            .description = option->help,
            .arg_description = option->placeholder,
        };
    }
    g_autofree char *program = g_strconcat("cellsight ", usage->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_add_main_entries(context, own, NULL);
    g_option_context_add_main_entries(context, shared, NULL);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &refusal)) {
        return cli_fail_usage(usage->name, refusal->message, error);
    }
    return command_name_files(command, error);
}

static bool command_has(const Command *command, const char *option)
{
    for (size_t i = 0; command->usage->options[i].name != NULL; i++) {
        if (g_str_equal(command->usage->options[i].name, option)) {
            return command->values[i] != NULL || command->choices[i];
        }
    }
    return false;
}

/* A time such as "1.5 s" in whole nanoseconds, or NULL. Only zero may lack its unit, since the text
 * shows seconds and JSON nanoseconds. */
static char *time_in_ns(const char *text)
{
    static const struct {
        const char *name;
        long double ns;
    } units[] = {{"ns", 1},    {"us", 1e3L}, {"\u00b5s", 1e3L}, {"\u03bcs", 1e3L},
                 {"ms", 1e6L}, {"s", 1e9L},  {"min", 6e10L}};
    char *end = NULL;
    long double number = strtold(text, &end);
    g_autofree char *unit = g_strstrip(g_strdup(end));
    for (size_t i = 0; end != text && i < G_N_ELEMENTS(units); i++) {
        long double ns = number * units[i].ns;
        bool has_unit = g_str_equal(unit, units[i].name) || (number == 0 && *unit == '\0');
        if (has_unit && fabsl(ns) < TIME_NS_MAX) {
            return g_strdup_printf("%lld", llroundl(ns));
        }
    }
    return NULL;
}

static bool set_option(const Command *command, Call *call, size_t position, Error **error)
{
    const Option *option = &command->usage->options[position];
    const char *value = command->values[position];
    g_autofree char *text = option->type == OPTION_TIME ? time_in_ns(value) : g_strdup(value);
    g_autoptr(Error) refusal = NULL;
    if (text != NULL && call_set(call, option->parameter, text, &refusal)) {
        return true;
    }
    g_autofree char *problem =
        refusal != NULL && g_str_equal(refusal->reason, "unknown_field")
            ? g_strdup_printf("--%s does not go with the other options or these files",
                              option->name)
            : g_strdup_printf("--%s takes %s", option->name, option->takes);
    return cli_fail_usage(command->usage->name, problem, error);
}

/* A call of an operation with the command's files and options. `format` is the reply's unless the
 * command has --json, and NULL for an operation that has JSON alone. */
static Call *command_call(Command *command, const char *operation, const char *format,
                          Error **error)
{
    const Usage *usage = command->usage;
    g_autoptr(Call) call = named_files_call(&command->files, operation, error);
    if (call == NULL) {
        return NULL;
    }
    for (size_t i = 0; usage->files[i] != NULL; i++) {
        call_set(call, usage->files[i], command->references[i], NULL);
    }
    if (format != NULL && !command->json) {
        call_set(call, "format", format, NULL);
    }
    for (size_t i = 0; usage->options[i].name != NULL; i++) {
        if (command->values[i] != NULL && !set_option(command, call, i, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&call);
}

/* `choose` makes the call that the options ask for. */
static int run_command(const Usage *usage, Call *(*choose)(Command *, Error **), int argc,
                       char **argv)
{
    g_auto(Command) command = {.usage = usage};
    g_autoptr(Error) error = NULL;
    g_autoptr(Call) call =
        command_parse(&command, argc, argv, &error) ? choose(&command, &error) : NULL;
    return cli_answer(call, command.json, &error);
}

static Call *choose_report(Command *command, Error **error)
{
    if (command_has(command, "table") && command_has(command, "launch")) {
        cli_fail_usage("report", "Choose one of --table and --launch", error);
        return NULL;
    }
    if (command_has(command, "source")) {
        return command_call(command, "source", "text", error);
    }
    if (command_has(command, "table")) {
        return command_call(command, "table", "csv", error);
    }
    if (command_has(command, "launch")) {
        return command_call(command, "launch_with_source", NULL, error);
    }
    if (command_has(command, "search")) {
        return command_call(command, "matches", "text", error);
    }
    if (command->json) {
        return command_call(command, "summary_with_tables", NULL, error);
    }
    Call *call = command_call(command, "brief", "text", error);
    if (call != NULL) {
        call_set(call, "longer", "true", NULL);
    }
    return call;
}

#define TAKES_TIME "a time with its unit, such as 1.5s, 200ms, 40us or 1200ns"

int cli_report(int argc, char **argv)
{
    static const Usage usage = {
        .name = "report",
        .operands = "FILE...",
        .summary =
            "Says where the time went in a .nsys-rep, .qdrep, .qdstrm, .sqlite or .ncu-rep file.\n"
            "Several files, or a folder, are the ranks of one job.",
        .files = {"id"},
        .options =
            {
                {"table", "name", "NAME", "a table's name", "Print one table, as CSV", OPTION_TEXT},
                {"launch", "launch", "ID", "a launch's id, such as 0",
                 "Print an ncu launch's sections, advice, roofline and source, as JSON",
                 OPTION_TEXT},
                {"source", .type = OPTION_CHOICE,
                 .help = "Print the costliest lines of Python, or of an ncu launch"},
                {"search", "q", "TEXT", "a part of a name",
                 "List the longest events of that name; with --table, only its rows", OPTION_TEXT},
                {"start", "start_ns", "TIME", TAKES_TIME,
                 "Leave out what lies before this time, such as 1.5s", OPTION_TIME},
                {"end", "end_ns", "TIME", TAKES_TIME, "Leave out what lies after this time",
                 OPTION_TIME},
                {"limit", "max_rows", "ROWS",
                 "a number of rows from 1 to " G_STRINGIFY(LIMIT_PAGE_CHANGES),
                 "Cut every list to this length, and say what was left out", OPTION_TEXT},
            },
    };
    return run_command(&usage, choose_report, argc, argv);
}

static Call *choose_compare(Command *command, Error **error)
{
    bool is_gate = command_has(command, "fail-if-slower");
    return command_call(command, is_gate ? "gate" : "compare", "text", error);
}

int cli_compare(int argc, char **argv)
{
    static const Usage usage = {
        .name = "compare",
        .operands = "BASE NEW",
        .summary = "Says what got faster or slower between two reports of one tool.\n"
                   "A folder, or a pattern in quotes, is the ranks of one job.",
        .files = {"base", "new"},
        .options =
            {
                {"fail-if-slower", "fail_if_slower", "PERCENT", "a percentage, such as 10",
                 "Exit with 1 if NEW is slower by more than this, and by more than noise",
                 OPTION_TEXT},
                {"kind", "kind", "KIND", "kernel, graph, memory, nvtx, cuda_api or line",
                 "List only one kind: kernel, graph, memory, nvtx, cuda_api or line", OPTION_TEXT},
                {"limit", "limit", "ROWS",
                 "a number of rows up to " G_STRINGIFY(LIMIT_PAGE_CHANGES),
                 "List at most this many changes", OPTION_TEXT},
                {"offset", "offset", "ROWS", "a number of rows",
                 "Skip this many of the largest changes", OPTION_TEXT},
            },
    };
    return run_command(&usage, choose_compare, argc, argv);
}

int cli_import(int argc, char **argv)
{
    return argc == 2 ? import_child_main(argv[1]) : EXIT_TROUBLE;
}
