/* Damaged index files, and exports that no nsys would write. */
#include <string.h>

#include "../unit.h"
#include "base/files.h"
#include "every_query.h"
#include "sample_index.h"
#include "tests/unit/report/as_json.h"

#define MUTATION_ROUNDS 1500

static GBytes *varied_index(void)
{
    static const char sql[] = WITH_NUMBERS(80) ADD_KERNELS
        "SELECT n * 100 + 50, n * 100 + 170, n % 2, n FROM numbers;" WITH_NUMBERS(80) ADD_CALLS
        "SELECT n * 100, n * 100 + 20, n FROM numbers;" WITH_NUMBERS(
            20) "INSERT INTO SCHED_EVENTS SELECT n * 400, n % 2 FROM numbers;"
                "CREATE TABLE GPU_METRICS AS SELECT start AS timestamp, start AS value FROM "
                "SCHED_EVENTS;"
                "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (600, 900, 1, 4096);"
                "INSERT INTO NVTX_EVENTS VALUES (0, 5000, 59, 'step', NULL), (90, 990, 59, 'é', "
                "NULL),"
                " (700, NULL, 34, NULL, '{\"Python Periodic Sampling\": {\"Frames\": [{\"File\": "
                "\"a.py\"}]}}');";
    g_autoptr(json_t) cells = json_pack("[{ss ss}]", "source", "f()", "started", SAMPLE_START "Z");
    return sample_import(sql, &(ReportSource){.cells = cells}, NULL);
}

static void test_any_damage_is_detected_or_harmless(void **state G_GNUC_UNUSED)
{
    static const uint64_t extremes[] = {0,         1, UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN,
                                        UINT64_MAX};
    g_autoptr(GBytes) sound = varied_index();
    size_t size = g_bytes_get_size(sound);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int opened = 0;
    for (int round = 0; round < MUTATION_ROUNDS; round++) {
        g_autofree uint64_t *words = g_memdup2(g_bytes_get_data(sound, NULL), size);
        for (int changes = 1 + (round % 8); changes > 0; changes--) {
            uint64_t *word = &words[g_rand_int_range(random, 0, (gint32)(size / sizeof *words))];
            uint64_t flipped = *word ^ (UINT64_C(1) << g_rand_int_range(random, 0, 64));
            *word = g_rand_boolean(random) ? flipped
                                           : extremes[g_rand_int(random) % G_N_ELEMENTS(extremes)];
        }
        g_autoptr(NsysIndex) index = nsys_open_memory(words, size, NULL);
        if (index) {
            opened++;
            run_every_query(index);
            bool unchanged = memcmp(words, g_bytes_get_data(sound, NULL), size) == 0;
            /* Only the few bytes of padding between sections go unchecked. */
            assert_true(nsys_verify(index, NULL) ? unchanged || round % 8 == 0 : !unchanged);
        }
    }
    assert_in_range(opened, MUTATION_ROUNDS / 2, MUTATION_ROUNDS - 1);
}

static void test_a_cut_or_altered_file_is_stale(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sound = varied_index();
    size_t size = g_bytes_get_size(sound);
    g_autofree char *bytes = g_memdup2(g_bytes_get_data(sound, NULL), size);
    for (size_t length = 0; length < size; length++) {
        assert_null(nsys_open_memory(bytes, length, NULL));
    }
    g_autofree char *folder = g_dir_make_tmp("cellsight-test-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "index", NULL);
    g_file_set_contents(path, bytes, (gssize)size, NULL);
    g_autoptr(NsysIndex) intact = nsys_open(path, NULL);
    bytes[size / 4] ^= 1;
    g_file_set_contents(path, bytes, (gssize)size, NULL);
    g_autoptr(Error) error = NULL;
    g_autoptr(NsysIndex) altered = nsys_open(path, &error);
    folder_remove(folder);
    assert_non_null(intact);
    assert_null(altered);
    assert_string_equal(error->reason, "stale_index");
}

static void assert_refused(const char *sql, const Cancel *cancel, const char *reason)
{
    g_autoptr(Error) error = NULL;
    assert_null(sample_import(sql, &(ReportSource){.cancel = cancel}, &error));
    assert_string_equal(error->reason, reason);
}

static void test_exports_that_could_run_forever_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("CREATE VIEW OSRT_API AS " WITH_NUMBERS(-1) "SELECT n AS start FROM numbers",
                   NULL, "damaged_export");
    /* With no key, each name costs a scan of all names. */
    assert_refused(
        "DROP TABLE StringIds; CREATE TABLE StringIds (id, value);" WITH_NUMBERS(
            20000) "INSERT INTO StringIds SELECT n, n FROM numbers;"
                   "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT id, id, id, id FROM StringIds",
        NULL, "damaged_export");
    assert_refused("DROP TABLE StringIds", NULL, "not_an_export");
}

