#include "library/library.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/needle.h"
#include "library/baselines.h"
#include "library/copies.h"
#include "library/library_state.h"
#include "library/moves.h"
#include "library/pending.h"
#include "library/story.h"
#include "library/view.h"

#define DETAILS "source, cells, tool_output"
/* The pages of an open index count as our memory, and opening it again is cheap. */
#define KEEP_OPEN_MS 60000
/* How many rows a search reads at a time. */
#define SEARCH_ROWS 500

Library *library_create(const LibraryConfig *config)
{
    Library *library = g_new0(Library, 1);
    library->config = *config;
    char *root = realpath(config->root, NULL);
    library->root = (Root){.folder = root != NULL ? root : g_strdup(config->root),
                           .allow_hidden = config->allow_hidden};
    library->cache = report_cache_create(NULL);
    library->shelf = shelf_create(library->cache, KEEP_OPEN_MS);
    library->sets = set_shelf_create(KEEP_OPEN_MS);
    library->workers = workers_create();
    library->captures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    library->readings = g_hash_table_new(g_str_hash, g_str_equal);
    library->importing = g_hash_table_new(g_str_hash, g_str_equal);
    library->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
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
    library_forget_moves(library);
    set_shelf_destroy(library->sets);
    shelf_destroy(library->shelf);
    report_cache_destroy(library->cache);
    g_hash_table_unref(library->captures);
    g_hash_table_unref(library->readings);
    g_hash_table_unref(library->importing);
    g_hash_table_unref(library->versions);
    g_free(library->root.folder);
    g_free(library);
}

static bool is_found(const Library *library, const CatalogRow *row, const Needle *needle)
{
    const char *path = library_jupyter_path(library, row);
    const char *notebook = json_get_text(row->columns, "notebook");
    const char *excerpt = json_get_text(row->columns, "excerpt");
    g_autofree char *text =
        g_strjoin("\n", json_get_text(row->columns, "name"), path != NULL ? path : row->file,
                  notebook != NULL ? notebook : "", excerpt != NULL ? excerpt : "", NULL);
    return needle_match(needle, text) != MATCH_NONE;
}

json_t *library_list(Library *library, int64_t cursor, int64_t limit, const char *search,
                     Error **error)
{
    g_autoptr(json_t) reports = json_array();
    g_autoptr(Needle) needle = search != NULL ? needle_create(search) : NULL;
    int64_t batch = needle != NULL ? SEARCH_ROWS : limit + 1;
    for (;;) {
        g_autoptr(GPtrArray) rows = catalog_page(library->config.database, cursor, batch, error);
        if (rows == NULL) {
            return NULL;
        }
        for (unsigned i = 0; i < rows->len; i++) {
            const CatalogRow *row = rows->pdata[i];
            if (library_may_show(library, row) &&
                (needle == NULL || is_found(library, row, needle))) {
                if ((int64_t)json_array_size(reports) == limit) {
                    return json_pack("{s:O, s:o}", "reports", reports, "next",
                                     json_sprintf("%" G_GINT64_FORMAT, cursor));
                }
                json_array_append_new(reports, library_view(library, row));
            }
            cursor = row->position;
        }
        if (rows->len < batch) {
            return json_pack("{s:O, s:n}", "reports", reports, "next");
        }
    }
}

static json_t *view_in_full(Library *library, const CatalogRow *row)
{
    bool is_pinned = false;
    g_autofree char *baseline = baselines_find(library, row, &is_pinned);
    json_t *view = library_view(library, row);
    json_object_set_new(view, "baseline",
                        baseline != NULL
                            ? json_pack("{s:s, s:b}", "id", baseline, "pinned", is_pinned)
                            : json_null());
    return view;
}

json_t *library_get(Library *library, const char *id, Error **error)
{
    g_autoptr(CatalogRow) row = library_await_row(library, id, DETAILS, error);
    return row != NULL ? view_in_full(library, row) : NULL;
}

char *library_baseline(Library *library, const char *id, bool *is_pinned)
{
    g_autoptr(CatalogRow) row = library_row(library, id, NULL, NULL);
    return row != NULL ? baselines_find(library, row, is_pinned) : NULL;
}

json_t *library_pin(Library *library, const char *id, bool pinned, Error **error)
{
    return baselines_pin(library, id, pinned, error) ? library_get(library, id, error) : NULL;
}

json_t *library_wait(Library *library, const char *id, Error **error)
{
    g_autoptr(CatalogRow) row = library_row_when_ready(library, id, DETAILS, error);
    return row != NULL ? view_in_full(library, row) : NULL;
}

json_t *library_outputs(Library *library, const char *id, Error **error)
{
    g_autoptr(CatalogRow) row = library_row(library, id, "status, outputs", error);
    if (row == NULL) {
        return NULL;
    }
    json_t *outputs = json_object_get(row->columns, "outputs");
    return json_pack("{s:O, s:o}", "status", json_object_get(row->columns, "status"), "outputs",
                     json_is_array(outputs) ? json_incref(outputs) : json_array());
}

