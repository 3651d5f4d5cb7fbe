#include "report/import/nsys/export_db.h"

#include "base/files.h"
#include "report/import/nsys/scan.h"

#define PROGRESS_STEP 0.01

struct ExportDb {
    ExportFile file;
    ExportHandle handle; /* For all but the scans. Its failure is the import's. */
    Scanners *scanners;
    sqlite3_stmt *string_lookup;
    const ReportSource *source;
    int64_t file_bytes;
    int64_t pages_scanned;
    double progress_per_page;
    double progress_share;
    double progress;
};

static void report_progress(void *data, int pages)
{
    ExportDb *db = data;
    db->pages_scanned += pages;
    double progress = MIN((double)db->pages_scanned * db->progress_per_page, db->progress_share);
    if (db->source->on_progress && progress >= db->progress + PROGRESS_STEP) {
        db->progress = progress;
        db->source->on_progress(db->source->data, "reading", progress);
    }
}

/* The `wanted` columns as a list for SELECT, with NULL for those that are not `present`. */
static char *select_list(GHashTable *present, const char *const *wanted)
{
    GString *list = g_string_new(NULL);
    for (const char *const *name = wanted; *name; name++) {
        g_string_append(list, name == wanted ? "" : ", ");
        if (g_hash_table_contains(present, *name)) {
            g_string_append_printf(list, "[%s]", *name);
        } else {
            g_string_append(list, "NULL");
        }
    }
    return g_string_free(list, FALSE);
}

static void prepare_strings(ExportDb *db)
{
    if (!export_handle_has_table(&db->handle, EXPORT_STRINGS_TABLE)) {
        error_set(&db->handle.failure, ERROR_UNPROCESSABLE, "not_an_export",
                  "Open a .nsys-rep file, or the output of `nsys export --type sqlite`.",
                  "This SQLite file is not a Nsight Systems export: it has no StringIds table.");
        return;
    }
    g_autoptr(GHashTable) present = export_handle_columns(&db->handle, EXPORT_STRINGS_TABLE);
    g_autofree char *value = select_list(present, (const char *[]){"value", NULL});
    g_autofree char *id = select_list(present, (const char *[]){"id", NULL});
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM " EXPORT_STRINGS_TABLE " WHERE %s = ?", value, id);
    db->string_lookup = export_handle_prepare(&db->handle, sql);
}

ExportDb *export_db_open(const char *file, const ReportSource *source, double progress_share,
                         Error **error)
{
    g_autoptr(ExportDb) db = g_new(ExportDb, 1);
    *db = (ExportDb){
        .source = source, .file_bytes = file_size(file), .progress_share = progress_share};
    export_file_init(&db->file, file, db->file_bytes, source->cancel);
    export_handle_open(&db->handle, &db->file);
    db->scanners = scanners_create(&db->file);
    g_autoptr(sqlite3_stmt) page_size = export_handle_prepare(&db->handle, "PRAGMA page_size");
    if (export_handle_step(&db->handle, page_size)) {
        db->progress_per_page =
            progress_share * sqlite3_column_int(page_size, 0) / (double)MAX(db->file_bytes, 1);
    }
    prepare_strings(db);
    return export_db_check(db, error) ? g_steal_pointer(&db) : NULL;
}

void export_db_close(ExportDb *db)
{
    if (db) {
        scanners_destroy(db->scanners);
        sqlite3_finalize(db->string_lookup);
        export_handle_close(&db->handle);
        export_file_finish(&db->file);
        g_free(db);
    }
}

bool export_db_check(const ExportDb *db, Error **error)
{
    return !db->handle.failure || error_propagate(error, db->handle.failure);
}

Error **export_db_failure(ExportDb *db)
{
    return &db->handle.failure;
}

