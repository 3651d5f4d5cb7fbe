#include "library/pending.h"

#include "library/library_state.h"
#include "library/view.h"

void library_set_collecting(Library *library, const char *id, bool collecting)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    g_hash_table_insert(library->captures, g_strdup(id), collecting ? library : NULL);
}

void library_forget_capture(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    g_hash_table_remove(library->captures, id);
    g_cond_broadcast(&library->changed);
}

bool library_is_delivering(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    return g_hash_table_contains(library->captures, id);
}

bool library_refuse_unfinished(Error **error)
{
    return error_set(error, ERROR_CONFLICT, "report_not_ready",
                     "Stop the capture, and let it finish.", "The report is not written yet.");
}

static void await_delivery(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    void *collecting = NULL;
    while (!library->stopping &&
           g_hash_table_lookup_extended(library->captures, id, NULL, &collecting) && !collecting) {
        g_cond_wait(&library->changed, &library->lock);
    }
}

/* A capture has no row if a spare has taken the database's place since it began. */
CatalogRow *library_await_row(Library *library, const char *id, const char *details, Error **error)
{
    bool delivering = library_is_delivering(library, id);
    g_autoptr(Error) failure = NULL;
    CatalogRow *row = library_row(library, id, details, &failure);
    if (row == NULL && delivering && failure->kind == ERROR_NOT_FOUND) {
        await_delivery(library, id);
        return library_row(library, id, details, error);
    }
    if (row == NULL) {
        error_propagate(error, failure);
    } else {
        library_notice_file(library, row);
    }
    return row;
}

static bool check_ready(const CatalogRow *row, Error **error)
{
    if (row->state == REPORT_WORKING) {
        return library_refuse_unfinished(error);
    }
    if (row->state == REPORT_FAILED) {
        return catalog_row_error(row, error);
    }
    return library_check_file(row->file, error);
}

CatalogRow *library_row_when_ready(Library *library, const char *id, const char *details,
                                   Error **error)
{
    g_autoptr(CatalogRow) row = library_await_row(library, id, details, error);
    if (row != NULL && row->state == REPORT_WORKING) {
        await_delivery(library, id);
        catalog_row_destroy(row);
        row = library_row(library, id, details, error);
    }
    return row != NULL && check_ready(row, error) ? g_steal_pointer(&row) : NULL;
}
