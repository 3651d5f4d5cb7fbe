#include "store/database.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/sql.h"
#include "store/embedded.h"

#define FILE_NAME "cellsight.db"
#define PLACE_COUNT 3
/* The user's other server holds the lock for milliseconds; much longer, and something is stuck. */
#define LOCK_WAIT_MS 3000
/* Beside SQLite's own result codes. */
#define RESULT_TOO_NEW (-1)

struct Database {
    GMutex lock;
    char *places[PLACE_COUNT]; /* The database, then its spares. */
    unsigned place;
    sqlite3 *handle;
    char *warning;
};

Database *database_create(const char *folder, const char *spare_folder)
{
    Database *database = g_new0(Database, 1);
    g_mutex_init(&database->lock);
    database->places[0] = g_build_filename(folder, FILE_NAME, NULL);
    database->places[1] = g_strdup_printf("%s/spare-%d.db", folder, embedded_migration_count);
    database->places[2] = g_build_filename(spare_folder, FILE_NAME, NULL);
    return database;
}

void database_destroy(Database *database)
{
    sqlite3_close_v2(database->handle);
    for (unsigned i = 0; i < PLACE_COUNT; i++) {
        g_free(database->places[i]);
    }
    g_free(database->warning);
    g_mutex_clear(&database->lock);
    g_free(database);
}

static int bind_value(sqlite3_stmt *statement, int index, const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_NULL:
        return sqlite3_bind_null(statement, index);
    case JSON_INTEGER:
        return sqlite3_bind_int64(statement, index, json_integer_value(value));
    case JSON_STRING:
        return sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_text(statement, index, json_to_text(value), -1, g_free);
    }
}

static json_t *read_value(sqlite3_stmt *statement, int column)
{
    if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
        return json_integer(sqlite3_column_int64(statement, column));
    }
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (text != NULL && g_strcmp0(sqlite3_column_decltype(statement, column), "JSON_TEXT") == 0) {
        json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        return value != NULL ? value : json_null();
    }
    return json_text(text);
}

static int run_statement(sqlite3 *handle, const char *sql, const json_t *params, json_t *rows)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    int code = sqlite3_prepare_v2(handle, sql, -1, &statement, NULL);
    for (size_t i = 0; code == SQLITE_OK && i < json_array_size(params); i++) {
        code = bind_value(statement, (int)i + 1, json_array_get(params, i));
    }
    if (code != SQLITE_OK) {
        return code;
    }
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            json_object_set_new(row, sqlite3_column_name(statement, i), read_value(statement, i));
        }
        json_array_append_new(rows, row);
    }
    return code == SQLITE_DONE ? SQLITE_OK : code;
}

static int end_transaction(sqlite3 *handle, int code)
{
    if (code == SQLITE_OK) {
        code = sqlite3_exec(handle, "COMMIT", NULL, NULL, NULL);
    }
    if (code != SQLITE_OK) {
        sqlite3_exec(handle, "ROLLBACK", NULL, NULL, NULL);
    }
    return code;
}

static int read_version(sqlite3 *handle, int64_t *version)
{
    g_autoptr(json_t) rows = json_array();
    int code = run_statement(handle, "PRAGMA user_version", NULL, rows);
    *version = json_get_int(json_array_get(rows, 0), "user_version");
    if (code == SQLITE_OK && *version < 0) {
        return SQLITE_CORRUPT;
    }
    return *version > embedded_migration_count ? RESULT_TOO_NEW : code;
}

static int migrate(sqlite3 *handle)
{
    int64_t version = 0;
    int code = read_version(handle, &version);
    if (code != SQLITE_OK || version == embedded_migration_count) {
        return code;
    }
    code = sqlite3_exec(handle, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    if (code == SQLITE_OK) {
        /* The user's other server may have got there first. */
        code = read_version(handle, &version);
    }
    for (; code == SQLITE_OK && version < embedded_migration_count; version++) {
        g_autofree char *script = g_strdup_printf("%s; PRAGMA user_version = %d",
                                                  embedded_migrations[version], (int)version + 1);
        code = sqlite3_exec(handle, script, NULL, NULL, NULL);
    }
    code = end_transaction(handle, code);
    return code == SQLITE_ERROR ? SQLITE_CORRUPT : code;
}

static int connect_place(Database *database, int wait_ms)
{
    const char *path = database->places[database->place];
    g_autofree char *folder = g_path_get_dirname(path);
    folder_make(folder, NULL);
    /* SQLite would make it readable by all, and it holds passwords and the user's code. */
    Fd fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE_PRIVATE);
    fd_close(&fd);

    g_autoptr(sqlite3) handle = NULL;
    int code = sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE, NULL);
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(handle, wait_ms);
        sqlite3_exec(handle, "PRAGMA foreign_keys = ON", NULL, NULL, NULL);
        code = sqlite3_db_readonly(handle, "main") == 1 ? SQLITE_READONLY : migrate(handle);
    }
    if (code == SQLITE_OK) {
        database->handle = g_steal_pointer(&handle);
    }
    return code;
}

