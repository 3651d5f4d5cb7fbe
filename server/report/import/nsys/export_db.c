#include "report/import/nsys/export_db.h"

#include "base/files.h"
#include "base/limits.h"

/* SQLite's instructions between two looks at cancellation, progress and the budget. */
#define STEPS_PER_CHECK 200000
/* A sound export takes under one instruction a byte. */
#define BUDGET_STEPS_PER_BYTE 16
#define BUDGET_STEPS_MIN (50 * (int64_t)STEPS_PER_CHECK)
/* Bounds a table's definition, and with it the default values of its columns. */
#define STATEMENT_BYTES_MAX (32 * KIB)
#define PROGRESS_STEP 0.01

static const char export_again[] = "Export the report again with `nsys export --type sqlite`.";

struct ExportDb {
    sqlite3 *sqlite;
    sqlite3_stmt *string_lookup;
    const ReportSource *source;
    Error *failure;
    int64_t file_bytes;
    int64_t steps_left;
    int64_t pages_scanned;
    double progress_per_page;
    double progress_share;
    double progress;
    RowVisitor visit;
    void *visit_data;
};

static void fail_sqlite(ExportDb *db)
{
    g_autofree char *cause = g_utf8_make_valid(sqlite3_errmsg(db->sqlite), -1);
    error_set(&db->failure, ERROR_UNPROCESSABLE, "damaged_export", export_again,
              "The SQLite export is damaged or truncated: %s.", cause);
}

static void report_progress(ExportDb *db)
{
    int pages = 0;
    int unused = 0;
    sqlite3_db_status(db->sqlite, SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused, true);
    /* Pages that are only counted will be read again. */
    db->pages_scanned += db->visit ? pages : 0;
    double progress = MIN((double)db->pages_scanned * db->progress_per_page, db->progress_share);
    if (db->source->on_progress && progress >= db->progress + PROGRESS_STEP) {
        db->progress = progress;
        db->source->on_progress(db->source->data, "reading", progress);
    }
}

static int should_stop(void *data)
{
    ExportDb *db = data;
    db->steps_left -= STEPS_PER_CHECK;
    if (db->steps_left < 0) {
        error_set(&db->failure, ERROR_UNPROCESSABLE, "damaged_export", export_again,
                  "The SQLite export takes far more work to read than its size allows.");
    }
    cancel_check(db->source->cancel, &db->failure);
    report_progress(db);
    return db->failure != NULL;
}

/* Rows arrive through an aggregate function, which saves a return from SQLite for each. */
static void visit_row(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **row)
{
    ExportDb *db = sqlite3_user_data(context);
    if (db->failure) {
        sqlite3_result_error(context, "stopped", -1);
    } else {
        db->visit(db->visit_data, row);
    }
}

static void visit_end(sqlite3_context *context G_GNUC_UNUSED)
{
}

static sqlite3_stmt *prepare(ExportDb *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!db->failure && sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_sqlite(db);
    }
    return statement;
}

/* True if there is a row. */
static bool step(ExportDb *db, sqlite3_stmt *statement)
{
    int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        fail_sqlite(db);
    }
    return status == SQLITE_ROW;
}

/* Whether `table` exists. A view or a virtual table in its place is a failure. */
static bool has_table(ExportDb *db, const char *table)
{
    g_autoptr(sqlite3_stmt) query = prepare(
        db, "SELECT type = 'table' AND rootpage > 0 AND sql LIKE 'CREATE TABLE%' "
            "FROM sqlite_master WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE");
    if (!query || sqlite3_bind_text(query, 1, table, -1, SQLITE_STATIC) != SQLITE_OK ||
        !step(db, query)) {
        return false;
    }
    return sqlite3_column_int(query, 0) ||
           error_set(&db->failure, ERROR_UNPROCESSABLE, "damaged_export", export_again,
                     "In this SQLite export, %s is not a plain table.", table);
}

/* The columns as a list for SELECT. table_info leaves out generated columns, which could compute
 * anything. */