/* The id of the report at `place`, and whether it had to be added. */
static char *enlist(Library *library, const CatalogPlace *place, bool *added, Error **error)
{
    ToolKind tool = report_identify(place->file, error);
    if (tool == TOOL_NONE) {
        return NULL;
    }
    Database *database = library->config.database;
    const char *path = place->contents_path;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->naming);
    g_autoptr(CatalogRow) known = NULL;
    if (!catalog_latest(database, path ? "contents_path" : "file", path ? path : place->file,
                        &known, error)) {
        return NULL;
    }
    if (known != NULL && g_str_equal(known->file, place->file) &&
        tool_from_name(known->tool) == tool &&
        (place->link == NULL || g_strcmp0(known->link, place->link) == 0)) {
        return g_strdup(known->id);
    }
    g_autofree char *id = known != NULL ? g_strdup(known->id) : g_uuid_string_random();
    g_autoptr(json_t) fields = catalog_place(place);
    json_object_set_new(fields, "tool", json_string(tool_name(tool)));
    if (known == NULL) {
        g_autofree char *now = clock_format(clock_epoch_ns());
        json_object_update_new(fields, json_pack("{s:s, s:s, s:s}", "created", now, "state",
                                                 "ready", "origin", "file"));
    }
    if (!catalog_put(database, id, fields, error)) {
        return NULL;
    }
    *added = known == NULL;
    shelf_drop(library->shelf, id);
    library_announce(library, id);
    return g_steal_pointer(&id);
}

static char *enlist_path(Library *library, const char *path, bool *added, Error **error)
{
    bool is_local = library->config.local_contents;
    const char *relative = path + strspn(path, "/");
    g_autofree char *file = is_local ? root_find_file(&library->root, path, error)
                                     : copies_fetch(library, relative, error);
    if (file == NULL) {
        return NULL;
    }
    g_autofree char *named = root_join(&library->root, path);
    g_autofree char *link = is_local ? root_find_link(&library->root, named) : NULL;
    const CatalogPlace place = {
        .file = file, .link = link, .contents_path = is_local ? NULL : relative};
    return enlist(library, &place, added, error);
}

json_t *library_list_file(Library *library, const char *path, Error **error)
{
    bool added = false;
    g_autofree char *id = enlist_path(library, path, &added, error);
    return id != NULL ? library_get(library, id, error) : NULL;
}

json_t *library_add(Library *library, const char *path, bool wait, Error **error)
{
    bool added = false;
    g_autofree char *id = enlist_path(library, path, &added, error);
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

static bool delete_with_manifest(const char *file, Error **error)
{
    if (unlink(file) != 0) {
        return error_set_errno(error, errno, "Cannot delete %s", file);
    }
    g_autofree char *manifest = manifest_path(file);
    unlink(manifest);
    return true;
}

static bool delete_file(Library *library, const CatalogRow *row, Error **error)
{
    if (!library->config.local_contents && row->contents_path != NULL) {
        const Host *host = &library->config.host;
        g_autoptr(json_t) done =
            host->call(host->data, "delete", json_pack("{s:s}", "path", row->contents_path), error);
        if (done == NULL) {
            return false;
        }
    }
    /* A failed capture has no file, and a later report may have taken its name. */
    if (row->state != REPORT_READY || file_size(row->file) < 0) {
        return true;
    }
    /* As in Jupyter, deleting a link spares what it leads to. */
    bool is_link = !row->is_capture && library_is_linked(library, row) &&
                   g_file_test(row->link, G_FILE_TEST_IS_SYMLINK);
    return library_check_file(row->file, error) &&
           delete_with_manifest(is_link ? row->link : row->file, error);
}

bool library_delete(Library *library, const char *id, bool with_file, Error **error)
{
    g_autoptr(CatalogRow) row = library_row(library, id, NULL, error);
    if (row == NULL) {
        return false;
    }
    if (row->state == REPORT_WORKING && library_is_delivering(library, id)) {
        return library_refuse_unfinished(error);
    }
    /* A write to the catalogue comes first, so that a locked one costs no file. */
    if (with_file && !(catalog_set_unindexed(library->config.database, id, error) &&
                       delete_file(library, row, error))) {
        return false;
    }
    if (!library_remove(library, id, error)) {
        return false;
    }
    library_cancel_imports(library, id);
    shelf_drop(library->shelf, id);
    report_cache_forget(library->cache, row->file);
    copies_remove(library, row->file);
    return true;
}

char *library_unserved_file(Library *library, const char *id, Error **error)
{
    g_autoptr(CatalogRow) row = library_row_when_ready(library, id, NULL, error);
    const char *path = row != NULL ? library_jupyter_path(library, row) : NULL;
    if (path != NULL && !library_is_linked(library, row)) {
        error_set(error, ERROR_CONFLICT, "served_by_jupyter",
                  "Download it from Jupyter, at files/ and the report's `path`.",
                  "Jupyter serves this report as %s.", path);
        return NULL;
    }
    /* Whatever else has taken the file's place is none of ours to hand out. */
    return row != NULL && report_identify(row->file, error) != TOOL_NONE ? g_strdup(row->file)
                                                                         : NULL;
}

GBytes *library_manifest_text(Library *library, const char *id, char **name, Error **error)
{
    g_autoptr(CatalogRow) row = library_row_when_ready(library, id, STORY_DETAILS, error);
    if (row == NULL) {
        return NULL;
    }
    /* An import narrows a new capture's manifest to the sources that belong in it. */
    if (row->is_capture) {
        report_close(library_open(library, id, NULL));
    }
    g_autoptr(Manifest) manifest = manifest_read(row->file, tool_from_name(row->tool));
    if (manifest == NULL || manifest->warning != NULL) {
        g_clear_pointer(&manifest, manifest_release);
        manifest = story_recall(library, row);
    }
    if (manifest == NULL) {
        error_set(error, ERROR_NOT_FOUND, "no_manifest", "The report opens without one.",
                  "The report has no manifest that can be used.");
        return NULL;
    }
    const char *path = library_jupyter_path(library, row);
    g_autofree char *report_name = g_path_get_basename(path != NULL ? path : row->file);
    *name = manifest_path(report_name);
    char *text = manifest_to_text(manifest);
    return g_bytes_new_take(text, strlen(text));
}
