/* Rows of the catalogue as clients see them, and the events that keep clients current. */
#include "base/files.h"
#include "base/json.h"
#include "library/internal.h"
#include "store/catalog.h"

static const char *const shown_columns[] = {
    "id",        "tool",     "name",    "file", "created", "state",       "index_state", "origin",
    "kernel_id", "notebook", "cell_id", "args", "synced",  "previous_id", "tool_output", "cells",
};

static const char *jupyter_path(const Library *library, const json_t *row)
{
    const char *file = json_get_text(row, "file");
    if (!library->config.local_contents) {
        return json_get_text(row, "contents_path");
    }
    return file != NULL ? root_path_of(&library->root, file) : NULL;
}

/* A capture is ours wherever it went. A file that was only opened stays behind Jupyter's rules. */
bool library_may_show(const Library *library, const json_t *row)
{
    static const char *const required[] = {"id", "tool", "file", "name", "state", "origin"};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
        if (json_get_text(row, required[i]) == NULL) {
            return false;
        }
    }
    return !g_str_equal(json_get_text(row, "origin"), "file") || jupyter_path(library, row) != NULL;
}

json_t *library_row(Library *library, const char *id, const char *details, Error **error)
{
    g_autoptr(json_t) row = catalog_get(library->config.database, id, details, error);
    if (row != NULL && !library_may_show(library, row)) {
        error_set(error, ERROR_NOT_FOUND, "report_not_found",
                  "Open it from a server whose root folder holds it.",
                  "The file of report %s is hidden or outside this server's root folder.", id);
        return NULL;
    }
    return g_steal_pointer(&row);
}

json_t *library_store_error(const Error *error)
{
    if (error == NULL) {
        return json_null();
    }
    json_t *stored = error_to_json(error);
    json_object_set_new(stored, "kind", json_integer(error->kind));
    return stored;
}

json_t *library_view(Library *library, const json_t *row)
{
    json_t *view = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(shown_columns); i++) {
        json_t *value = json_object_get(row, shown_columns[i]);
        if (value != NULL) {
            json_object_set(view, shown_columns[i], value);
        }
    }
    json_t *source = json_object_get(row, "source");
    json_object_set(view, "source", source != NULL ? source : json_object_get(row, "excerpt"));
    json_object_set_new(view, "path", json_text(jupyter_path(library, row)));
    json_t *failure = json_copy(json_object_get(row, "error"));
    json_object_del(failure, "kind");
    json_object_set_new(view, "error", failure);

    bool ready = g_str_equal(json_get_text(row, "state"), "ready");
    g_autoptr(Error) lost = NULL;
    const char *file = json_get_text(row, "file");
    int64_t size = ready && library_check_file(file, &lost) ? file_size(file) : -1;
    json_object_set_new(view, "size", size >= 0 ? json_integer(size) : json_null());
    if (lost != NULL) {
        json_object_set_new(view, "state", json_string("failed"));
        json_object_set_new(view, "error", error_to_json(lost));
    } else if (library_is_importing(library, json_get_text(row, "id"))) {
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
                     "Open the file from its real place, under Jupyter's root folder.",
                     "%s now leads elsewhere through a link.", file);
}

static void publish(Library *library, json_t *event)
{
    library->config.host.announce(library->config.host.data, event);
}

void library_announce(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->announcing);
    g_autoptr(json_t) row = library_row(library, id, NULL, NULL);
    if (row != NULL) {
        publish(library,
                json_pack("{s:s, s:o}", "type", "report", "report", library_view(library, row)));
    }
}

bool library_update(Library *library, const char *id, json_t *fields, Error **error)
{
    if (!catalog_update(library->config.database, id, fields, error)) {
        return false;
    }
    library_announce(library, id);
    return true;
}

bool library_remove(Library *library, const char *id, Error **error)
{
    if (!catalog_remove(library->config.database, id, error)) {
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->announcing);
    publish(library, json_pack("{s:s, s:s}", "type", "report_removed", "id", id));
    return true;
}
