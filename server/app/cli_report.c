#include "app/cli_report.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "base/limits.h"
#include "operations/operations.h"
#include "report/import/child.h"

#define EXIT_SLOWER 1
#define EXIT_TROUBLE 2
#define PERCENT 100
#define CLEAR_LINE "\r\033[K"

/* An option that sets a parameter of the command's operation. */
typedef struct {
    const char *name;
    const char *parameter;
    const char *placeholder;
    const char *takes; /* What to say of a value that is refused. */
    const char *help;
} Option;

#define OPTIONS_MAX 8

typedef struct {
    const char *name;
    const char *operands;
    const char *summary;
    const char *files[3]; /* The parameter that each file sets; NULL-terminated. */
    Option options[OPTIONS_MAX + 1];
} Usage;

typedef struct {
    const Usage *usage;
    gboolean json;
    char *values[OPTIONS_MAX]; /* Of the usage's options. */
    char *nsys;
    char *ncu;
    GStrv files;
    ReportCache *cache;
} Command;

static void command_finish(Command *command)
{
    for (size_t i = 0; i < OPTIONS_MAX; i++) {
        g_free(command->values[i]);
    }
    g_free(command->nsys);
    g_free(command->ncu);
    g_strfreev(command->files);
    report_cache_destroy(command->cache);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_finish)

static bool fail_usage(const char *name, const char *problem, Error **error)
{
    g_autofree char *hint = g_strdup_printf("See `cellsight %s --help`.", name);
    return error_set(error, ERROR_INVALID, "invalid_usage", hint, "%s.", problem);
}

static bool command_parse(Command *command, int argc, char **argv, Error **error)
{
    const Usage *usage = command->usage;
    /* Every text is taken as a file name, which GLib leaves in its own encoding. */
    const GOptionEntry shared[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &command->json, "Print JSON, as the REST API does", NULL},
        {"nsys", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command->nsys,
         "Where Nsight Systems is installed", "PATH"},
        {"ncu", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command->ncu,
         "Where Nsight Compute is installed", "PATH"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->files, NULL,
         usage->operands},
        {0},
    };
    GOptionEntry own[OPTIONS_MAX + 1] = {0};
    for (size_t i = 0; usage->options[i].name != NULL; i++) {
        const Option *option = &usage->options[i];
        own[i] = (GOptionEntry){option->name,
                                0,
                                0,
                                G_OPTION_ARG_FILENAME,
                                (void *)&command->values[i],
                                option->help,
                                option->placeholder};
    }
    g_autofree char *program = g_strconcat("cellsight ", usage->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_add_main_entries(context, own, NULL);
    g_option_context_add_main_entries(context, shared, NULL);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &refusal)) {
        return fail_usage(usage->name, refusal->message, error);
    }
    guint file_count = g_strv_length((char **)usage->files);
    if (command->files == NULL || g_strv_length(command->files) != file_count) {
        return fail_usage(usage->name, file_count == 1 ? "Name one report" : "Name two reports",
                          error);
    }
    command->cache = report_cache_create(NULL);
    return true;
}

static void show_progress(void *data G_GNUC_UNUSED, const char *stage, double fraction)
{
    (void)fprintf(stderr, CLEAR_LINE "%3.0f%% %s", fraction * PERCENT, stage);
}

static Report *open_file(void *data, const char *path, Error **error)
{
    const Command *command = data;
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *file = g_canonicalize_filename(real ? real : path, NULL);
    const ReportSource source = {
        .file = file,
        .tools = {.nsys = command->nsys, .ncu = command->ncu},
        .on_progress = isatty(STDERR_FILENO) ? show_progress : NULL,
    };
    Report *report = report_open(command->cache, &source, error);
    if (source.on_progress != NULL) {
        (void)fputs(CLEAR_LINE, stderr);
    }
    return report;
}

static bool print_text(const char *text, size_t size, Error **error)
{
    bool printed = fwrite(text, 1, size, stdout) == size && fflush(stdout) == 0;
    return printed || error_set_errno(error, errno, "Cannot write the output");
}

