#include "sample_index.h"

#include "../unit.h"
#include "base/files.h"
#include "base/sql.h"

static const char schema[] =
    "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);"
    "INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'cudaLaunchKernel');"
    "CREATE TABLE ANALYSIS_DETAILS AS SELECT 1000000000 AS duration;"
    "CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT 1700000000000000000 AS utcEpochNs;"
    "CREATE TABLE NVTX_EVENTS (start, end, eventType, text, jsonText);"
    "CREATE TABLE SCHED_EVENTS (start, isSchedIn);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, copyKind, bytes);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, correlationId, nameId DEFAULT 2);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, streamId, correlationId,"
    "    demangledName DEFAULT 1);";

static void write_export(const char *path, const char *sql)
{
    g_autoptr(sqlite3) db = NULL;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    g_autofree char *all = g_strconcat("PRAGMA synchronous = OFF;", schema, sql, NULL);
    if (sqlite3_exec(db, all, NULL, NULL, NULL) != SQLITE_OK) {
        fail_msg("%s", sqlite3_errmsg(db));
    }
}

GBytes *sample_import(const char *sql, const ReportSource *source, Error **error)
{
    g_autofree char *folder = g_dir_make_tmp("cellsight-test-XXXXXX", NULL);
    g_autofree char *export_file = g_build_filename(folder, "a ?#%41.sqlite", NULL);
    g_autofree char *index_file = g_build_filename(folder, "index", NULL);
    write_export(export_file, sql);
    char *bytes = NULL;
    size_t size = 0;
    bool imported = nsys_import(export_file, index_file, source, error) &&
                    g_file_get_contents(index_file, &bytes, &size, NULL);
    folder_remove(folder);
    return imported ? g_bytes_new_take(bytes, size) : NULL;
}

NsysIndex *sample_open(const char *sql, const char *cells, const char *sources)
{
    g_autoptr(json_t) cells_json = cells ? json_loads(cells, 0, NULL) : NULL;
    g_autoptr(json_t) sources_json = sources ? json_loads(sources, 0, NULL) : NULL;
    g_autoptr(GBytes) bytes =
        sample_import(sql, &(ReportSource){.cells = cells_json, .sources = sources_json}, NULL);
    assert_non_null(bytes);
    return nsys_open_memory(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
}