/* Sets the scan's row ids, if the table has ids that lie close enough together to cut it by. */
static void find_row_ids(ExportDb *db, GHashTable *present, Scan *scan)
{
    GHashTableIter columns;
    g_hash_table_iter_init(&columns, present);
    for (void *name = NULL; g_hash_table_iter_next(&columns, &name, NULL);) {
        if (g_ascii_strcasecmp(name, "_rowid_") == 0) {
            return;
        }
    }
    g_autofree char *sql =
        g_strdup_printf("SELECT (SELECT min(_rowid_) FROM %s), (SELECT max(_rowid_) FROM %s)",
                        scan->table, scan->table);
    g_autoptr(sqlite3_stmt) query = NULL;
    /* This fails for a table that has no row ids, which is no damage. */
    sqlite3_prepare_v2(db->handle.sqlite, sql, -1, &query, NULL);
    if (export_handle_step(&db->handle, query)) {
        int64_t first = sqlite3_column_int64(query, 0);
        int64_t last = sqlite3_column_int64(query, 1);
        uint64_t spread = (uint64_t)last - (uint64_t)first;
        scan->first_row_id = first;
        scan->row_id_count = first < last && spread < (uint64_t)db->file_bytes ? spread + 1 : 0;
    }
}

void export_db_scan(ExportDb *db, const char *table, const char *columns, RowVisitor visit,
                    void *data)
{
    if (!export_handle_has_table(&db->handle, table)) {
        return;
    }
    g_autoptr(GHashTable) present = export_handle_columns(&db->handle, table);
    g_auto(GStrv) wanted = g_strsplit(columns, " ", -1);
    g_autofree char *list = select_list(present, (const char *const *)wanted);
    Scan scan = {
        .table = table,
        .select_list = list,
        .column_count = g_strv_length(wanted),
        .visit = visit,
        .data = data,
        .on_pages = report_progress,
        .pages_data = db,
        .failure = &db->handle.failure,
    };
    find_row_ids(db, present, &scan);
    scanners_run(db->scanners, &scan);
}

const char *export_db_string(ExportDb *db, int64_t id)
{
    sqlite3_reset(db->string_lookup);
    sqlite3_bind_int64(db->string_lookup, 1, id);
    if (!export_handle_step(&db->handle, db->string_lookup)) {
        return NULL;
    }
    return (const char *)sqlite3_column_text(db->string_lookup, 0);
}

int64_t export_db_count(ExportDb *db, const char *table, int64_t most)
{
    /* Rows are skipped, as count(*) is one instruction that neither the budget nor a cancellation
     * could stop. */
    g_autofree char *sql = g_strdup_printf(
        "SELECT 1 FROM %s NOT INDEXED LIMIT 1 OFFSET %" G_GINT64_FORMAT, table, most);
    g_autoptr(sqlite3_stmt) query = export_handle_has_table(&db->handle, table)
                                        ? export_handle_prepare(&db->handle, sql)
                                        : NULL;
    export_handle_step(&db->handle, query);
    return query ? sqlite3_stmt_status(query, SQLITE_STMTSTATUS_FULLSCAN_STEP, false) : 0;
}

GStrv export_db_tables(ExportDb *db)
{
    g_autoptr(sqlite3_stmt) query = export_handle_prepare(
        &db->handle, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND "
                     "sql LIKE 'CREATE TABLE%' AND length(name) BETWEEN 1 AND 100 AND "
                     "name NOT GLOB '*[^A-Za-z0-9_]*' ORDER BY name LIMIT 1000");
    GPtrArray *names = g_ptr_array_new();
    while (export_handle_step(&db->handle, query)) {
        g_ptr_array_add(names, g_strdup((const char *)sqlite3_column_text(query, 0)));
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

bool export_db_has_rows(ExportDb *db, const char *table)
{
    g_autofree char *sql = g_strdup_printf("SELECT 1 FROM [%s] NOT INDEXED LIMIT 1", table);
    g_autoptr(sqlite3_stmt) query = export_handle_prepare(&db->handle, sql);
    return export_handle_step(&db->handle, query);
}

int64_t export_db_bytes(const ExportDb *db)
{
    return db->file_bytes;
}
