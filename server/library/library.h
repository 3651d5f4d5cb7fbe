/* The user's reports: the catalogue, their files and their indexes, kept in step. Everything here
 * may block, and is safe on any thread. */
#pragma once

#include "base/host.h"
#include "report/report.h"
#include "store/settings.h"

typedef struct Library Library;

/* All of it must outlive the library. */
typedef struct {
    Database *database;
    Settings *settings;
    Host host;
    const char *owner; /* This Jupyter server, as proc_owner_name has it. */
    const char *root;
    const char *data_folder;
    bool allow_hidden;
    bool local_contents; /* Else Jupyter's files are reached through the mount. */
} LibraryConfig;

Library *library_create(const LibraryConfig *config);

/* Ends imports, and makes whatever waits give up. */
void library_stop(Library *library);
void library_destroy(Library *library);

/* `{reports, next}`, newest first. `cursor` is an earlier `next`, or INT64_MAX. */
json_t *library_list(Library *library, int64_t cursor, int64_t limit, const char *search,
                     Error **error);

/* The report as the API shows it. Fails with "report_not_found". */
json_t *library_get(Library *library, const char *id, Error **error);

/* Like library_get, once its file is written. Fails with the cause if there is none. */
json_t *library_wait(Library *library, const char *id, Error **error);

/* `{status, outputs}` of the cell that `profile` ran. */
json_t *library_outputs(Library *library, const char *id, Error **error);

/* Lists the file at a Jupyter path, unless it is listed, and indexes it: now, or without `wait`
 * in the background. */
json_t *library_add(Library *library, const char *path, bool wait, Error **error);

/* Ends a report's import and takes it off the list. */
bool library_delete(Library *library, const char *id, bool with_file, Error **error);

/* Opens a report for queries, waiting for its file and its import, whose progress is announced. */
Report *library_open(Library *library, const char *id, Error **error);

/* Opens a report only if that needs no wait for its file or its import. Otherwise NULL, and its
 * import begins in the background. */
Report *library_open_indexed(Library *library, const char *id);

/* The folder that a value of `outputDirectory` names (NULL: the root). Refuses one outside it. */
char *library_output_folder(Library *library, const char *configured, Error **error);
