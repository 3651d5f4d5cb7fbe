#include "library/copies.h"

#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "library/library_state.h"

static char *find_folder(const Library *library)
{
    g_autofree char *folder = g_build_filename(library->config.data_folder, "copies", NULL);
    return path_resolve(folder);
}

static char *name_copy(const Library *library, const char *path)
{
    g_autofree char *folder = find_folder(library);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    g_autofree char *name = g_path_get_basename(path);
    return g_build_filename(folder, key, name, NULL);
}

static bool is_copy(const Library *library, const char *file)
{
    g_autofree char *folder = find_folder(library);
    return path_below(folder, file) != NULL;
}

char *copies_fetch(Library *library, const char *path, Error **error)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    if (g_strv_contains((const char *const *)parts, "..")) {
        error_set(error, ERROR_FORBIDDEN, "path_outside_root", "Use a path without `..`.",
                  "%s is outside Jupyter's root folder.", path);
        return NULL;
    }
    g_autofree char *file = name_copy(library, path);
    const Host *host = &library->config.host;
    g_autoptr(json_t) done = host->call(
        host->data, "fetch", json_pack("{s:s, s:o}", "path", path, "file", json_text(file)), error);
    return done != NULL ? realpath(file, NULL) : NULL;
}

char *copies_move(Library *library, const char *file, const char *path)
{
    g_autofree char *copy = name_copy(library, path);
    g_autofree char *folder = g_path_get_dirname(copy);
    /* The copy is there already if the catalogue was locked at the first try. */
    if (!is_copy(library, file) || !folder_make(folder, NULL) ||
        (rename(file, copy) != 0 && file_size(copy) < 0)) {
        return g_strdup(file);
    }
    g_autofree char *old_manifest = manifest_path(file);
    g_autofree char *new_manifest = manifest_path(copy);
    (void)rename(old_manifest, new_manifest);
    return g_steal_pointer(&copy);
}

void copies_remove(Library *library, const char *file)
{
    if (is_copy(library, file)) {
        g_autofree char *manifest = manifest_path(file);
        g_autofree char *folder = g_path_get_dirname(file);
        unlink(file);
        unlink(manifest);
        rmdir(folder);
    }
}
