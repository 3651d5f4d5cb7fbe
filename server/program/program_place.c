#include "program/program_place.h"

#include "base/files.h"
#include "library/delivery.h"
#include "library/output_folder.h"

/* Ranks could not agree on a time of day. */
#define JOB_NAME "job"

static bool matches(const char *pattern, const char *word)
{
    return g_regex_match_simple(pattern, word, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

char *program_describe(char *const *command)
{
    g_autoptr(GString) line = g_string_new(NULL);
    bool sets_variables = false;
    for (char *const *word = command; *word != NULL; word++) {
        bool is_variable = sets_variables && matches("^\\w+=", *word);
        g_autofree char *shown = NULL;
        if (is_variable) {
            shown = g_strdup_printf("%.*s=…", (int)strcspn(*word, "="), *word);
        } else {
            shown = matches("^[\\w@%+=:,./-]+$", *word) ? g_strdup(*word) : g_shell_quote(*word);
        }
        g_string_append_printf(line, "%s%s", word == command ? "" : " ", shown);
        bool is_option = **word == '-' || (word > command && *word[-1] == '-');
        sets_variables =
            matches("(^|/)env$", *word) || (sets_variables && (is_variable || is_option));
    }
    return g_utf8_make_valid(line->str, -1);
}

/* The same words in another folder are another program, and each rank has its own work. */
static char *identify_work(const ProgramOrder *order, const char *here)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "program %d/%d %g %g %s", order->rank.number, order->rank.world_size,
                    order->delay_s, order->duration_s, here);
    for (char *const *word = order->command; *word != NULL; word++) {
        g_string_append_printf(key, "\n%zu %s", strlen(*word), *word);
    }
    return g_strdup(key->str);
}

static char *choose_folder(Library *library, const json_t *settings, const char *output,
                           Error **error)
{
    if (output == NULL || strchr(output, '/') == NULL) {
        return library_output_folder(library, settings_text(settings, NULL, "outputDirectory"),
                                     error);
    }
    g_autofree char *folder = g_path_get_dirname(output);
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(folder) ? g_steal_pointer(&folder)
                                      : g_build_filename(here, folder, NULL);
}

/* NULL if it is left to us. */
static char *choose_name(const char *output, ToolKind tool)
{
    const char *slash = output != NULL ? strrchr(output, '/') : NULL;
    const char *name = slash != NULL ? slash + 1 : output;
    if (name == NULL || (slash != NULL && *name == '\0')) {
        return NULL;
    }
    g_autofree char *extension = g_strconcat(".", tool_name(tool), "-rep", NULL);
    return g_strndup(name,
                     strlen(name) - (g_str_has_suffix(name, extension) ? strlen(extension) : 0));
}

json_t *program_reserve(Library *library, const json_t *settings, const ProgramOrder *order,
                        const Plan *plan, RankName *held, Error **error)
{
    const char *output = order->output != NULL ? order->output : plan->flags.name;
    g_autofree char *folder = choose_folder(library, settings, output, error);
    if (folder == NULL || !output_folder_prepare(folder, error)) {
        return NULL;
    }
    g_autofree char *name = choose_name(output, order->tool);
    if (order->rank.world_size > 0 && held->name == NULL) {
        rank_name_init(held, &order->rank, folder, name != NULL ? name : JOB_NAME);
    }
    g_autofree char *here = g_get_current_dir();
    g_autofree char *resolved = path_resolve(here);
    g_autofree char *key = identify_work(order, resolved);
    g_autofree char *source = program_describe(order->command);
    const Reservation reservation = {
        .tool = order->tool,
        .origin = "run",
        .args = plan->args,
        .name = held->name != NULL ? held->name : name,
        .source = source,
        .folder = folder,
        .key = key,
    };
    return library_reserve(library, &reservation, error);
}
