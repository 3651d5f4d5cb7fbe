#include "library/root.h"

#include <errno.h>

#include "base/files.h"

char *root_join(const Root *root, const char *path)
{
    g_autofree char *joined = g_build_filename(root->folder, path, NULL);
    return g_canonicalize_filename(joined, NULL);
}

const char *root_path_of(const Root *root, const char *file)
{
    const char *path = path_below(root->folder, file);
    bool hidden = path != NULL && (path[0] == '.' || strstr(path, "/.") != NULL);
    return hidden && !root->allow_hidden ? NULL : path;
}

char *root_find_file(const Root *root, const char *path, Error **error)
{
    g_autofree char *named = root_join(root, path);
    if (path_below(root->folder, named) == NULL) {
        error_set(error, ERROR_FORBIDDEN, "path_outside_root",
                  "Use a path under the folder that Jupyter serves, or put a link to it there.",
                  "%s is outside Jupyter's root folder.", path);
        return NULL;
    }
    bool is_visible = root_path_of(root, named) != NULL;
    char *file = is_visible ? realpath(named, NULL) : NULL;
    if (file == NULL) {
        error_set_errno(error, is_visible ? errno : ENOENT,
                        "Cannot open %s under Jupyter's root folder", path);
    }
    return file;
}

char *root_shorten(const Root *root, const char *named)
{
    g_autofree char *start = g_strdup(named);
    for (;;) {
        g_autofree char *resolved = path_resolve(start);
        g_autofree char *name = g_build_filename(resolved, named + strlen(start), NULL);
        if (root_path_of(root, name) != NULL) {
            return g_steal_pointer(&name);
        }
        if (g_str_equal(start, "/")) {
            return NULL;
        }
        g_autofree char *child = start;
        start = g_path_get_dirname(child);
    }
}

char *root_find_link(const Root *root, const char *named)
{
    g_autofree char *file = path_resolve(named);
    return root_path_of(root, file) == NULL ? root_shorten(root, named) : NULL;
}