/* Moves on to the next spare if `code` means that this file is of no use. */
static bool fall_back(Database *database, int code)
{
    const char *trouble = NULL;
    if (code == RESULT_TOO_NEW) {
        trouble = "was written by a newer Cellsight; upgrade to use it";
    } else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        trouble = "is damaged; restore it from a backup or move it away, then restart Jupyter";
    } else if (code == SQLITE_CANTOPEN || code == SQLITE_READONLY) {
        trouble = "cannot be written; check its permissions, then restart Jupyter";
    }
    if (trouble == NULL || database->place + 1 == PLACE_COUNT) {
        return false;
    }
    if (database->warning == NULL) {
        char *warning = g_strdup_printf(
            "The database %s %s. It is left untouched, and a spare holds settings and reports.",
            database->places[0], trouble);
        g_warning("%s", warning);
        g_atomic_pointer_set(&database->warning, warning);
    }
    g_clear_pointer(&database->handle, sqlite3_close_v2);
    database->place++;
    return true;
}

/* The user's other server may be a newer one, and may have migrated the file since we opened it. */
static int begin_change(sqlite3 *handle)
{
    int64_t version = 0;
    int code = sqlite3_exec(handle, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    return code == SQLITE_OK ? read_version(handle, &version) : code;
}

/* `rows` is NULL for a change. */
static int run_statements(sqlite3 *handle, const json_t *statements, json_t *rows)
{
    int code = rows == NULL ? begin_change(handle) : SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < json_array_size(statements); i++) {
        const json_t *pair = json_array_get(statements, i);
        code = run_statement(handle, json_string_value(json_array_get(pair, 0)),
                             json_array_get(pair, 1), rows);
    }
    return rows == NULL ? end_transaction(handle, code) : code;
}

static void explain(const char *path, int code, Error **error)
{
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED) {
        error_set(error, ERROR_UNAVAILABLE, "database_locked",
                  "Close the program that has it open, and try again.",
                  "The database %s is locked by another program.", path);
    } else if (code == SQLITE_FULL) {
        error_set(error, ERROR_NO_SPACE, "disk_full", "Free some space there, and try again.",
                  "The disk that holds %s is full.", path);
    } else {
        error_set(error, ERROR_INTERNAL, "database_failed",
                  "Check the disk that holds it, and restart Jupyter.",
                  "Cannot use the database %s: %s.", path, sqlite3_errstr(code));
    }
}

/* With the lock held. Takes `statements`. */
static bool run(Database *database, json_t *statements, json_t *rows, int wait_ms, Error **error)
{
    g_autoptr(json_t) owned = statements;
    int code = SQLITE_OK;
    do {
        json_array_clear(rows);
        code = database->handle != NULL ? SQLITE_OK : connect_place(database, wait_ms);
        if (code == SQLITE_OK) {
            sqlite3_busy_timeout(database->handle, wait_ms);
            code = run_statements(database->handle, owned, rows);
        }
    } while (fall_back(database, code));

    if (code != SQLITE_OK) {
        explain(database->places[database->place], code, error);
    }
    return code == SQLITE_OK;
}

/* Time spent behind other threads counts, so that a queue at a locked database fails together. */
static bool run_in_turn(Database *database, json_t *statements, json_t *rows, Error **error)
{
    int64_t deadline = deadline_after_ms(LOCK_WAIT_MS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&database->lock);
    return run(database, statements, rows, deadline_left_ms(deadline), error);
}

json_t *database_query(Database *database, const char *sql, json_t *params, Error **error)
{
    g_autoptr(json_t) rows = json_array();
    bool ran = run_in_turn(database, json_pack("[[s, o?]]", sql, params), rows, error);
    return ran ? g_steal_pointer(&rows) : NULL;
}

json_t *database_peek(Database *database, const char *sql)
{
    if (!g_mutex_trylock(&database->lock)) {
        return NULL;
    }
    g_autoptr(json_t) rows = json_array();
    bool ran = run(database, json_pack("[[s]]", sql), rows, 0, NULL);
    g_mutex_unlock(&database->lock);
    return ran ? g_steal_pointer(&rows) : NULL;
}

bool database_change(Database *database, json_t *statements, Error **error)
{
    return run_in_turn(database, statements, NULL, error);
}

char *database_warning(Database *database)
{
    /* Set once and never changed, so that this need not wait behind a query. */
    return g_strdup(g_atomic_pointer_get(&database->warning));
}
