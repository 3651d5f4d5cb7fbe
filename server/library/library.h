/* The user's reports: the catalogue, their files and their indexes, kept in step. Everything here
 * may block, and is safe on any thread. */
#pragma once

#include "report/report.h"

typedef struct Library Library;

/* The report as the API shows it. Fails with "report_not_found". */
json_t *library_get(Library *library, const char *id, Error **error);

/* Opens a report for queries, waiting for its file and its import, whose progress is announced. */
Report *library_open(Library *library, const char *id, Error **error);