static char *select_list(ExportDb *db, const char *table, const char *columns)
{
    g_autofree char *sql = g_strdup_printf("PRAGMA table_info(%s)", table);
    g_autoptr(sqlite3_stmt) query = prepare(db, sql);
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (step(db, query)) {
        g_hash_table_add(present, g_strdup((const char *)sqlite3_column_text(query, 1)));
    }
    GString *list = g_string_new(NULL);
    g_auto(GStrv) wanted = g_strsplit(columns, " ", -1);
    for (char **name = wanted; *name; name++) {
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
    if (!has_table(db, "StringIds")) {
        error_set(&db->failure, ERROR_UNPROCESSABLE, "not_an_export",
                  "Open a .nsys-rep file, or the output of `nsys export --type sqlite`.",
                  "This SQLite file is not a Nsight Systems export: it has no StringIds table.");
        return;
    }
    g_autofree char *value = select_list(db, "StringIds", "value");
    g_autofree char *id = select_list(db, "StringIds", "id");
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM StringIds WHERE %s = ?", value, id);
    db->string_lookup = prepare(db, sql);
}

static void configure(ExportDb *db)
{
    db->steps_left = BUDGET_STEPS_MIN + (BUDGET_STEPS_PER_BYTE * db->file_bytes);
    sqlite3_limit(db->sqlite, SQLITE_LIMIT_SQL_LENGTH, STATEMENT_BYTES_MAX);
    sqlite3_progress_handler(db->sqlite, STEPS_PER_CHECK, should_stop, db);
    sqlite3_create_function(db->sqlite, "visit", -1, SQLITE_UTF8, db, NULL, visit_row, visit_end);
    g_autoptr(sqlite3_stmt) check_pages = prepare(db, "PRAGMA cell_size_check = ON");
    step(db, check_pages);
    g_autoptr(sqlite3_stmt) page_size = prepare(db, "PRAGMA page_size");
    if (step(db, page_size)) {
        db->progress_per_page =
            db->progress_share * sqlite3_column_int(page_size, 0) / (double)MAX(db->file_bytes, 1);
    }
}

ExportDb *export_db_open(const char *file, const ReportSource *source, double progress_share,
                         Error **error)
{
    g_autoptr(ExportDb) db = g_new(ExportDb, 1);
    *db = (ExportDb){
        .source = source, .file_bytes = file_size(file), .progress_share = progress_share};

    /* `immutable` keeps SQLite from locking the file and from making others beside it. */
    g_autofree char *absolute = g_canonicalize_filename(file, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    g_autofree char *uri = g_strdup_printf("file://%s?immutable=1", escaped);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, &db->sqlite, flags, NULL) != SQLITE_OK) {
        error_set_errno(error, sqlite3_system_errno(db->sqlite), "Cannot open %s", file);
        return NULL;
    }
    configure(db);
    prepare_strings(db);
    return export_db_check(db, error) ? g_steal_pointer(&db) : NULL;
}

void export_db_close(ExportDb *db)
{
    if (db) {
        sqlite3_finalize(db->string_lookup);
        sqlite3_close_v2(db->sqlite);
        g_clear_pointer(&db->failure, error_destroy);
        g_free(db);
    }
}

bool export_db_check(const ExportDb *db, Error **error)
{
    return !db->failure || error_propagate(error, db->failure);
}

Error **export_db_failure(ExportDb *db)
{
    return &db->failure;
}

void export_db_scan(ExportDb *db, const char *table, const char *columns, RowVisitor visit,
                    void *data)
{
    if (!has_table(db, table)) {
        return;
    }
    g_autofree char *list = select_list(db, table, columns);
    g_autofree char *sql = g_strdup_printf("SELECT visit(%s) FROM %s NOT INDEXED", list, table);
    g_autoptr(sqlite3_stmt) query = prepare(db, sql);
    db->visit = visit;
    db->visit_data = data;
    step(db, query);
}

const char *export_db_string(ExportDb *db, int64_t id)
{
    if (db->failure) {
        return NULL;
    }
    sqlite3_reset(db->string_lookup);
    sqlite3_bind_int64(db->string_lookup, 1, id);
    if (!step(db, db->string_lookup)) {
        return NULL;
    }
    return (const char *)sqlite3_column_text(db->string_lookup, 0);
}

int64_t value_int(sqlite3_value *value, int64_t fallback)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : fallback;
}

const char *value_text(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value)
                                                    : NULL;
}

int64_t export_db_count(ExportDb *db, const char *table, int64_t most)
{
    /* Rows are skipped, as count(*) is one instruction that neither the budget nor a cancellation
     * could stop. */
    g_autofree char *sql = g_strdup_printf(
        "SELECT 1 FROM %s NOT INDEXED LIMIT 1 OFFSET %" G_GINT64_FORMAT, table, most);
    g_autoptr(sqlite3_stmt) query = has_table(db, table) ? prepare(db, sql) : NULL;
    step(db, query);
    return query ? sqlite3_stmt_status(query, SQLITE_STMTSTATUS_FULLSCAN_STEP, false) : 0;
}

int64_t export_db_bytes(const ExportDb *db)
{
    return db->file_bytes;
}
