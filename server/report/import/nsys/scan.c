#include "report/import/nsys/scan.h"

#include <pthread.h>

#include "base/limits.h"
#include "report/import/nsys/parallel.h"

/* A piece's values stay in the core's cache until they are visited. */
#define PIECE_ROWS 4096
#define PIECE_TEXT_BYTES (8 * MIB)
#define TEXT_CHUNK_BYTES (256 * KIB)

/* One thread's part in a scan. */
typedef struct {
    Scanners *all;
    ExportHandle handle;
    sqlite3_stmt *query;
    size_t piece;
    Value *values;
    size_t rows;
    GStringChunk *texts;
    size_t text_bytes;
} Scanner;

struct Scanners {
    ExportFile *file;
    Scanner *scanners[PARALLEL_THREADS_MAX]; /* Each made by its thread, at its first piece. */
    const Scan *scan;
    pthread_mutex_t mutex;
    pthread_cond_t turned;
    size_t turn; /* The piece whose rows may be visited. */
    atomic_bool failed;
};

/* Waits for the piece's turn, which it keeps, and visits the rows that are held. */
static void hand_over(Scanner *scanner)
{
    Scanners *all = scanner->all;
    const Scan *scan = all->scan;
    pthread_mutex_lock(&all->mutex);
    while (all->turn != scanner->piece) {
        pthread_cond_wait(&all->turned, &all->mutex);
    }
    pthread_mutex_unlock(&all->mutex);

    if (scanner->handle.failure) {
        error_propagate(scan->failure, scanner->handle.failure);
    }
    for (size_t row = 0; row < scanner->rows && !*scan->failure; row++) {
        scan->visit(scan->data, scanner->values + (row * scan->column_count));
    }
    if (*scan->failure) {
        all->failed = true;
    } else {
        int pages = 0;
        int unused = 0;
        sqlite3_db_status(scanner->handle.sqlite, SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused,
                          true);
        scan->on_pages(scan->pages_data, pages);
    }
    scanner->rows = scanner->text_bytes = 0;
    g_string_chunk_clear(scanner->texts);
}

static Value copy_bytes(Scanner *scanner, sqlite3_value *value, ValueType type)
{
    const char *bytes =
        type == VALUE_TEXT ? (const char *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    int size = bytes ? sqlite3_value_bytes(value) : 0;
    scanner->text_bytes += (size_t)size;
    return (Value){.bytes = g_string_chunk_insert_len(scanner->texts, bytes ? bytes : "", size),
                   .size = (uint32_t)size,
                   .type = type};
}

/* Rows arrive through an aggregate function, which saves a return from SQLite for each. */
static void take_row(sqlite3_context *context, int count, sqlite3_value **row)
{
    Scanner *scanner = sqlite3_user_data(context);
    Value *values = scanner->values + (scanner->rows++ * (size_t)count);
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(row[i]);
        if (type == SQLITE_INTEGER) {
            values[i] = (Value){.number = sqlite3_value_int64(row[i]), .type = VALUE_INTEGER};
        } else if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
            values[i] = copy_bytes(scanner, row[i], type == SQLITE_TEXT ? VALUE_TEXT : VALUE_BLOB);
        } else {
            values[i] = (Value){.type = type == SQLITE_NULL ? VALUE_NULL : VALUE_OTHER};
        }
    }
    if (scanner->rows == PIECE_ROWS || scanner->text_bytes > PIECE_TEXT_BYTES) {
        hand_over(scanner);
        if (scanner->all->failed) {
            sqlite3_result_error(context, "stopped", -1);
        }
    }
}

static void take_end(sqlite3_context *context G_GNUC_UNUSED)
{
}

static Scanner *scanner_create(Scanners *all)
{
    Scanner *scanner = g_new(Scanner, 1);
    *scanner = (Scanner){.all = all, .texts = g_string_chunk_new(TEXT_CHUNK_BYTES)};
    export_handle_open(&scanner->handle, all->file);
    if (!scanner->handle.failure) {
        sqlite3_create_function(scanner->handle.sqlite, "take", -1, SQLITE_UTF8, scanner, NULL,
                                take_row, take_end);
    }
    return scanner;
}

static void read_rows(Scanner *scanner)
{
    const Scan *scan = scanner->all->scan;
    if (!scanner->values) {
        g_autofree char *sql =
            g_strdup_printf("SELECT take(%s) FROM %s NOT INDEXED%s", scan->select_list, scan->table,
                            scan->row_id_count > 0 ? " WHERE _rowid_ BETWEEN ? AND ?" : "");
        scanner->query = export_handle_prepare(&scanner->handle, sql);
        scanner->values = g_new(Value, PIECE_ROWS * scan->column_count);
    }
    if (scanner->query && scan->row_id_count > 0) {
        uint64_t first = scanner->piece * PIECE_ROWS;
        uint64_t last = MIN(first + PIECE_ROWS, scan->row_id_count) - 1;
        sqlite3_bind_int64(scanner->query, 1, scan->first_row_id + (int64_t)first);
        sqlite3_bind_int64(scanner->query, 2, scan->first_row_id + (int64_t)last);
    }
    export_handle_step(&scanner->handle, scanner->query);
    sqlite3_reset(scanner->query);
}

static void scan_piece(void *data, size_t piece, size_t thread)
{
    Scanners *all = data;
    if (!all->scanners[thread]) {
        all->scanners[thread] = scanner_create(all);
    }
    Scanner *scanner = all->scanners[thread];
    scanner->piece = piece;
    if (!all->failed) {
        read_rows(scanner);
    }
    hand_over(scanner);
    pthread_mutex_lock(&all->mutex);
    all->turn++;
    pthread_cond_broadcast(&all->turned);
    pthread_mutex_unlock(&all->mutex);
}

Scanners *scanners_create(ExportFile *file)
{
    Scanners *all = g_new0(Scanners, 1);
    all->file = file;
    pthread_mutex_init(&all->mutex, NULL);
    pthread_cond_init(&all->turned, NULL);
    return all;
}

void scanners_destroy(Scanners *scanners)
{
    for (size_t i = 0; i < PARALLEL_THREADS_MAX; i++) {
        Scanner *scanner = scanners->scanners[i];
        if (scanner) {
            export_handle_close(&scanner->handle);
            g_string_chunk_free(scanner->texts);
            g_free(scanner);
        }
    }
    pthread_cond_destroy(&scanners->turned);
    pthread_mutex_destroy(&scanners->mutex);
    g_free(scanners);
}

void scanners_run(Scanners *scanners, const Scan *scan)
{
    scanners->scan = scan;
    scanners->turn = 0;
    parallel_run(MAX((scan->row_id_count + PIECE_ROWS - 1) / PIECE_ROWS, 1), scan_piece, scanners);
    for (size_t i = 0; i < PARALLEL_THREADS_MAX; i++) {
        Scanner *scanner = scanners->scanners[i];
        if (scanner) {
            g_clear_pointer(&scanner->query, sqlite3_finalize);
            g_clear_pointer(&scanner->values, g_free);
        }
    }
}
