/* Jupyter's root folder: from its paths to files and back. As in Jupyter, a link may lead out of
 * it, and `..` may not. */
#pragma once

#include "base/error.h"

typedef struct {
    char *folder; /* Canonical. */
    bool allow_hidden;
} Root;

/* The absolute name of a Jupyter path, with no link resolved. */
char *root_join(const Root *root, const char *path);

/* The canonical file that a Jupyter path names. Refuses a path that leaves the root by `..`, and
 * does not find a hidden one. */
char *root_find_file(const Root *root, const char *path, Error **error);

/* The Jupyter path of an absolute name, pointing into it; NULL if Jupyter would not serve it. */
const char *root_path_of(const Root *root, const char *file);

/* An absolute name with as much of it resolved as leaves it a name that Jupyter serves; or NULL. */
char *root_shorten(const Root *root, const char *named);

/* The same, but NULL too if Jupyter needs no link to reach it. */
char *root_find_link(const Root *root, const char *named);
