#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "library/internal.h"
#include "store/catalog.h"

#define DETAILS "source, cells, tool_output"

Library *library_create(const LibraryConfig *config)
{
    Library *library = g_new0(Library, 1);
    library->config = *config;
    char *root = realpath(config->root, NULL);
    library->root = (Root){.folder = root != NULL ? root : g_strdup(config->root),
                           .allow_hidden = config->allow_hidden};
    library->cache = report_cache_create(NULL);
    library->workers = workers_create();
    library->captures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    library->readings = g_hash_table_new(g_str_hash, g_str_equal);
    return library;
}

void library_stop(Library *library)
{
    g_mutex_lock(&library->lock);
    library->stopping = true;
    g_cond_broadcast(&library->changed);
    g_mutex_unlock(&library->lock);
    library_cancel_imports(library, NULL);
}

void library_destroy(Library *library)
{
    library_stop(library);
    workers_destroy(library->workers);
    report_cache_destroy(library->cache);
    g_hash_table_unref(library->captures);
    g_hash_table_unref(library->readings);
    g_free(library->root.folder);
    g_free(library);
}

json_t *library_list(Library *library, int64_t cursor, int64_t limit, const char *search,
                     Error **error)
{
    g_autoptr(json_t) reports = json_array();
    for (;;) {
        g_autoptr(json_t) rows =
            catalog_page(library->config.database, cursor, limit + 1, search, error);
        if (rows == NULL) {
            return NULL;
        }
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            if (library_may_show(library, row)) {
                if ((int64_t)json_array_size(reports) == limit) {
                    return json_pack("{s:O, s:o}", "reports", reports, "next",
                                     json_sprintf("%" G_GINT64_FORMAT, cursor));
                }
                json_array_append_new(reports, library_view(library, row));
            }
            cursor = json_get_int(row, "position");
        }
        if ((int64_t)json_array_size(rows) <= limit) {
            return json_pack("{s:O, s:n}", "reports", reports, "next");
        }
    }
}

static bool has_state(const json_t *row, const char *state)
{
    return g_str_equal(json_get_text(row, "state"), state);
}

static bool refuse_unfinished(const char *id, Error **error)
{
    return error_set(error, ERROR_CONFLICT, "report_not_ready",
                     "Stop the capture, and let it finish.", "Report %s is not written yet.", id);
}

bool library_is_delivering(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    return g_hash_table_contains(library->captures, id);
}

static void await_delivery(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    void *collecting = NULL;
    while (!library->stopping &&
           g_hash_table_lookup_extended(library->captures, id, NULL, &collecting) && !collecting) {
        g_cond_wait(&library->changed, &library->lock);
    }
}

/* If a spare took the database's place during a capture, its row comes only with its delivery. */
static json_t *find_row(Library *library, const char *id, const char *details, Error **error)
{
    bool delivering = library_is_delivering(library, id);
    g_autoptr(Error) failure = NULL;
    json_t *row = library_row(library, id, details, &failure);
    if (row == NULL && delivering && failure->kind == ERROR_NOT_FOUND) {
        await_delivery(library, id);
        return library_row(library, id, details, error);
    }
    if (row == NULL) {
        error_propagate(error, failure);
    }
    return row;
}

json_t *library_get(Library *library, const char *id, Error **error)
{
    g_autoptr(json_t) row = find_row(library, id, DETAILS, error);
    return row != NULL ? library_view(library, row) : NULL;
}

json_t *library_row_when_ready(Library *library, const char *id, const char *details, Error **error)
{
    g_autoptr(json_t) row = find_row(library, id, details, error);
    if (row != NULL && has_state(row, "working")) {
        await_delivery(library, id);
        json_decref(row);
        row = library_row(library, id, details, error);
    }
    if (row != NULL && has_state(row, "working")) {
        refuse_unfinished(id, error);
        return NULL;
    }
    if (row != NULL && has_state(row, "failed")) {
        const json_t *failure = json_object_get(row, "error");
        int64_t kind = CLAMP(json_get_int(failure, "kind"), ERROR_INVALID, ERROR_NO_SPACE);
        error_set_from_json(error, (ErrorKind)kind, failure);
        return NULL;
    }
    if (row != NULL && !library_check_file(json_get_text(row, "file"), error)) {
        return NULL;
    }
    return g_steal_pointer(&row);
}

json_t *library_wait(Library *library, const char *id, Error **error)
{
    g_autoptr(json_t) row = library_row_when_ready(library, id, DETAILS, error);
    return row != NULL ? library_view(library, row) : NULL;
}

json_t *library_outputs(Library *library, const char *id, Error **error)
{
    g_autoptr(json_t) row = library_row(library, id, "status AS cell_status, outputs", error);
    if (row == NULL) {
        return NULL;
    }
    json_t *outputs = json_object_get(row, "outputs");
    return json_pack("{s:O, s:o}", "status", json_object_get(row, "cell_status"), "outputs",
                     json_is_array(outputs) ? json_incref(outputs) : json_array());
}

