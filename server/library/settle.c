/* Reports that were left `working` by a daemon that is gone. */
#include "base/files.h"
#include "base/json.h"
#include "base/proc.h"
#include "library/delivery.h"
#include "library/internal.h"
#include "store/catalog.h"

/* False if the database could not be used. */
static bool settle_row(Library *library, const char *id)
{
    /* Read again: a resumed capture may have been delivered since it was found. */
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) row = library_row(library, id, NULL, &error);
    if (json_get_text(row, "owner") == NULL) {
        return error == NULL || error->kind == ERROR_NOT_FOUND;
    }
    if (file_size(json_get_text(row, "file")) < 0) {
        error_set(&error, ERROR_INTERNAL, "capture_lost", "Run the capture again.",
                  "The server stopped before this report was written.");
    }
    g_autoptr(json_t) fields = json_pack("{s:s, s:n, s:o}", "state", error ? "failed" : "ready",
                                         "owner", "error", library_store_error(error));
    return library_update(library, id, fields, NULL);
}

static bool settle_all(Library *library, json_t *finishing)
{
    g_autoptr(json_t) rows = catalog_unfinished(library->config.database, NULL);
    bool settled = rows != NULL;
    for (size_t i = 0; settled && i < json_array_size(rows); i++) {
        const char *id = json_get_text(json_array_get(rows, i), "id");
        const char *owner = json_get_text(json_array_get(rows, i), "owner");
        if (id != NULL && owner != NULL && !library_is_delivering(library, id) &&
            json_object_get(finishing, owner) == NULL &&
            (g_str_equal(owner, library->config.owner) || !proc_owner_is_alive(owner))) {
            settled = settle_row(library, id);
        }
    }
    return settled;
}

void library_settle(Library *library, json_t *finishing)
{
    library_persist(library, settle_all, finishing);
}
