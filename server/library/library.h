/* The user's reports: the catalogue, their files and their indexes, kept in step. Everything here
 * may block, and is safe on any thread. */
#pragma once

#include "library/indexing.h"
#include "library/library_config.h"

Library *library_create(const LibraryConfig *config);

/* Ends imports, and makes whatever waits give up. */
void library_stop(Library *library);
void library_destroy(Library *library);

/* `{reports, next}`, newest first. `cursor` is an earlier `next`, or INT64_MAX. Each word of
 * `search` (or NULL) must be in a report's path, notebook or the start of its source. */
json_t *library_list(Library *library, int64_t cursor, int64_t limit, const char *search,
                     Error **error);

/* The report as the API shows it. Fails with "report_not_found". */
json_t *library_get(Library *library, const char *id, Error **error);

/* The id of the report that this one is compared with, and whether that is pinned; or NULL. */
char *library_baseline(Library *library, const char *id, bool *is_pinned);

/* Pins a report as its cell's baseline, or takes its pin off, and gives it as library_get does. */
json_t *library_pin(Library *library, const char *id, bool pinned, Error **error);

/* Like library_get, once its file is written. Fails with the cause if there is none. */
json_t *library_wait(Library *library, const char *id, Error **error);

/* `{status, outputs}` of the cell that `profile` ran. */
json_t *library_outputs(Library *library, const char *id, Error **error);

/* Lists the file at a Jupyter path, unless it is listed, and indexes it: now, or without `wait`
 * in the background. */
json_t *library_add(Library *library, const char *path, bool wait, Error **error);

/* The same, but it is indexed only when it is opened. */
json_t *library_list_file(Library *library, const char *path, Error **error);

/* Ends a report's import and takes it off the list; `with_file`, deletes it and its manifest. */
bool library_delete(Library *library, const char *id, bool with_file, Error **error);

/* The file of a report that is outside the root or behind a link, where Jupyter's files/ may not
 * follow. Refuses any other with "served_by_jupyter": it holds environment variables. */
char *library_unserved_file(Library *library, const char *id, Error **error);

/* The text of a report's manifest, and the name of its file. Fails with "no_manifest". */
GBytes *library_manifest_text(Library *library, const char *id, char **name, Error **error);
