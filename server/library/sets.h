/* The sets of listed reports that clients have opened. They are kept in memory only: the same
 * members always give the same id, so a client that finds its set gone makes it again. */
#pragma once

#include "library/library_config.h"
#include "report/sets/report_set.h"

/* Lists the reports at Jupyter paths, of files or folders, and takes those with `ids` as they are.
 * Gives `{id, name, members}` without waiting for their imports. */
json_t *library_add_set(Library *library, char *const *paths, char *const *ids, Error **error);

/* The same again. Fails with "set_not_found". */
json_t *library_get_set(Library *library, const char *id, Error **error);

/* Opens a set for queries, waiting for its imports. */
ReportSet *library_open_set(Library *library, const char *id, Error **error);
