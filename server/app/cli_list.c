#include "app/cli_list.h"

#include <stdlib.h>
#include <string.h>

#include "app/cli_call.h"
#include "base/json.h"
#include "base/limits.h"
#include "library/library.h"
#include "store/data_folder.h"

#define DECIMAL 10
#define DEFAULT_REPORTS 20
#define CODE_CHARACTERS_MAX 80

typedef struct {
    gboolean json;
    char *limit;
    char *cursor;
    char *search;
} Options;

static void options_finish(Options *options)
{
    g_free(options->limit);
    g_free(options->cursor);
    g_free(options->search);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_finish)

static bool options_parse(Options *options, int argc, char **argv, Error **error)
{
    const GOptionEntry entries[] = {
        {"search", 0, 0, G_OPTION_ARG_FILENAME, (void *)&options->search,
         "Only those with this in their name, notebook or code", "TEXT"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, (void *)&options->limit,
         "List at most this many, in place of " G_STRINGIFY(DEFAULT_REPORTS), "ROWS"},
        {"cursor", 0, 0, G_OPTION_ARG_FILENAME, (void *)&options->cursor,
         "Go on where an earlier list ended", "NEXT"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print JSON, as the REST API does", NULL},
        {0},
    };
    g_set_prgname("cellsight list");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Lists your reports, the newest first.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &refusal)) {
        return cli_fail_usage("list", refusal->message, error);
    }
    return argc == 1 || cli_fail_usage("list", "To look for a name, use --search", error);
}

static bool read_number(const char *text, int64_t most, int64_t *number, const char *problem,
                        Error **error)
{
    return text == NULL || g_ascii_string_to_signed(text, DECIMAL, 1, most, number, NULL) ||
           cli_fail_usage("list", problem, error);
}

static json_t *fetch_page(const Options *options, Error **error)
{
    int64_t limit = DEFAULT_REPORTS;
    int64_t cursor = INT64_MAX;
    if (!read_number(options->limit, LIMIT_PAGE_REPORTS, &limit,
                     "--limit takes a number of rows from 1 to " G_STRINGIFY(LIMIT_PAGE_REPORTS),
                     error) ||
        !read_number(options->cursor, INT64_MAX, &cursor,
                     "--cursor takes the number that an earlier list ended with", error)) {
        return NULL;
    }
    g_autofree char *search = options->search ? g_utf8_make_valid(options->search, -1) : NULL;
    g_autofree char *folder = data_folder_find();
    g_autoptr(Database) database = database_create(folder, folder);
    /* No server's root confines the user's own terminal. */
    Library *library = library_create(&(LibraryConfig){.database = database,
                                                       .root = "/",
                                                       .data_folder = folder,
                                                       .allow_hidden = true,
                                                       .local_contents = true});
    json_t *page = library_list(library, cursor, limit, search, error);
    library_destroy(library);
    const json_t *reports = json_object_get(page, "reports");
    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_object_del(json_array_get(reports, i), "path");
        json_object_del(json_array_get(reports, i), "linked");
    }
    return page;
}

/* With nothing that could steer a terminal. */
static void append_printable(GString *text, const char *added, long characters_max)
{
    for (long count = 0; *added != '\0'; added = g_utf8_next_char(added), count++) {
        if (count == characters_max) {
            g_string_append(text, "…");
            return;
        }
        gunichar character = g_utf8_get_char(added);
        g_string_append_unichar(text, g_unichar_isprint(character) ? character : ' ');
    }
}

static void append_detail(GString *text, const char *label, const char *detail, long characters_max)
{
    if (detail != NULL && *detail != '\0') {
        g_string_append_printf(text, "    %s", label);
        append_printable(text, detail, characters_max);
        g_string_append_c(text, '\n');
    }
}

/* The first line that is neither blank nor a cell magic. */
static char *first_code(const char *source)
{
    g_auto(GStrv) lines = g_strsplit(source != NULL ? source : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if (*g_strstrip(*line) != '\0' && !g_str_has_prefix(*line, "%%")) {
            return g_strdup(*line);
        }
    }
    return NULL;
}

static void append_report(GString *text, const json_t *report)
{
    const char *recorded = json_get_text(report, "recorded");
    g_autoptr(GDateTime) utc =
        g_date_time_new_from_iso8601(recorded ? recorded : json_get_text(report, "created"), NULL);
    g_autoptr(GDateTime) local = utc != NULL ? g_date_time_to_local(utc) : NULL;
    g_autofree char *time = local != NULL ? g_date_time_format(local, "%Y-%m-%d %H:%M:%S") : NULL;
    g_string_append_printf(text, "%-19s  ", time != NULL ? time : "");
    append_printable(text, json_get_text(report, "file"), -1);
    g_string_append_c(text, '\n');

    g_autofree char *code = first_code(json_get_text(report, "source"));
    append_detail(text, "", code, CODE_CHARACTERS_MAX);
    append_detail(text, "In ", json_get_text(report, "notebook"), -1);
    if (g_strcmp0(json_get_text(report, "state"), "working") == 0) {
        append_detail(text, "", "It is still being captured or written.", -1);
    }
    append_detail(text, "Failed: ", json_get_text(json_object_get(report, "error"), "message"), -1);
}

static char *page_to_text(const json_t *page, bool is_search)
{
    GString *text = g_string_new(NULL);
    const json_t *reports = json_object_get(page, "reports");
    for (size_t i = 0; i < json_array_size(reports); i++) {
        append_report(text, json_array_get(reports, i));
    }
    if (json_array_size(reports) == 0) {
        g_string_append(text, is_search ? "No report matches.\n" : "You have no reports yet.\n");
    }
    const char *next = json_get_text(page, "next");
    if (next != NULL) {
        g_string_append_printf(text, "Older reports are left out. --cursor %s lists them.\n", next);
    }
    return g_string_free(text, false);
}

int cli_list(int argc, char **argv)
{
    g_auto(Options) options = {0};
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) page =
        options_parse(&options, argc, argv, &error) ? fetch_page(&options, &error) : NULL;
    if (page == NULL) {
        return cli_print_error(error, options.json);
    }
    bool is_search = options.search != NULL || options.cursor != NULL;
    g_autofree char *text = options.json ? json_to_text(page) : page_to_text(page, is_search);
    bool printed =
        cli_print(text, strlen(text), &error) && (!options.json || cli_print("\n", 1, &error));
    return printed ? EXIT_SUCCESS : cli_print_error(error, options.json);
}
