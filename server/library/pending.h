/* The captures of this daemon that are not listed as finished yet, and waiting for them. */
#pragma once

#include "library/library_config.h"
#include "store/catalog.h"

/* Says that a capture is this daemon's, and whether it is still collecting. Only the reports of our
 * own captures are waited for, and only once those have stopped. */
void library_set_collecting(Library *library, const char *id, bool collecting);

/* Says that it is listed, or never will be. */
void library_forget_capture(Library *library, const char *id);

/* Whether this daemon has yet to deliver that report. */
bool library_is_delivering(Library *library, const char *id);

/* Like library_row, but waits for a capture whose row comes only with its delivery. */
CatalogRow *library_await_row(Library *library, const char *id, const char *details, Error **error);

/* A row whose file is written and still there. */
CatalogRow *library_row_when_ready(Library *library, const char *id, const char *details,
                                   Error **error);

/* Fails with "report_not_ready". */
bool library_refuse_unfinished(Error **error);
