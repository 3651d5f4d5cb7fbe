#include "app/cli_call.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "operations/operations.h"
#include "report/format.h"
#include "report/sets/set_files.h"

#define PERCENT 100
#define CLEAR_LINE "\r\033[K"

void named_files_finish(NamedFiles *files)
{
    g_free(files->nsys);
    g_free(files->ncu);
    report_cache_destroy(files->cache);
    g_clear_pointer(&files->paths, g_hash_table_unref);
}

const char *named_files_add(NamedFiles *files, const char *const *paths)
{
    if (files->paths == NULL) {
        files->cache = report_cache_create(NULL);
        files->paths =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    }
    guint count = g_strv_length((char **)paths);
    GString *name = g_string_new(paths[0]);
    if (count > 1) {
        g_string_append_printf(name, " and %u more", count - 1);
    }
    void *reference = NULL;
    void *known = NULL;
    while (g_hash_table_lookup_extended(files->paths, name->str, &reference, &known)) {
        if (g_strv_equal(known, paths)) {
            g_string_free(name, true);
            return reference;
        }
        g_string_append(name, " (other)");
    }
    reference = g_string_free(name, false);
    g_hash_table_insert(files->paths, reference, (void *)g_strdupv((char **)paths));
    return reference;
}

static void show_progress(void *data G_GNUC_UNUSED, const char *stage, double fraction)
{
    (void)fprintf(stderr, CLEAR_LINE "%3.0f%% %s", fraction * PERCENT, stage);
}

static ReportSource begin_opening(const NamedFiles *files, const char *file)
{
    return (ReportSource){
        .file = file,
        .tools = {.nsys = files->nsys, .ncu = files->ncu},
        .on_progress = isatty(STDERR_FILENO) ? show_progress : NULL,
    };
}

static void end_opening(const ReportSource *source)
{
    if (source->on_progress != NULL) {
        (void)fputs(CLEAR_LINE, stderr);
    }
}

static Report *open_file(void *data, const char *path, Error **error)
{
    const NamedFiles *files = data;
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *file = g_canonicalize_filename(real ? real : path, NULL);
    const ReportSource source = begin_opening(files, file);
    Report *report = report_open(files->cache, &source, error);
    end_opening(&source);
    return report;
}

static ReportSet *open_set(void *data, const char *reference, Error **error)
{
    const NamedFiles *files = data;
    const ReportSource like = begin_opening(files, NULL);
    const char *const *paths = g_hash_table_lookup(files->paths, reference);
    ReportSet *set = set_files_open(files->cache, paths, &like, error);
    end_opening(&like);
    /* Scripts know these reasons for one path that leads to no report. */
    if (set == NULL && error != NULL && paths[1] == NULL &&
        g_str_equal((*error)->reason, "no_reports")) {
        bool is_folder = g_file_test(paths[0], G_FILE_TEST_IS_DIR);
        g_free((*error)->reason);
        (*error)->reason = g_strdup(is_folder ? "not_a_report" : "file_not_found");
    }
    return set;
}

static gboolean is_set(void *reference G_GNUC_UNUSED, void *paths, void *unused G_GNUC_UNUSED)
{
    return set_files_are_set(paths);
}

Call *named_files_call(NamedFiles *files, const char *operation, Error **error)
{
    const Operation *found = operations_find(operation);
    if (found == NULL) {
        error_set(error, ERROR_NOT_FOUND, "unknown_operation", "See `cellsight --help`.",
                  "There is no operation called %s.", operation);
        return NULL;
    }
    if (files->paths != NULL && g_hash_table_find(files->paths, is_set, NULL) != NULL) {
        g_autofree char *for_sets = g_strconcat("set_", operation, NULL);
        found = operations_find(for_sets);
    }
    if (found == NULL) {
        error_set(error, ERROR_INVALID, "one_report_only", "Name the file of one rank.",
                  "This works on one report, not on the ranks of a job.");
        return NULL;
    }
    return call_create(found, (Finder){.open = open_file, .open_set = open_set, .data = files});
}

bool cli_print(const char *text, size_t size, Error **error)
{
    bool printed = fwrite(text, 1, size, stdout) == size && fflush(stdout) == 0;
    return printed || error_set_errno(error, errno, "Cannot write the output");
}

static bool print_reply(const Call *call, Error **error)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    do {
        call_read(call, g_string_truncate(piece, 0));
        if (!cli_print(piece->str, piece->len, error)) {
            return false;
        }
    } while (piece->len > 0);
    if (g_str_equal(call->content_type, CONTENT_JSON)) {
        return cli_print("\n", 1, error);
    }
    /* CSV has no place for a remark. */
    int64_t left_out = json_get_int(document_left_out(call->reply), "rows");
    if (left_out > 0) {
        (void)fprintf(stderr, "cellsight: --limit left out %s more row%s.\n",
                      format_count(left_out).text, left_out == 1 ? "" : "s");
    }
    return true;
}

int cli_print_error(const Error *error, bool json)
{
    (void)fprintf(stderr, "cellsight: %s\n%s\n", error->message, error->hint);
    if (json) {
        g_autoptr(json_t) object = error_to_json(error);
        g_autofree char *text = json_to_text(object);
        (void)puts(text);
    }
    return EXIT_TROUBLE;
}

int cli_answer(Call *call, bool json, Error **error)
{
    if (call == NULL || !call_run(call, error) || !print_reply(call, error)) {
        return cli_print_error(*error, json);
    }
    if (call->objection != NULL) {
        (void)fprintf(stderr, "cellsight: %s\n", call->objection);
        return EXIT_SLOWER;
    }
    return EXIT_SUCCESS;
}

bool cli_fail_usage(const char *name, const char *problem, Error **error)
{
    g_autofree char *hint = g_strdup_printf("See `cellsight %s --help`.", name);
    return error_set(error, ERROR_INVALID, "invalid_usage", hint, "%s.", problem);
}
