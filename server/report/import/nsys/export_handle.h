/* One thread's SQLite connection to an export. Its first failure is kept, and makes all later
 * calls no-ops. */
#pragma once

#include <stdatomic.h>

#include "base/cancel.h"
#include "base/sql.h"

/* What the handles of one export share. */
typedef struct {
    char *file;
    const Cancel *cancel;
    atomic_int_fast64_t steps_left; /* SQLite's instructions that its size still allows. */
} ExportFile;

typedef struct {
    ExportFile *file;
    sqlite3 *sqlite;
    Error *failure;
} ExportHandle;

void export_file_init(ExportFile *file, const char *path, int64_t bytes, const Cancel *cancel);
void export_file_finish(ExportFile *file);

/* `handle` must not move, and needs closing even after a failure. */
void export_handle_open(ExportHandle *handle, ExportFile *file);
void export_handle_close(ExportHandle *handle);

/* NULL after a failure. */
sqlite3_stmt *export_handle_prepare(ExportHandle *handle, const char *sql);

/* True if there is a row. `statement` may be NULL. */
bool export_handle_step(ExportHandle *handle, sqlite3_stmt *statement);

/* Whether `table` exists. A view or a virtual table in its place is a failure. */
bool export_handle_has_table(ExportHandle *handle, const char *table);

/* The names of a table's stored columns, as a set. Generated ones could compute anything. */
GHashTable *export_handle_columns(ExportHandle *handle, const char *table);
