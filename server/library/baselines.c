#include "library/baselines.h"

#include "base/limits.h"
#include "library/library_state.h"
#include "library/pending.h"
#include "library/view.h"
#include "report/workload.h"

char *baselines_last(Library *library, const char *cell_key, int64_t before)
{
    g_autoptr(GPtrArray) rows =
        cell_key != NULL ? catalog_finished(library->config.database, cell_key, before, 1, NULL)
                         : NULL;
    return rows != NULL && rows->len > 0 ? g_strdup(((const CatalogRow *)rows->pdata[0])->id)
                                         : NULL;
}

char *baselines_find(Library *library, const CatalogRow *row, bool *is_pinned)
{
    g_autoptr(CatalogRow) pinned = NULL;
    if (row->cell_key != NULL && !row->is_pinned) {
        catalog_pinned(library->config.database, row->cell_key, &pinned, NULL);
    }
    *is_pinned = pinned != NULL && library_check_file(pinned->file, NULL);
    return *is_pinned ? g_strdup(pinned->id)
                      : baselines_last(library, row->cell_key, row->position);
}

json_t *baselines_history(Library *library, const char *cell_key)
{
    json_t *history = json_array();
    g_autoptr(GPtrArray) rows = cell_key != NULL
                                    ? catalog_finished(library->config.database, cell_key,
                                                       INT64_MAX, LIMIT_HISTORY_CAPTURES, NULL)
                                    : NULL;
    for (guint i = 0; rows != NULL && i < rows->len; i++) {
        const CatalogRow *row = rows->pdata[i];
        g_autoptr(Pool) pool = pool_create();
        Workload workload = workload_read(pool, row->cells);
        if (workload.typical_ns > 0) {
            json_array_insert_new(history, 0,
                                  json_pack("{s:s?, s:s, s:I}", "created", row->created, "code",
                                            workload.code, "time_ns",
                                            (json_int_t)workload.typical_ns));
        }
    }
    return history;
}

static bool admit(const CatalogRow *row, Error **error)
{
    if (row->cell_key == NULL) {
        return error_set(error, ERROR_UNPROCESSABLE, "no_cell",
                         "Choose it and another report in the side panel to compare them.",
                         "Only a capture of a cell can be pinned as that cell's baseline.");
    }
    return catalog_row_may_be_baseline(row) ||
           error_set(error, ERROR_UNPROCESSABLE, "incomplete", "Pin a capture that ran to its end.",
                     "A run that did not finish cannot be a baseline.");
}

bool baselines_pin(Library *library, const char *id, bool pinned, Error **error)
{
    Database *database = library->config.database;
    g_autoptr(CatalogRow) row = pinned ? library_row_when_ready(library, id, NULL, error)
                                       : library_row(library, id, NULL, error);
    g_autoptr(CatalogRow) before = NULL;
    if (row == NULL || (pinned && !admit(row, error)) ||
        !catalog_pinned(database, row->cell_key, &before, error) ||
        !catalog_set_pinned(database, row, pinned, error)) {
        return false;
    }
    if (pinned && before != NULL && !row->is_pinned) {
        library_announce(library, before->id);
    }
    library_announce(library, id);
    return true;
}
