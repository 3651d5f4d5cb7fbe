#include "base/files.h"
#include "base/sql.h"
#include "folder.h"
#include "store/database.h"
#include "store/embedded.h"
#include "tests/unit/report/expect.h"

#define FILE_NAME "cellsight.db"
#define ADD_SETTING "INSERT INTO settings VALUES (?, ?)"

static void prepare(const char *sql)
{
    g_autoptr(sqlite3) db = NULL;
    assert_int_equal(sqlite3_open(FILE_NAME, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static void assert_rows(Database *database, const char *sql, const char *expected)
{
    g_autoptr(json_t) rows = database_query(database, sql, NULL, NULL);
    assert_holds(rows, expected);
}

static void every_earlier_version_is_brought_up_to_date(void **state G_GNUC_UNUSED)
{
    g_autofree char *latest = g_strdup_printf("[{'user_version': %d}]", embedded_migration_count);
    for (int version = 0; version <= embedded_migration_count; version++) {
        folder_remove(FILE_NAME);
        for (int i = 0; i < version; i++) {
            prepare(embedded_migrations[i]);
        }
        g_autofree char *sql = g_strdup_printf(
            "PRAGMA user_version = %d; %s", version,
            version > 0 ? "INSERT INTO settings VALUES ('nsys.args', '\"-t nvtx\"')" : "");
        prepare(sql);
        g_autoptr(Database) database = database_create(".", "spare");
        assert_rows(database, "PRAGMA user_version", latest);
        assert_rows(database, "SELECT key FROM settings",
                    version > 0 ? "[{'key': 'nsys.args'}]" : "[]");
        /* Homes are often on NFS, where a write-ahead log does not work. */
        assert_rows(database, "PRAGMA journal_mode", "[{'journal_mode': 'delete'}]");
        assert_null(database_warning(database));
    }
}

static GBytes *read_file(void)
{
    char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(FILE_NAME, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static void assert_left_alone(const char *trouble)
{
    g_autoptr(GBytes) before = read_file();
    g_autoptr(Database) database = database_create(".", "spare");
    assert_rows(database, "SELECT id FROM reports", "[]");
    g_autofree char *warning = database_warning(database);
    assert_non_null(strstr(warning, trouble));
    g_autoptr(GBytes) after = read_file();
    assert_true(g_bytes_equal(before, after));
}

static void a_newer_database_is_left_alone(void **state G_GNUC_UNUSED)
{
    prepare("PRAGMA user_version = 9999");
    assert_left_alone("newer");
}

static void a_migration_that_fails_halfway_changes_nothing(void **state G_GNUC_UNUSED)
{
    prepare("CREATE TABLE report_details (other)");
    assert_left_alone("damaged");
}

static void *add_setting(void *key)
{
    g_autoptr(Database) database = database_create(".", "spare");
    database_change(database, json_pack("[[s, [s, s]]]", ADD_SETTING, key, "1"), NULL);
    return database_warning(database);
}

static void two_servers_may_migrate_at_once(void **state G_GNUC_UNUSED)
{
    GThread *other = g_thread_new("other", add_setting, (void *)"a");
    assert_null(add_setting((void *)"b"));
    assert_null(g_thread_join(other));
    g_autoptr(Database) database = database_create(".", "spare");
    assert_rows(database, "SELECT key FROM settings", "[{'key': 'a'}, {'key': 'b'}]");
}

static void a_change_is_made_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
    g_autoptr(Database) database = database_create(".", "spare");
    json_t *add = json_pack("[s, [s, s]]", ADD_SETTING, "twice", "1");
    assert_false(database_change(database, json_pack("[O, o]", add, add), NULL));
    assert_rows(database, "SELECT key FROM settings", "[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(every_earlier_version_is_brought_up_to_date),
        TEST_IN_FOLDER(a_newer_database_is_left_alone),
        TEST_IN_FOLDER(a_migration_that_fails_halfway_changes_nothing),
        TEST_IN_FOLDER(two_servers_may_migrate_at_once),
        TEST_IN_FOLDER(a_change_is_made_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
