#include "app/cli_report.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "report/analysis/compare.h"
#include "report/import/child.h"
#include "report/present/brief.h"
#include "report/present/csv.h"

#define EXIT_SLOWER 1
#define EXIT_TROUBLE 2
#define PERCENT 100
#define CLEAR_LINE "\r\033[K"

typedef struct {
    gboolean json;
    char *table;
    char *launch;
    char *slower_percent;
    char *nsys;
    char *ncu;
    GStrv files;
    ReportCache *cache;
} Command;

static void command_finish(Command *command)
{
    g_free(command->table);
    g_free(command->launch);
    g_free(command->slower_percent);
    g_free(command->nsys);
    g_free(command->ncu);
    g_strfreev(command->files);
    report_cache_destroy(command->cache);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_finish)

typedef struct {
    const char *name;
    const char *operands;
    guint file_count;
    const char *summary;
    const GOptionEntry *options;
} Usage;

static bool fail_usage(const char *name, const char *problem, Error **error)
{
    g_autofree char *hint = g_strdup_printf("See `cellsight %s --help`.", name);
    return error_set(error, ERROR_INVALID, "invalid_usage", hint, "%s.", problem);
}

static bool command_parse(Command *command, const Usage *usage, int argc, char **argv,
                          Error **error)
{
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
    g_autofree char *program = g_strconcat("cellsight ", usage->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_add_main_entries(context, usage->options, NULL);
    g_option_context_add_main_entries(context, shared, NULL);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &refusal)) {
        return fail_usage(usage->name, refusal->message, error);
    }
    if (command->files == NULL || g_strv_length(command->files) != usage->file_count) {
        return fail_usage(usage->name,
                          usage->file_count == 1 ? "Name one report" : "Name two reports", error);
    }
    command->cache = report_cache_create(NULL);
    return true;
}

static void show_progress(void *data G_GNUC_UNUSED, const char *stage, double fraction)
{
    (void)fprintf(stderr, CLEAR_LINE "%3.0f%% %s", fraction * PERCENT, stage);
}

