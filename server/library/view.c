#include "library/view.h"

#include "base/files.h"
#include "library/library_state.h"

#define VERSION_DIGITS 16
#define NO_FILE "none"

static const char *const shown_columns[] = {
    "id",        "tool",     "name",    "file", "created", "state",       "index_state", "origin",
    "kernel_id", "notebook", "cell_id", "args", "synced",  "previous_id", "tool_output", "cells",
};

const char *library_jupyter_path(const Library *library, const CatalogRow *row)
{
    if (!library->config.local_contents) {
        return row->contents_path;
    }
    const char *path = root_path_of(&library->root, row->file);
    g_autofree char *target = path == NULL && row->link != NULL && g_path_is_absolute(row->link)
                                  ? path_resolve(row->link)
                                  : NULL;
    return g_strcmp0(target, row->file) == 0 ? root_path_of(&library->root, row->link) : path;
}

bool library_is_linked(const Library *library, const CatalogRow *row)
{
    return library->config.local_contents && root_path_of(&library->root, row->file) == NULL &&
           library_jupyter_path(library, row) != NULL;
}

/* A capture is ours wherever it went. A file that was only opened stays behind Jupyter's rules. */
bool library_may_show(const Library *library, const CatalogRow *row)
{
    return row->is_capture || library_jupyter_path(library, row) != NULL;
}

CatalogRow *library_row(Library *library, const char *id, const char *details, Error **error)
{
    g_autoptr(CatalogRow) row = catalog_get(library->config.database, id, details, error);
    if (row != NULL && !library_may_show(library, row)) {
        error_set(error, ERROR_NOT_FOUND, "report_not_found",
                  "Open it from a server whose root folder holds it.",
                  "The report's file is hidden or outside this server's root folder.");
        return NULL;
    }
    return g_steal_pointer(&row);
}

static bool is_importing(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    return g_hash_table_contains(library->importing, id);
}

static char *find_version(const CatalogRow *row)
{
    if (row->state != REPORT_READY || !library_check_file(row->file, NULL)) {
        return g_strdup(NO_FILE);
    }
    g_autofree char *state = report_describe_files(row->file);
    char *version = g_compute_checksum_for_string(G_CHECKSUM_SHA256, state, -1);
    version[VERSION_DIGITS] = '\0';
    return version;
}

/* Notes that one client is shown `version`. Returns whether another may know a different one. */
static bool note_version(Library *library, const char *id, const char *version)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    const char *known = g_hash_table_lookup(library->versions, id);
    bool differs = known != NULL && !g_str_equal(known, version);
    g_hash_table_insert(library->versions, g_strdup(id), g_strdup(differs ? "" : version));
    return differs;
}

static void forget_version(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    g_hash_table_remove(library->versions, id);
}

json_t *library_view(Library *library, const CatalogRow *row)
{
    json_t *view = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(shown_columns); i++) {
        json_t *value = json_object_get(row->columns, shown_columns[i]);
        if (value != NULL) {
            json_object_set(view, shown_columns[i], value);
        }
    }
    json_t *source = json_object_get(row->columns, "source");
    json_object_set(view, "source",
                    source != NULL ? source : json_object_get(row->columns, "excerpt"));
    json_object_set_new(view, "path", json_text(library_jupyter_path(library, row)));
    json_object_set_new(view, "linked", json_boolean(library_is_linked(library, row)));
    json_object_set_new(view, "recorded",
                        json_text(row->is_capture ? row->created : row->recorded));
    json_object_set_new(view, "pinned",
                        catalog_row_may_be_baseline(row) ? json_boolean(row->is_pinned)
                                                         : json_null());
    json_t *failure = json_copy(json_object_get(row->columns, "error"));
    json_object_del(failure, "kind");
    json_object_set_new(view, "error", failure);

    g_autofree char *version = find_version(row);
    note_version(library, row->id, version);
    json_object_set_new(view, "version", json_text(g_str_equal(version, NO_FILE) ? NULL : version));

    g_autoptr(Error) lost = NULL;
    bool is_there = row->state == REPORT_READY && library_check_file(row->file, &lost);
    int64_t size = is_there ? file_size(row->file) : -1;
    json_object_set_new(view, "size", size >= 0 ? json_integer(size) : json_null());
    if (lost != NULL) {
        json_object_set_new(view, "state", json_string("failed"));
        json_object_set_new(view, "error", error_to_json(lost));
    } else if (is_importing(library, row->id)) {
        json_object_set_new(view, "index_state", json_string("working"));
    }
    return view;
}

bool library_check_file(const char *file, Error **error)
{
    if (file_size(file) < 0) {
        return error_set(error, ERROR_NOT_FOUND, "file_not_found",
                         "If you moved it, open it from its new place.",
                         "The file %s is no longer there.", file);
    }
    g_autofree char *resolved = realpath(file, NULL);
    return g_strcmp0(resolved, file) == 0 ||
           error_set(error, ERROR_FORBIDDEN, "path_outside_root",
                     "Open the file again by its path.", "%s now leads elsewhere through a link.",
                     file);
}

static void publish(Library *library, json_t *event)
{
    library->config.host.announce(library->config.host.data, event);
}

void library_announce(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->announcing);
    g_autoptr(CatalogRow) row = library_row(library, id, NULL, NULL);
    if (row != NULL) {
        forget_version(library, id);
        publish(library,
                json_pack("{s:s, s:o}", "type", "report", "report", library_view(library, row)));
    }
}

void library_notice_file(Library *library, const CatalogRow *row)
{
    g_autofree char *version = find_version(row);
    if (note_version(library, row->id, version)) {
        library_announce(library, row->id);
    }
}

bool library_remove(Library *library, const char *id, Error **error)
{
    if (!catalog_remove(library->config.database, id, error)) {
        return false;
    }
    shelf_drop(library->shelf, id);
    forget_version(library, id);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->announcing);
    publish(library, json_pack("{s:s, s:s}", "type", "report_removed", "id", id));
    return true;
}
