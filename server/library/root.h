/* Jupyter's root folder: from its paths to files and back, never leaving it. */
#pragma once

#include "base/error.h"

typedef struct {
    char *folder; /* Canonical. */
    bool allow_hidden;
} Root;

/* The canonical file that a Jupyter path names. Refuses one outside the root, by `..` or by a
 * link, and does not find a hidden one. */
char *root_find_file(const Root *root, const char *path, Error **error);

/* The canonical folder, which need not exist yet, that `path` names: relative to the root, or
 * absolute and inside it. */
char *root_find_folder(const Root *root, const char *path, Error **error);

/* The Jupyter path of a canonical file, pointing into it; NULL if Jupyter would not serve it. */
const char *root_path_of(const Root *root, const char *file);
