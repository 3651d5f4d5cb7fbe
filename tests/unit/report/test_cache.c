#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"
#include "report/import/child.h"
#include "report/report.h"
#include "tests/unit/unit.h"

#define WAIT_US 100000

typedef struct {
    char *folder;
    ReportCache *cache;
} Fixture;

static const struct stat small_report = {.st_size = 1, .st_ctim.tv_sec = 1000};
static const struct stat large_report = {.st_size = GIB, .st_ctim.tv_sec = 1000};

static int set_up(void **state)
{
    Fixture *fixture = g_new(Fixture, 1);
    fixture->folder = g_dir_make_tmp(NULL, NULL);
    fixture->cache = report_cache_create(fixture->folder);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    folder_remove(fixture->folder);
    report_cache_destroy(fixture->cache);
    g_free(fixture->folder);
    g_free(fixture);
    return 0;
}

static void *cancel_soon(void *cancel)
{
    g_usleep(WAIT_US);
    cancel_request(cancel);
    return NULL;
}

/* Whether `step` would wait: it is then still waiting when it is cancelled. */
static bool waits(bool (*step)(CacheEntry *, const Cancel *, Error **), CacheEntry *entry)
{
    g_autoptr(Cancel) cancel = cancel_create();
    GThread *thread = g_thread_new("cancel", cancel_soon, cancel);
    g_autoptr(Error) error = NULL;
    bool done = step(entry, cancel, &error);
    g_thread_join(thread);
    return !done && g_str_equal(error->reason, "cancelled");
}

static void lock(CacheEntry *entry, const Fixture *fixture, const char *file,
                 const struct stat *status)
{
    cache_entry_init(entry, fixture->cache, file, status, "");
    assert_true(cache_entry_lock(entry, NULL, NULL));
}

static void begin(CacheEntry *entry, const Fixture *fixture, const char *file,
                  const struct stat *status)
{
    lock(entry, fixture, file, status);
    assert_true(cache_entry_begin(entry, NULL, NULL));
}

/* Stores ten bytes, and returns their path. */
static char *store(const Fixture *fixture, const char *file, const struct stat *status)
{
    g_auto(CacheEntry) entry = CACHE_ENTRY_NONE;
    begin(&entry, fixture, file, status);
    g_autofree char *draft = g_build_filename(entry.scratch, "draft", NULL);
    assert_true(g_file_set_contents_full(draft, "0123456789", -1, 0, 0644, NULL));
    assert_true(cache_entry_publish(&entry, draft, NULL));
    return g_strdup(entry.path);
}

static bool use(const Fixture *fixture, const char *file, const struct stat *status)
{
    g_auto(CacheEntry) entry = CACHE_ENTRY_NONE;
    cache_entry_init(&entry, fixture->cache, file, status, "");
    return cache_entry_use(&entry);
}

static void an_entry_is_private_and_of_one_state(void **state)
{
    const Fixture *fixture = *state;
    g_autofree char *first = store(fixture, "/a", &small_report);
    struct stat status;
    assert_int_equal(stat(first, &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, FILE_MODE_PRIVATE);
    assert_true(use(fixture, "/a", &small_report));

    struct stat changed = small_report;
    changed.st_ctim.tv_nsec++;
    assert_false(use(fixture, "/a", &changed));
    g_free(store(fixture, "/a", &changed));
    assert_int_equal(file_size(first), -1);

    g_free(store(fixture, "/b", &small_report));
    report_cache_forget(fixture->cache, "/a");
    assert_false(use(fixture, "/a", &changed));
    assert_true(use(fixture, "/b", &small_report));
}

static void an_entry_that_was_written_to_is_not_used(void **state)
{
    g_autofree char *path = store(*state, "/a", &small_report);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(fd, "x", 1, 5), 1);
    assert_false(use(*state, "/a", &small_report));
}

static void the_least_recently_used_entry_goes_first(void **state)
{
    const Fixture *fixture = *state;
    cache_set_size(fixture->cache, 25);
    const char *files[] = {"/a", "/b"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = store(fixture, files[i], &small_report);
        const struct timespec times[] = {{.tv_sec = (time_t)i}, {.tv_nsec = UTIME_OMIT}};
        assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    }
    assert_true(use(fixture, "/a", &small_report));
    g_free(store(fixture, "/c", &small_report));
    assert_false(use(fixture, "/b", &small_report));
    assert_true(use(fixture, "/a", &small_report));

    cache_set_size(fixture->cache, 1);
    g_free(store(fixture, "/d", &small_report));
    assert_true(use(fixture, "/d", &small_report));
    assert_false(use(fixture, "/c", &small_report));
}

static void one_import_of_a_file_runs_at_a_time(void **state)
{
    const Fixture *fixture = *state;
    g_auto(CacheEntry) first = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) second = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) third = CACHE_ENTRY_NONE;
    lock(&first, fixture, "/a", &small_report);
    cache_entry_init(&second, fixture->cache, "/a", &small_report, "");
    assert_true(waits(cache_entry_lock, &second));
    cache_entry_finish(&first);
    lock(&third, fixture, "/a", &small_report);
}

static void imports_leave_room_for_small_and_awaited_ones(void **state)
{
    g_auto(CacheEntry) large_a = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) large_b = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) large_c = CACHE_ENTRY_NONE;
    begin(&large_a, *state, "/a", &large_report);
    begin(&large_b, *state, "/b", &large_report);
    lock(&large_c, *state, "/c", &large_report);
    assert_true(waits(cache_entry_begin, &large_c));

    g_auto(CacheEntry) small_d = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) small_e = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) small_f = CACHE_ENTRY_NONE;
    begin(&small_d, *state, "/d", &small_report);
    begin(&small_e, *state, "/e", &small_report);
    lock(&small_f, *state, "/f", &small_report);
    assert_true(waits(cache_entry_begin, &small_f));

    const int awaited = true;
    large_c.awaited = small_f.awaited = &awaited;
    assert_false(waits(cache_entry_begin, &large_c));
    assert_false(waits(cache_entry_begin, &small_f));
}

static void only_dead_imports_lose_their_scratch(void **state)
{
    g_auto(CacheEntry) live = CACHE_ENTRY_NONE;
    g_auto(CacheEntry) dead = CACHE_ENTRY_NONE;
    begin(&live, *state, "/live", &small_report);
    begin(&dead, *state, "/dead", &small_report);
    fd_close(&dead.locks);
    g_free(store(*state, "/a", &small_report));
    assert_true(g_file_test(live.scratch, G_FILE_TEST_IS_DIR));
    assert_false(g_file_test(dead.scratch, G_FILE_TEST_EXISTS));
}

static void an_import_s_time_grows_with_its_file(void **state)
{
    const Fixture *fixture = *state;
    g_autofree char *path = g_build_filename(fixture->folder, "report", NULL);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE_PRIVATE);
    assert_int_equal(import_timeout_ms(path), 5 * 60 * 1000);
    assert_int_equal(ftruncate(fd, 6 * MIB), 0);
    assert_int_equal(import_timeout_ms(path), 6 * 60 * 1000);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_entry_is_private_and_of_one_state),
        TEST(an_entry_that_was_written_to_is_not_used),
        TEST(the_least_recently_used_entry_goes_first),
        TEST(one_import_of_a_file_runs_at_a_time),
        TEST(imports_leave_room_for_small_and_awaited_ones),
        TEST(only_dead_imports_lose_their_scratch),
        TEST(an_import_s_time_grows_with_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
