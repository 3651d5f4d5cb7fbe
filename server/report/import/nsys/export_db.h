/* Reads a SQLite export, which is untrusted: only plain columns of plain tables are read, and the
 * work is bounded by the file's size. The first failure is kept and makes all later calls no-ops,
 * so that readers need not check each one. */
#pragma once

#include "report/import/nsys/value.h"
#include "report/report_source.h"

#define EXPORT_STRINGS_TABLE "StringIds"

typedef struct ExportDb ExportDb;

/* Progress runs from 0 to `progress_share` as the file is read. `source` must outlive the result.
 */
ExportDb *export_db_open(const char *file, const ReportSource *source, double progress_share,
                         Error **error);
void export_db_close(ExportDb *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportDb, export_db_close)

/* False, with the first failure, if there was one. */
bool export_db_check(const ExportDb *db, Error **error);

/* Where a reader stores a failure of its own, which stops the reading. */
Error **export_db_failure(ExportDb *db);

/* Calls `visit` for each row of `table`, with the values of `columns`, which are separated by
 * spaces. A missing column is NULL, and a missing table has no rows. The calls come in order and
 * one at a time, but from any thread. */
void export_db_scan(ExportDb *db, const char *table, const char *columns, RowVisitor visit,
                    void *data);

/* A text from StringIds, valid until the next call; or NULL. Texts are fetched only as events name
 * them, as the table also holds the environment. */
const char *export_db_string(ExportDb *db, int64_t id);

/* How many rows follow a table's first, up to `most`; 0 if it is absent. Far quicker than reading
 * them, and needs no memory. */
int64_t export_db_count(ExportDb *db, const char *table, int64_t most);

/* The plain tables whose names are plain words, in order of name; a thousand at most. */
GStrv export_db_tables(ExportDb *db);

/* `table` must be one of those. */
bool export_db_has_rows(ExportDb *db, const char *table);

/* The size of the export's file. */
int64_t export_db_bytes(const ExportDb *db);