static Report *command_open(const Command *command, size_t operand, Error **error)
{
    g_autofree char *real = realpath(command->files[operand], NULL);
    g_autofree char *file = g_canonicalize_filename(real ? real : command->files[operand], NULL);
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

static bool print_text(const char *text, const char *ending, Error **error)
{
    bool printed = fputs(text, stdout) >= 0 && fputs(ending, stdout) >= 0 && fflush(stdout) == 0;
    return printed || error_set_errno(error, errno, "Cannot write the output");
}

/* Takes `value`; false for NULL. */
static bool print_json(json_t *value, Error **error)
{
    g_autoptr(json_t) owned = value;
    g_autofree char *text = owned ? json_to_text(owned) : NULL;
    return text != NULL && print_text(text, "\n", error);
}

/* Takes `bundle`. */
static bool print_brief(json_t *bundle, Error **error)
{
    g_autoptr(json_t) owned = bundle;
    return print_text(json_get_text(owned, "text/plain"), "", error);
}

static int print_error(const Command *command, const Error *error)
{
    (void)fprintf(stderr, "cellsight: %s\n%s\n", error->message, error->hint);
    if (command->json) {
        print_json(error_to_json(error), NULL);
    }
    return EXIT_TROUBLE;
}

static bool print_table(const Command *command, const Report *report, Error **error)
{
    g_autoptr(json_t) rows =
        report_table(report, command->table, REPORT_WHOLE, REPORT_ALL_ROWS, error);
    if (rows == NULL) {
        return false;
    }
    if (command->json) {
        return print_json(json_pack("{s:O}", "rows", rows), error);
    }
    g_autofree char *csv = csv_from_rows(rows);
    return print_text(csv, "", error);
}

static bool print_launch(const Command *command, const Report *report, Error **error)
{
    gint64 id = 0;
    if (!g_ascii_string_to_signed(command->launch, 10, 0, INT64_MAX, &id, NULL)) {
        return fail_usage("report", "--launch takes a launch's id, such as 0", error);
    }
    g_autoptr(json_t) launch = report_launch(report, id, error);
    json_t *source = launch ? report_launch_source(report, id, error) : NULL;
    return source != NULL && json_object_set_new(launch, "source", source) == 0 &&
           print_json(json_incref(launch), error);
}

/* The summary, in which `tables` maps each name to its rows. */
static json_t *whole_report(const Report *report)
{
    json_t *tables = json_object();
    for (const char *const *name = report_table_names(report); *name != NULL; name++) {
        json_object_set_new(tables, *name,
                            report_table(report, *name, REPORT_WHOLE, REPORT_ALL_ROWS, NULL));
    }
    json_t *summary = report_summary(report);
    json_object_set_new(summary, "tables", tables);
    return summary;
}

static bool run_report(const Command *command, Error **error)
{
    if (command->table != NULL && command->launch != NULL) {
        return fail_usage("report", "Choose one of --table and --launch", error);
    }
    g_autoptr(Report) report = command_open(command, 0, error);
    if (report == NULL) {
        return false;
    }
    if (command->table != NULL) {
        return print_table(command, report, error);
    }
    if (command->launch != NULL) {
        return print_launch(command, report, error);
    }
    if (command->json) {
        return print_json(whole_report(report), error);
    }
    const Brief brief = {.report = report, .name = command->files[0], .is_longer = true};
    return print_brief(brief_of_report(&brief), error);
}

int cli_report(int argc, char **argv)
{
    g_auto(Command) command = {0};
    const GOptionEntry options[] = {
        {"table", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command.table,
         "Print all of one table, as CSV", "NAME"},
        {"launch", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command.launch,
         "Print an ncu launch's sections, advice, roofline and source, as JSON", "ID"},
        {0},
    };
    const Usage usage = {"report", "FILE", 1,
                         "Says where the time went in a .nsys-rep, .qdrep, .qdstrm, .sqlite or "
                         ".ncu-rep file.",
                         options};
    g_autoptr(Error) error = NULL;
    bool done = command_parse(&command, &usage, argc, argv, &error) && run_report(&command, &error);
    return done ? EXIT_SUCCESS : print_error(&command, error);
}

/* No limit is infinity. */
static bool parse_limit(const char *text, double *percent, Error **error)
{
    char *end = NULL;
    *percent = text ? g_ascii_strtod(text, &end) : INFINITY;
    bool is_valid = text == NULL || (end != text && isfinite(*percent) && *percent >= 0 &&
                                     (*end == '\0' || g_str_equal(end, "%")));
    return is_valid ||
           fail_usage("compare", "--fail-if-slower takes a percentage, such as 10", error);
}

static json_t *run_compare(const Command *command, Error **error)
{
    g_autoptr(Report) base = command_open(command, 0, error);
    g_autoptr(Report) new = base ? command_open(command, 1, error) : NULL;
    g_autoptr(json_t) comparison = new ? compare_reports(base, new, error) : NULL;
    if (comparison == NULL) {
        return NULL;
    }
    /* A check that cannot judge must not pass. */
    if (command->slower_percent != NULL && json_is_null(json_object_get(comparison, "measure"))) {
        error_set(error, ERROR_UNPROCESSABLE, "nothing_to_compare",
                  "See what each holds with `cellsight report FILE`.", "%s",
                  json_get_text(comparison, "message"));
        return NULL;
    }
    bool printed =
        command->json
            ? print_json(json_incref(comparison), error)
            : print_brief(brief_of_comparison(comparison, command->files[0], command->files[1]),
                          error);
    return printed ? g_steal_pointer(&comparison) : NULL;
}

static int judge(const json_t *comparison, double limit_percent)
{
    if (!g_str_equal(json_get_text(comparison, "verdict"), "slower")) {
        return EXIT_SUCCESS;
    }
    const json_t *measure = json_object_get(comparison, "measure");
    double percent = PERCENT * (double)json_get_int(measure, "delta_ns") /
                     (double)json_get_int(measure, "base_ns");
    if (percent <= limit_percent) {
        return EXIT_SUCCESS;
    }
    (void)fprintf(stderr, "cellsight: %s grew by %.1f%%; the limit is %g%%.\n",
                  json_get_text(measure, "label"), percent, limit_percent);
    return EXIT_SLOWER;
}

int cli_compare(int argc, char **argv)
{
    g_auto(Command) command = {0};
    const GOptionEntry options[] = {
        {"fail-if-slower", 0, 0, G_OPTION_ARG_FILENAME, (void *)&command.slower_percent,
         "Exit with 1 if NEW is slower by more than this, and by more than noise", "PERCENT"},
        {0},
    };
    const Usage usage = {"compare", "BASE NEW", 2,
                         "Says what got faster or slower between two reports of one tool.",
                         options};
    g_autoptr(Error) error = NULL;
    double limit_percent = INFINITY;
    bool parsed = command_parse(&command, &usage, argc, argv, &error) &&
                  parse_limit(command.slower_percent, &limit_percent, &error);
    g_autoptr(json_t) comparison = parsed ? run_compare(&command, &error) : NULL;
    return comparison ? judge(comparison, limit_percent) : print_error(&command, error);
}

int cli_import(int argc, char **argv)
{
    return argc == 2 ? import_child_main(argv[1]) : EXIT_TROUBLE;
}
