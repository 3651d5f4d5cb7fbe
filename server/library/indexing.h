/* Opening a listed report: its import's progress, cancellation and outcome. */
#pragma once

#include "library/library_config.h"
#include "report/report.h"

/* Opens a report for queries, waiting for its file and its import, whose progress is announced.
 * One that was opened lately needs neither the catalogue nor the settings. */
Report *library_open(Library *library, const char *id, Error **error);

/* Opens a report only if that needs no wait for its file or its import. Otherwise NULL, and its
 * import begins in the background. */
Report *library_open_indexed(Library *library, const char *id);

/* Closes the reports that are kept open, since the settings have changed. */
void library_close_all(Library *library);

/* Opens and closes the report in the background. */
void library_index_later(Library *library, const char *id);

/* Likewise, behind the captures before it. They can come faster than they are read, and waiting
 * here takes no thread and no descriptor. Whoever opens one meanwhile does not wait for the rest.
 */
void library_index_in_turn(Library *library, const char *id);

/* Cancels the imports of one report, or of all for NULL, and waits for their end. */
void library_cancel_imports(Library *library, const char *id);