static bool print_reply(const Call *call, Error **error)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    do {
        document_read(call->reply, g_string_truncate(piece, 0));
        if (!print_text(piece->str, piece->len, error)) {
            return false;
        }
    } while (piece->len > 0);
    return !g_str_equal(call->content_type, CONTENT_JSON) || print_text("\n", 1, error);
}

static int print_error(const Command *command, const Error *error)
{
    (void)fprintf(stderr, "cellsight: %s\n%s\n", error->message, error->hint);
    if (command->json) {
        g_autoptr(json_t) object = error_to_json(error);
        g_autofree char *text = json_to_text(object);
        (void)puts(text);
    }
    return EXIT_TROUBLE;
}

static bool command_has(const Command *command, const char *option)
{
    for (size_t i = 0; command->usage->options[i].name != NULL; i++) {
        if (g_str_equal(command->usage->options[i].name, option)) {
            return command->values[i] != NULL;
        }
    }
    return false;
}

/* A call of an operation with the command's files and options. `format` is the reply's unless the
 * command has --json, and NULL for an operation that has JSON alone. */
static Call *command_call(Command *command, const char *operation, const char *format,
                          Error **error)
{
    const Usage *usage = command->usage;
    g_autoptr(Call) call =
        call_create(operations_find(operation), (Finder){.open = open_file, .data = command});
    for (size_t i = 0; usage->files[i] != NULL; i++) {
        call_set(call, usage->files[i], command->files[i], NULL);
    }
    if (format != NULL && !command->json) {
        call_set(call, "format", format, NULL);
    }
    for (size_t i = 0; usage->options[i].name != NULL; i++) {
        const Option *option = &usage->options[i];
        const char *value = command->values[i];
        if (value != NULL && !call_set(call, option->parameter, value, NULL)) {
            g_autofree char *problem =
                g_strdup_printf("--%s takes %s", option->name, option->takes);
            fail_usage(usage->name, problem, error);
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
    if (call == NULL || !call_run(call, &error) || !print_reply(call, &error)) {
        return print_error(&command, error);
    }
    if (call->objection != NULL) {
        (void)fprintf(stderr, "cellsight: %s\n", call->objection);
        return EXIT_SLOWER;
    }
    return EXIT_SUCCESS;
}

static Call *choose_report(Command *command, Error **error)
{
    if (command_has(command, "table") && command_has(command, "launch")) {
        fail_usage("report", "Choose one of --table and --launch", error);
        return NULL;
    }
    if (command_has(command, "table")) {
        return command_call(command, "table", "csv", error);
    }
    if (command_has(command, "launch")) {
        return command_call(command, "launch_with_source", NULL, error);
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

int cli_report(int argc, char **argv)
{
    static const Usage usage = {
        .name = "report",
        .operands = "FILE",
        .summary =
            "Says where the time went in a .nsys-rep, .qdrep, .qdstrm, .sqlite or .ncu-rep file.",
        .files = {"id"},
        .options =
            {
                {"table", "name", "NAME", "a table's name", "Print all of one table, as CSV"},
                {"launch", "launch", "ID", "a launch's id, such as 0",
                 "Print an ncu launch's sections, advice, roofline and source, as JSON"},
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
        .summary = "Says what got faster or slower between two reports of one tool.",
        .files = {"base", "new"},
        .options =
            {
                {"fail-if-slower", "fail_if_slower", "PERCENT", "a percentage, such as 10",
                 "Exit with 1 if NEW is slower by more than this, and by more than noise"},
                {"kind", "kind", "KIND", "kernel, graph, memory, nvtx, cuda_api or line",
                 "List only one kind: kernel, graph, memory, nvtx, cuda_api or line"},
                {"limit", "limit", "ROWS",
                 "a number of rows up to " G_STRINGIFY(LIMIT_PAGE_CHANGES),
                 "List at most this many changes"},
                {"offset", "offset", "ROWS", "a number of rows",
                 "Skip this many of the largest changes"},
            },
    };
    return run_command(&usage, choose_compare, argc, argv);
}

int cli_import(int argc, char **argv)
{
    return argc == 2 ? import_child_main(argv[1]) : EXIT_TROUBLE;
}
