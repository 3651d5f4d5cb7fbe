#include "app/cli_doctor.h"

#include <stdio.h>

#include "base/json.h"
#include "tools/doctor.h"

#define EXIT_USAGE 2

static void print_check(const json_t *check)
{
    printf("%-5s %s: %s\n", json_get_text(check, "status"), json_get_text(check, "title"),
           json_get_text(check, "detail"));
    const char *fix = json_get_text(check, "fix");
    if (fix != NULL) {
        printf("      Fix: %s\n", fix);
    }
}

static int examine(const ToolPaths *paths, const char *output, bool as_json)
{
    g_autofree char *folder = g_canonicalize_filename(output ? output : ".", NULL);
    g_autoptr(json_t) result = doctor_examine(paths, folder, NULL);
    if (as_json) {
        g_autofree char *text = json_to_text(result);
        puts(text);
    }
    int status = EXIT_SUCCESS;
    size_t i = 0;
    const json_t *check = NULL;
    json_array_foreach (json_object_get(result, "checks"), i, check) {
        if (!as_json) {
            print_check(check);
        }
        if (g_str_equal(json_get_text(check, "status"), "fail")) {
            status = EXIT_FAILURE;
        }
    }
    return status;
}

int cli_doctor(int argc, char **argv)
{
    gboolean as_json = false;
    g_autofree char *nsys = NULL;
    g_autofree char *ncu = NULL;
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON, as the REST API does", NULL},
        {"nsys", 0, 0, G_OPTION_ARG_FILENAME, (void *)&nsys, "As nsys.installationPath", "PATH"},
        {"ncu", 0, 0, G_OPTION_ARG_FILENAME, (void *)&ncu, "As ncu.installationPath", "PATH"},
        {"output", 0, 0, G_OPTION_ARG_FILENAME, (void *)&output,
         "The folder for reports, if not the current one", "FOLDER"},
        {0},
    };
    g_set_prgname("cellsight doctor");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Checks what profiling needs of this machine.");
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &refusal) || argc > 1) {
        (void)fprintf(stderr, "%s. See `cellsight doctor --help`.\n",
                      refusal ? refusal->message : "The doctor takes only options");
        return EXIT_USAGE;
    }
    return examine(&(ToolPaths){.nsys = nsys, .ncu = ncu}, output, as_json);
}
