#include "report/import/nsys/export_handle.h"

#include "base/limits.h"

/* SQLite's instructions between two looks at cancellation and the budget. */
#define STEPS_PER_CHECK 200000
/* A sound export takes under one instruction a byte. */
#define BUDGET_STEPS_PER_BYTE 16
#define BUDGET_STEPS_MIN (50 * (int64_t)STEPS_PER_CHECK)
/* Bounds a table's definition, and with it the default values of its columns. */
#define STATEMENT_BYTES_MAX (32 * KIB)

static const char export_again[] = "Export the report again with `nsys export --type sqlite`.";

void export_file_init(ExportFile *file, const char *path, int64_t bytes, const Cancel *cancel)
{
    file->file = g_canonicalize_filename(path, NULL);
    file->cancel = cancel;
    atomic_init(&file->steps_left, BUDGET_STEPS_MIN + (BUDGET_STEPS_PER_BYTE * bytes));
}

void export_file_finish(ExportFile *file)
{
    g_clear_pointer(&file->file, g_free);
}

static void fail_sqlite(ExportHandle *handle)
{
    g_autofree char *cause = g_utf8_make_valid(sqlite3_errmsg(handle->sqlite), -1);
    error_set(&handle->failure, ERROR_UNPROCESSABLE, "damaged_export", export_again,
              "The SQLite export is damaged or truncated: %s.", cause);
}

static int should_stop(void *data)
{
    ExportHandle *handle = data;
    if (atomic_fetch_sub(&handle->file->steps_left, STEPS_PER_CHECK) < STEPS_PER_CHECK) {
        error_set(&handle->failure, ERROR_UNPROCESSABLE, "damaged_export", export_again,
                  "The SQLite export takes far more work to read than its size allows.");
    }
    cancel_check(handle->file->cancel, &handle->failure);
    return handle->failure != NULL;
}

void export_handle_open(ExportHandle *handle, ExportFile *file)
{
    *handle = (ExportHandle){.file = file};
    /* `immutable` keeps SQLite from locking the file and from making others beside it. */
    g_autofree char *escaped = g_uri_escape_string(file->file, "/", FALSE);
    g_autofree char *uri = g_strdup_printf("file://%s?immutable=1", escaped);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, &handle->sqlite, flags, NULL) != SQLITE_OK) {
        error_set_errno(&handle->failure, sqlite3_system_errno(handle->sqlite), "Cannot open %s",
                        file->file);
        return;
    }
    sqlite3_limit(handle->sqlite, SQLITE_LIMIT_SQL_LENGTH, STATEMENT_BYTES_MAX);
    sqlite3_progress_handler(handle->sqlite, STEPS_PER_CHECK, should_stop, handle);
    g_autoptr(sqlite3_stmt) check_pages =
        export_handle_prepare(handle, "PRAGMA cell_size_check = ON");
    export_handle_step(handle, check_pages);
}

void export_handle_close(ExportHandle *handle)
{
    g_clear_pointer(&handle->sqlite, sqlite3_close_v2);
    g_clear_pointer(&handle->failure, error_destroy);
}

sqlite3_stmt *export_handle_prepare(ExportHandle *handle, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!handle->failure &&
        sqlite3_prepare_v2(handle->sqlite, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_sqlite(handle);
    }
    return statement;
}

bool export_handle_step(ExportHandle *handle, sqlite3_stmt *statement)
{
    int status = statement && !handle->failure ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        fail_sqlite(handle);
    }
    return status == SQLITE_ROW;
}

bool export_handle_has_table(ExportHandle *handle, const char *table)
{
    g_autoptr(sqlite3_stmt) query = export_handle_prepare(
        handle, "SELECT type = 'table' AND rootpage > 0 AND sql LIKE 'CREATE TABLE%' "
                "FROM sqlite_master WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE");
    if (!query || sqlite3_bind_text(query, 1, table, -1, SQLITE_STATIC) != SQLITE_OK ||
        !export_handle_step(handle, query)) {
        return false;
    }
    return sqlite3_column_int(query, 0) ||
           error_set(&handle->failure, ERROR_UNPROCESSABLE, "damaged_export", export_again,
                     "In this SQLite export, %s is not a plain table.", table);
}

GHashTable *export_handle_columns(ExportHandle *handle, const char *table)
{
    g_autofree char *sql = g_strdup_printf("PRAGMA table_info(%s)", table);
    g_autoptr(sqlite3_stmt) query = export_handle_prepare(handle, sql);
    GHashTable *present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (export_handle_step(handle, query)) {
        g_hash_table_add(present, g_strdup((const char *)sqlite3_column_text(query, 1)));
    }
    return present;
}