/* Has the mount copy a file from a contents manager that is not the local disk. */
static char *fetch_copy(Library *library, const char *path, Error **error)
{
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    g_autofree char *folder = g_build_filename(library->config.data_folder, "copies", key, NULL);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *file = g_build_filename(folder, name, NULL);
    const Host *host = &library->config.host;
    g_autoptr(json_t) done = host->call(
        host->data, "fetch", json_pack("{s:s, s:o}", "path", path, "file", json_text(file)), error);
    return done != NULL ? realpath(file, NULL) : NULL;
}

static char *find_file(Library *library, const char *path, Error **error)
{
    if (library->config.local_contents) {
        return root_find_file(&library->root, path, error);
    }
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    if (g_strv_contains((const char *const *)parts, "..")) {
        error_set(error, ERROR_FORBIDDEN, "path_outside_root", "Use a path without `..`.",
                  "%s is outside Jupyter's root folder.", path);
        return NULL;
    }
    return fetch_copy(library, path, error);
}

/* The id of the report in `file`, and whether it had to be added. */
static char *enlist(Library *library, const char *path, const char *file, bool *added,
                    Error **error)
{
    ToolKind tool = report_identify(file, error);
    if (tool == TOOL_NONE) {
        return NULL;
    }
    const char *contents_path = library->config.local_contents ? NULL : path + strspn(path, "/");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->naming);
    g_autoptr(json_t) known =
        catalog_latest(library->config.database, contents_path ? "contents_path" : "file",
                       contents_path ? contents_path : file, error);
    if (known == NULL) {
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(file);
    g_autoptr(json_t) fields = json_pack("{s:s, s:o, s:o}", "tool", tool_name(tool), "file",
                                         json_text(file), "name", json_text(name));
    if (json_get_text(known, "id") != NULL) {
        const char *id = json_get_text(known, "id");
        bool same = json_equal(json_object_get(known, "file"), json_object_get(fields, "file")) &&
                    json_equal(json_object_get(known, "tool"), json_object_get(fields, "tool"));
        return same || library_update(library, id, fields, error) ? g_strdup(id) : NULL;
    }
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *now = clock_format(clock_epoch_ns());
    json_object_update_new(fields,
                           json_pack("{s:s, s:s, s:s, s:s?}", "created", now, "state", "ready",
                                     "origin", "file", "contents_path", contents_path));
    *added = catalog_put(library->config.database, id, fields, error);
    library_announce(library, id);
    return *added ? g_steal_pointer(&id) : NULL;
}

json_t *library_add(Library *library, const char *path, bool wait, Error **error)
{
    bool added = false;
    g_autofree char *file = find_file(library, path, error);
    g_autofree char *id = file != NULL ? enlist(library, path, file, &added, error) : NULL;
    if (id == NULL) {
        return NULL;
    }
    if (!wait) {
        library_index_later(library, id);
        return library_get(library, id, error);
    }
    g_autoptr(Report) report = library_open(library, id, error);
    if (report == NULL && added) {
        library_remove(library, id, NULL);
    }
    return report != NULL ? library_get(library, id, error) : NULL;
}

static bool delete_file(Library *library, const json_t *row, Error **error)
{
    const char *file = json_get_text(row, "file");
    const char *contents_path = json_get_text(row, "contents_path");
    if (!library->config.local_contents && contents_path != NULL) {
        const Host *host = &library->config.host;
        g_autoptr(json_t) done =
            host->call(host->data, "delete", json_pack("{s:s}", "path", contents_path), error);
        if (done == NULL) {
            return false;
        }
    }
    /* A failed capture has no file, and a later report may have taken its name. */
    if (!has_state(row, "ready") || file_size(file) < 0) {
        return true;
    }
    return library_check_file(file, error) &&
           (unlink(file) == 0 || error_set_errno(error, errno, "Cannot delete %s", file));
}

bool library_delete(Library *library, const char *id, bool with_file, Error **error)
{
    g_autoptr(json_t) row = library_row(library, id, NULL, error);
    if (row == NULL) {
        return false;
    }
    if (has_state(row, "working") && library_is_delivering(library, id)) {
        return refuse_unfinished(id, error);
    }
    /* A write to the catalogue comes first, so that a locked one costs no file. */
    g_autoptr(json_t) unindexed = json_pack("{s:s}", "index_state", "none");
    if (with_file && !(catalog_update(library->config.database, id, unindexed, error) &&
                       delete_file(library, row, error))) {
        return false;
    }
    if (!library_remove(library, id, error)) {
        return false;
    }
    library_cancel_imports(library, id);
    const char *file = json_get_text(row, "file");
    report_cache_forget(library->cache, file);
    if (json_get_text(row, "contents_path") != NULL &&
        g_str_equal(json_get_text(row, "origin"), "file")) {
        unlink(file); /* Our own copy. */
    }
    return true;
}

char *library_output_folder(Library *library, const char *configured, Error **error)
{
    return root_find_folder(&library->root, configured != NULL ? configured : ".", error);
}
