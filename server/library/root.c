#include "library/root.h"

#include <errno.h>

#include "base/files.h"

static bool check_inside(const Root *root, const char *resolved, const char *path, Error **error)
{
    return path_below(root->folder, resolved) != NULL ||
           error_set(error, ERROR_FORBIDDEN, "path_outside_root",
                     "Use a path under the folder that Jupyter serves, and no link that leaves it.",
                     "%s is outside Jupyter's root folder.", path);
}

const char *root_path_of(const Root *root, const char *file)
{
    const char *path = path_below(root->folder, file);
    bool hidden = path != NULL && (path[0] == '.' || strstr(path, "/.") != NULL);
    return hidden && !root->allow_hidden ? NULL : path;
}

/* Like realpath, with the part that does not exist yet kept as it is. */
static char *resolve_existing_part(const char *path)
{
    g_autofree char *existing = g_strdup(path);
    g_autofree char *resolved = NULL;
    while ((resolved = realpath(existing, NULL)) == NULL && !g_str_equal(existing, "/")) {
        g_autofree char *child = existing;
        existing = g_path_get_dirname(child);
    }
    return g_build_filename(resolved ? resolved : "/", path + strlen(existing), NULL);
}

char *root_find_file(const Root *root, const char *path, Error **error)
{
    g_autofree char *joined = g_build_filename(root->folder, path, NULL);
    g_autofree char *named = g_canonicalize_filename(joined, NULL);
    /* Whether it exists or not, so that the answer tells nothing of what is outside. */
    g_autofree char *reached = resolve_existing_part(named);
    if (!check_inside(root, named, path, error) || !check_inside(root, reached, path, error)) {
        return NULL;
    }
    g_autofree char *file = realpath(named, NULL);
    int code = file != NULL ? ENOENT : errno;
    if (file == NULL || root_path_of(root, named) == NULL || root_path_of(root, file) == NULL) {
        error_set_errno(error, code, "Cannot open %s under Jupyter's root folder", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

char *root_find_folder(const Root *root, const char *path, Error **error)
{
    g_autofree char *named = g_canonicalize_filename(path, root->folder);
    g_autofree char *folder = resolve_existing_part(named);
    return check_inside(root, folder, path, error) ? g_steal_pointer(&folder) : NULL;
}
