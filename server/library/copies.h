/* Our copies of the files of a contents manager that is not the local disk. */
#pragma once

#include "library/library_config.h"

/* Has the mount copy a report, and its manifest if it has one. Returns the canonical copy. */
char *copies_fetch(Library *library, const char *path, Error **error);

/* Moves `file` to where the copy of `path` belongs, if it is such a copy. Returns where it is. */
char *copies_move(Library *library, const char *file, const char *path);

/* Removes `file` with its manifest, if it is such a copy. */
void copies_remove(Library *library, const char *file);