static void test_an_import_can_be_cancelled(void **state G_GNUC_UNUSED)
{
    g_autoptr(Cancel) cancel = cancel_create();
    cancel_request(cancel);
    assert_refused(WITH_NUMBERS(50000) ADD_CALLS "SELECT n, n, n FROM numbers", cancel,
                   "cancelled");
}

static void test_generated_columns_are_not_computed(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        "CREATE TABLE OSRT_API (start, end AS (start + 5)); INSERT INTO OSRT_API VALUES (1)", NULL,
        NULL);
    g_autoptr(json_t) rows = table_json((Subject){.nsys = index}, "osrt_sum", REPORT_WHOLE, -1);
    assert_int_equal(json_get_int(json_array_get(rows, 0), "count"), 1);
    assert_int_equal(json_get_int(json_array_get(rows, 0), "total_ns"), 0);
}

static void test_extreme_values_in_any_column_give_an_answer(void **state G_GNUC_UNUSED)
{
    static const char *const durations[] = {"0", "1", "9223372036854775807", "-5", "'long'"};
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++) {
        g_autofree char *sql = g_strdup_printf(
            "UPDATE ANALYSIS_DETAILS SET duration = %s;"
            "CREATE TEMP TABLE odd (v); INSERT INTO odd VALUES (NULL), (0), (59), (-1), (1.5), "
            "('x'),"
            " (x'ff'), (CAST(x'c328' AS TEXT)), (4503599627370496), (-80000000000000),"
            " (9223372036854775807), (-9223372036854775808);"
            "CREATE TEMP VIEW rows AS SELECT a.v AS a, b.v AS b, c.v AS c FROM odd a, odd b, odd c;"
            "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT a, b, c, c, c FROM rows;"
            "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT a, b, c, c FROM rows;"
            "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT a, b, c, c FROM rows;"
            "INSERT INTO NVTX_EVENTS SELECT a, b, 59, c, c FROM rows UNION ALL SELECT a, b, 34, b, "
            "c FROM rows;"
            "INSERT INTO SCHED_EVENTS SELECT a, b FROM rows;"
            "CREATE TABLE GPU_METRICS AS SELECT a AS timestamp, b AS metricId, c AS value FROM "
            "rows;"
            "CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS AS SELECT a AS start, b AS bytes, c AS "
            "memoryOperationType FROM rows;"
            "CREATE TABLE COMPOSITE_EVENTS AS SELECT a AS start, b AS id FROM rows;"
            "CREATE TABLE SAMPLING_CALLCHAINS AS SELECT a AS id, b AS stackDepth, c AS symbol FROM "
            "rows;",
            durations[i]);
        g_autoptr(NsysIndex) index =
            sample_open(sql, "[{\"started\": \"0001-01-01T00:00:00Z\"}, 7]", "[1]");
        g_autoptr(json_t) summary = summary_json((Subject){.nsys = index}, REPORT_WHOLE);
        assert_true(json_array_size(json_object_get(summary, "dropped")) >= 3);
        run_every_query(index);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_damage_is_detected_or_harmless),
        cmocka_unit_test(test_a_cut_or_altered_file_is_stale),
        cmocka_unit_test(test_exports_that_could_run_forever_are_refused),
        cmocka_unit_test(test_an_import_can_be_cancelled),
        cmocka_unit_test(test_generated_columns_are_not_computed),
        cmocka_unit_test(test_extreme_values_in_any_column_give_an_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
