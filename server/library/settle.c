#include "library/settle.h"

#include "base/files.h"
#include "base/proc.h"
#include "library/library_state.h"
#include "library/pending.h"
#include "library/retry.h"
#include "library/story.h"
#include "library/view.h"

/* False if the database could not be used. */
static bool settle_row(Library *library, const char *id)
{
    /* Read again: a resumed capture may have been delivered since it was found. */
    g_autoptr(Error) error = NULL;
    g_autoptr(CatalogRow) row = library_row(library, id, NULL, &error);
    if (row == NULL || row->owner == NULL) {
        return error == NULL || error->kind == ERROR_NOT_FOUND;
    }
    if (file_size(row->file) < 0) {
        error_set(&error, ERROR_INTERNAL, "capture_lost", "Run the capture again.",
                  "The server stopped before this report was written.");
    }
    g_autoptr(json_t) fields = catalog_outcome(error);
    if (!catalog_update(library->config.database, id, fields, NULL)) {
        return false;
    }
    library_announce(library, id);
    return true;
}

static bool settle_all(Library *library, json_t *finishing)
{
    g_autoptr(GPtrArray) rows = catalog_unfinished(library->config.database, NULL);
    bool settled = rows != NULL;
    for (unsigned i = 0; settled && i < rows->len; i++) {
        const CatalogRow *row = rows->pdata[i];
        if (row->owner != NULL && !library_is_delivering(library, row->id) &&
            json_object_get(finishing, row->owner) == NULL &&
            (g_str_equal(row->owner, library->config.owner) || !proc_owner_is_alive(row->owner))) {
            settled = settle_row(library, row->id);
        }
    }
    return settled;
}

void library_settle(Library *library, json_t *finishing)
{
    library_persist(library, settle_all, finishing);
    story_recall_all(library);
}
