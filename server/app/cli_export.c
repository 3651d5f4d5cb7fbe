#include "app/cli_export.h"

#include <stdio.h>

#include "app/cli_call.h"
#include "app/export_file.h"
#include "base/files.h"
#include "report/format.h"

#define NAME "export"

typedef enum {
    FORM_HTML,
    FORM_PERFETTO,
    FORM_COUNT,
} Form;

typedef struct {
    char *outputs[FORM_COUNT];
    gboolean no_source;
    gboolean compare;
    GStrv paths;
    NamedFiles files;
    Call *calls[FORM_COUNT];
} Export;

static void export_finish(Export *export)
{
    for (Form form = 0; form < FORM_COUNT; form++) {
        call_destroy(export->calls[form]);
        g_free(export->outputs[form]);
    }
    g_strfreev(export->paths);
    named_files_finish(&export->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_finish)

static bool export_parse(Export *export, int argc, char **argv, Error **error)
{
    const GOptionEntry entries[] = {
        {"html", 0, 0, G_OPTION_ARG_FILENAME, (void *)&export->outputs[FORM_HTML],
         "Write one page that opens offline in any browser", "OUT"},
        {"perfetto", 0, 0, G_OPTION_ARG_FILENAME, (void *)&export->outputs[FORM_PERFETTO],
         "Write every event as a trace for ui.perfetto.dev", "OUT"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &export->no_source, "Leave out the code", NULL},
        {"compare", 0, 0, G_OPTION_ARG_NONE, &export->compare,
         "Take two reports as before and after, not as ranks", NULL},
        {"nsys", 0, 0, G_OPTION_ARG_FILENAME, (void *)&export->files.nsys,
         "Where Nsight Systems is installed", "PATH"},
        {"ncu", 0, 0, G_OPTION_ARG_FILENAME, (void *)&export->files.ncu,
         "Where Nsight Compute is installed", "PATH"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&export->paths, NULL,
         "FILE..."},
        {0},
    };
    g_set_prgname("cellsight " NAME);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context,
        "Writes a report in a form to share, with no environment variables and no output.\n"
        "Several files are the ranks of one job. An OUT of - is standard output.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) refusal = NULL;
    return g_option_context_parse(context, &argc, &argv, &refusal) ||
           cli_fail_usage(NAME, refusal->message, error);
}

static bool are_one_file(const char *a, const char *b)
{
    g_autofree char *first = export_file_target(a);
    g_autofree char *second = export_file_target(b);
    return g_str_equal(first, second);
}

static const char *find_misuse(const Export *export)
{
    const char *html = export->outputs[FORM_HTML];
    const char *perfetto = export->outputs[FORM_PERFETTO];
    if (html == NULL && perfetto == NULL) {
        return "Give --html OUT, --perfetto OUT or both";
    }
    if (export->paths == NULL) {
        return "Name a report, and a file to write after each of --html and --perfetto";
    }
    if (export->compare && g_strv_length(export->paths) != 2) {
        return "--compare takes two reports";
    }
    if (export->compare && perfetto != NULL) {
        return "A comparison has no trace: export each report with --perfetto";
    }
    if (html != NULL && perfetto != NULL && are_one_file(html, perfetto)) {
        return "--html and --perfetto need two different files";
    }
    return NULL;
}

static Call *make_call(Export *export, Form form, Error **error)
{
    NamedFiles *files = &export->files;
    const char *const *paths = (const char *const *)export->paths;
    if (!export->compare) {
        const char *reference = named_files_add(files, paths);
        Call *call =
            named_files_call(files, form == FORM_HTML ? "export_html" : "export_perfetto", error);
        if (call != NULL) {
            call_set(call, "id", reference, NULL);
        }
        return call;
    }
    const char *base = named_files_add(files, (const char *const[]){paths[0], NULL});
    const char *new = named_files_add(files, paths + 1);
    Call *call = named_files_call(files, "export_comparison", error);
    if (call != NULL) {
        call_set(call, "base", base, NULL);
        call_set(call, "new", new, NULL);
    }
    return call;
}

/* Whatever can be refused is, before any file is written. */
static bool export_prepare(Export *export, Error **error)
{
    const char *misuse = find_misuse(export);
    if (misuse != NULL) {
        return cli_fail_usage(NAME, misuse, error);
    }
    for (Form form = 0; form < FORM_COUNT; form++) {
        if (export->outputs[form] != NULL &&
            !export_file_check(export->outputs[form], export->paths, error)) {
            return false;
        }
    }
    for (Form form = 0; form < FORM_COUNT; form++) {
        if (export->outputs[form] == NULL) {
            continue;
        }
        Call *call = export->calls[form] = make_call(export, form, error);
        if (call == NULL ||
            !call_set(call, "no_source", export->no_source ? "true" : NULL, error) ||
            !call_run(call, error)) {
            return false;
        }
    }
    return true;
}

int cli_export(int argc, char **argv)
{
    g_auto(Export) export = {0};
    g_autoptr(Error) error = NULL;
    if (!export_parse(&export, argc, argv, &error) || !export_prepare(&export, &error)) {
        return cli_print_error(error, false);
    }
    for (Form form = 0; form < FORM_COUNT; form++) {
        const char *output = export.outputs[form];
        if (output != NULL && !export_file_write(output, export.calls[form], &error)) {
            return cli_print_error(error, false);
        }
        if (output != NULL && file_size(output) >= 0) {
            (void)fprintf(stderr, "Wrote %s (%s).%s\n", output,
                          format_bytes(file_size(output)).text,
                          form == FORM_PERFETTO ? " Open it at https://ui.perfetto.dev." : "");
        }
    }
    return EXIT_SUCCESS;
}
