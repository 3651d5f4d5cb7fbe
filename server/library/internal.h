/* What the files of the library share. */
#pragma once

#include "base/workers.h"
#include "library/library.h"
#include "library/root.h"

struct Library {
    LibraryConfig config;
    Root root;
    ReportCache *cache;
    Workers *workers;

    GMutex naming;     /* Held from choosing a report's file until its row is added. */
    GMutex announcing; /* Keeps the events about a report in the order of its states. */

    GMutex lock; /* Of all below. */
    GCond changed;
    bool stopping;
    GHashTable *captures; /* By id, ours that are not listed yet: whether each is collecting. */
    GQueue unindexed;     /* The ids of delivered captures. The first is being indexed. */
    GHashTable *readings; /* By id, of reports that are being opened. */
};

/* view.c */

/* A row that this server may show, with the `details` columns of catalog_get. */
json_t *library_row(Library *library, const char *id, const char *details, Error **error);
bool library_may_show(const Library *library, const json_t *row);

/* A row as the API shows it. */
json_t *library_view(Library *library, const json_t *row);

/* Refuses a listed file that has gone, or has since been replaced by a link or put behind one. */
bool library_check_file(const char *file, Error **error);

/* Sets columns, then tells clients. */
bool library_update(Library *library, const char *id, json_t *fields, Error **error);
void library_announce(Library *library, const char *id);

/* Takes a row off the catalogue, and tells them likewise. */
bool library_remove(Library *library, const char *id, Error **error);

/* An error as the catalogue stores it, or JSON null. */
json_t *library_store_error(const Error *error);

/* library.c */

/* Whether this daemon has yet to deliver that report. */
bool library_is_delivering(Library *library, const char *id);

/* A row whose file is written and still there. */
json_t *library_row_when_ready(Library *library, const char *id, const char *details,
                               Error **error);

/* retry.c */

/* False if it is to be tried again. */
typedef bool LibraryAttempt(Library *library, json_t *subject);

/* Makes an attempt, and says whether it succeeded. If not, it is repeated in the background, on a
 * copy of `subject`, until it does or we stop. */
bool library_persist(Library *library, LibraryAttempt *attempt, json_t *subject);

/* indexing.c */

/* Whether the report is being imported now. */
bool library_is_importing(Library *library, const char *id);

/* Opens and closes the report in the background. */
void library_index_later(Library *library, const char *id);

/* Likewise, behind the captures before it. They can come faster than they are read, and waiting
 * here takes no thread and no descriptor. Whoever opens one meanwhile does not wait for the rest.
 */
void library_index_in_turn(Library *library, const char *id);

/* Cancels the imports of one report, or of all for NULL, and waits for their end. */
void library_cancel_imports(Library *library, const char *id);
