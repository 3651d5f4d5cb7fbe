/* Stacks, threads' times, counters and the host, each against what the export was made from. */
#include "../unit.h"
#include "report/index/counters.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"
#include "sample_index.h"

#define SECOND 1000000000

/* A sample's frames, the innermost first. */
static char *describe_stack(const NsysIndex *index, uint32_t sample)
{
    static const char *const owners[] = {"library", "jupyter", "cellsight", "user", "cell"};
    GString *text = g_string_new(NULL);
    for (uint32_t site = sample_call_site(index, sample); site != NO_ID;
         site = call_site_caller(index, site)) {
        const Frame *frame = index_frame(index, call_site_frame(index, site));
        g_string_append_printf(text, "%s %s%s:%u %s;", index_text(index, frame->function),
                               index_text(index, frame->module), index_text(index, frame->file),
                               frame->line, owners[frame->owner]);
    }
    return g_string_free(text, FALSE);
}

/* Sample n has n % 6 frames, whose rows come shuffled. A symbol of 3 is not resolved. */
static void test_native_stacks_are_whole(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        WITH_NUMBERS(9) "INSERT INTO StringIds SELECT n + 10, 's' || n FROM numbers;"
                        "CREATE TABLE COMPOSITE_EVENTS AS " WITH_NUMBERS(
                            300) "SELECT 900 - n AS id, n AS start, 1 AS cpuCycles FROM numbers;"
                                 "CREATE TABLE SAMPLING_CALLCHAINS AS " WITH_NUMBERS(
                                     6) "SELECT id, n AS stackDepth, 10 + (start / 6 + n) % 9 AS "
                                        "symbol, 10 + n % 2 AS module,"
                                        " (start / 6 + n) % 9 = 3 AS unresolved FROM "
                                        "COMPOSITE_EVENTS, numbers WHERE n < start % 6"
                                        " ORDER BY (id * 7 + n * 13) % 101",
        NULL, NULL);
    Run samples = index_thread(index, 0)->samples;
    assert_int_equal(samples.count, 300);
    for (uint32_t n = 0; n < samples.count; n++) {
        g_autoptr(GString) expected = g_string_new(NULL);
        for (uint32_t depth = 0; depth < n % 6; depth++) {
            uint32_t symbol = ((n / 6) + depth) % 9;
            if (symbol != 3) {
                g_string_append_printf(expected, "s%u", symbol);
            }
            g_string_append_printf(expected, " s%u:0 library;", depth % 2);
        }
        g_autofree char *stack = describe_stack(index, samples.first + n);
        assert_string_equal(stack, expected->str);
    }
    assert_int_equal(index_count(index, SECTION_FRAMES), 18);
    assert_null(nsys_sampled_files(index));
}

/* A layout other than nsys's: a count of 2 bytes, then at 4 frames of 20: line, file, function. */
#define SCHEMAS                                                                                    \
    "CREATE TABLE NVTX_PAYLOAD_SCHEMAS (domainId, schemaId, name, payloadSize);"                   \
    "INSERT INTO NVTX_PAYLOAD_SCHEMAS VALUES (1, 7, 'Python Periodic Sampling', NULL), (1, 8, "    \
    "NULL, 20);"                                                                                   \
    "CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES (domainId, schemaId, idx, flags, type, name, "       \
    "arrayOrUnionDetail, offset);"                                                                 \
    "INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (1, 7, 0, NULL, 14, 'Count', NULL, NULL),"     \
    " (1, 7, 1, 48, 8, 'Frames', NULL, 4), (1, 8, 0, NULL, 15, 'Line', NULL, NULL),"               \
    " (1, 8, 1, NULL, 80, 'File', NULL, 4), (1, 8, 2, NULL, 80, 'Function', NULL, 12);"            \
    "ALTER TABLE NVTX_EVENTS ADD binaryData; ALTER TABLE NVTX_EVENTS ADD domainId DEFAULT 1;"      \
    "INSERT INTO NVTX_EVENTS (eventType, text) VALUES (75, 'Python Periodic Sampling');"           \
    "INSERT INTO StringIds VALUES (16, '/env/site-packages/np.py'), (17, '/work/a&amp;b.py'),"     \
    " (18, '/tmp/ipykernel_9/1868951400.py'), (19, '/tmp/ipykernel_9/597113594.py'),"              \
    " (32, 'dot'), (33, 'fit'), (34, 'slow'), (35, '&lt;module&gt;');"
#define WORD(byte) byte "00000000000000"
#define BLOB(time, size, count, frames)                                                            \
    "INSERT INTO NVTX_EVENTS (start, eventType, binaryData) VALUES (" #time ", 34, x'" WORD("01")  \
        WORD("07") WORD(size) WORD("20") count "00beef" frames "');"
#define FRAME(line, file, function) line "000000" WORD(file) WORD(function)
#define FOUR_FRAMES                                                                                \
    FRAME("09", "10", "20") FRAME("05", "11", "21") FRAME("02", "12", "22") FRAME("01", "13", "23")
#define CALLER "[\"unused = 1\", \"\\nx = slow()\\ny = 2\", \"def slow():\\n    return 'é'\"]"

static void test_python_stacks_are_whole_in_any_layout(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index =
        sample_open(SCHEMAS BLOB(100, "54", "04", FOUR_FRAMES) BLOB(300, "04", "00", "")
                        BLOB(400, "18", "01", FRAME("09", "10", "20")),
                    NULL, CALLER);
    Run samples = index_thread(index, 0)->python_samples;
    const char *const expected[] = {
        ("dot /env/site-packages/np.py:9 library;fit /work/a&b.py:5 user;"
         "slow Earlier cell:2 cell;<module> Earlier cell 2:2 cell;"),
        "", "dot /env/site-packages/np.py:9 library;"};
    assert_int_equal(samples.count, G_N_ELEMENTS(expected));
    for (uint32_t n = 0; n < G_N_ELEMENTS(expected); n++) {
        g_autofree char *stack = describe_stack(index, samples.first + n);
        assert_string_equal(stack, expected[n]);
    }
    assert_int_equal(event_duration(index, samples.first), 200);
    assert_int_equal(index_event_count(index), 1);

    /* No sample counts for a line of the outer cell, or of the file. */
    assert_int_equal(index_count(index, SECTION_SOURCES), 2);
    assert_string_equal(index_text(index, index_source(index, 1)->text), "\nx = slow()\ny = 2");
    g_auto(GStrv) files = nsys_sampled_files(index);
    assert_true(g_strv_equal((const char *const *)files, (const char *[]){"/work/a&b.py", NULL}));
}

static void test_blobs_that_do_not_fit_are_counted(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        SCHEMAS BLOB(1, "54", "04", FOUR_FRAMES) BLOB(2, "54", "05", FOUR_FRAMES)
            BLOB(3, "55", "04", FOUR_FRAMES)
                BLOB(4, "01", "00", "") "INSERT INTO NVTX_EVENTS (start, eventType, binaryData) "
                                        "VALUES (5, 34, x'01'), (6, 34, x'')",
        NULL, NULL);
    assert_int_equal(index_thread(index, 0)->python_samples.count, 1);
    assert_int_equal(index->overview.losses[LOSS_UNREADABLE_SAMPLE], 5);
    assert_null(nsys_sampled_files(index));
}

/* Switch n, at 7n - 20, gives the thread a core for an even n, and else takes it: by force for
 * every third, and for good at the last. */
static void test_a_thread_runs_is_runnable_or_waits(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        "ALTER TABLE SCHED_EVENTS ADD threadState;" WITH_NUMBERS(
            200) "INSERT INTO SCHED_EVENTS SELECT n * 7 - 20, n % 2 = 0, CASE WHEN n = 199 THEN 5"
                 " WHEN n % 3 = 0 THEN 1 ELSE 2 END FROM numbers ORDER BY n * 31 % 17",
        NULL, NULL);
    assert_true(index->overview.recording.has_thread_states);
    for (int64_t start_ns = -50; start_ns < 1500; start_ns += 53) {
        ReportWindow window = {start_ns, start_ns + 400};
        ThreadTimes expected = {0};
        for (int64_t ns = MAX(start_ns, 0); ns < MIN(window.end_ns, (199 * 7) - 20); ns++) {
            int64_t n = (ns + 20) / 7;
            expected.running_ns += n % 2 == 0;
            expected.runnable_ns += n % 6 == 3;
            expected.waiting_ns += n % 6 == 1 || n % 6 == 5;
        }
        ThreadTimes times = thread_times(index, index_thread(index, 0), window);
        assert_memory_equal(&times, &expected, sizeof times);
    }
}

static void test_without_states_all_time_off_a_core_is_waiting(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index =
        sample_open("INSERT INTO SCHED_EVENTS VALUES (100, 0), (300, 1), (350, 0)", NULL, NULL);
    assert_false(index->overview.recording.has_thread_states);
    ThreadTimes times = thread_times(index, index_thread(index, 0), REPORT_WHOLE);
    assert_memory_equal(&times, (&(ThreadTimes){150, 0, SECOND - 150}), sizeof times);
}

/* Sample n, at 10n - 15, of GPU 2. */
static void test_metrics_have_their_mean_in_any_window(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open("CREATE TABLE TARGET_INFO_GPU_METRICS AS SELECT 258 "
                                             "AS typeId, 4 AS metricId, 'SM Active' AS metricName;"
                                             "CREATE TABLE GPU_METRICS AS " WITH_NUMBERS(
                                                 500) "SELECT n * 10 - 15 AS timestamp,"
                                                      " 258 AS typeId, 4 AS metricId, n / 3 * 37 % "
                                                      "101 AS value FROM numbers ORDER BY n % 7",
                                             NULL, NULL);
    const Counter *counter = index_counter(index, 0);
    assert_int_equal(index_count(index, SECTION_COUNTERS), 1);
    assert_string_equal(index_text(index, counter->name), "SM Active");
    assert_int_equal(counter->machine_device, 2);
    assert_int_equal(counter->steps.count, 167);
    for (int64_t start_ns = -40; start_ns < 4980; start_ns += 97) {
        ReportWindow window = {start_ns, start_ns + 333};
        CounterStats expected = {.min = INT64_MAX};
        for (int64_t ns = MAX(start_ns, 0); ns < MIN(window.end_ns, 4985); ns++) {
            int64_t value = (ns + 15) / 30 * 37 % 101;
            expected = (CounterStats){expected.covered_ns + 1, expected.mean + (double)value,
                                      MIN(expected.min, value), MAX(expected.max, value)};
        }
        CounterStats stats = counter_stats(index, counter, window);
        assert_int_equal(stats.covered_ns, expected.covered_ns);
        assert_int_equal(stats.min, expected.min);
        assert_int_equal(stats.max, expected.max);
        assert_float_equal(stats.mean, expected.mean / (double)expected.covered_ns, 1e-4);
    }
    assert_int_equal(counter_stats(index, counter, (ReportWindow){6000, 7000}).covered_ns, 0);
}

static void test_memory_in_use_adds_up_for_each_kind(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        "CREATE TABLE TARGET_INFO_CUDA_DEVICE AS SELECT 3 AS gpuId, 0 AS cudaId, 5 AS pid;"
        "CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, memKind, memoryOperationType, bytes,"
        " globalPid DEFAULT 83886080, deviceId DEFAULT 0);"
        "INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS (start, memKind, memoryOperationType, bytes)"
        " VALUES (300, 2, 1, 8000000000), (100, 2, 0, 8000000000), (150, 1, 0, 64), (200, 2, 0, "
        "5), (200, 2, 0, 2)",
        NULL, NULL);
    const Counter *device = index_counter(index, 0);
    assert_int_equal(device->kind, COUNTER_MEMORY);
    assert_int_equal(device->machine_device, 3);
    assert_int_equal(device->pid, 5);
    const int64_t steps[][3] = {{100, 200, 8000000000}, {200, 300, 8000000007}, {300, SECOND, 7}};
    assert_int_equal(device->steps.count, G_N_ELEMENTS(steps));
    for (uint32_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        uint32_t step = device->steps.first + i;
        int64_t found[] = {event_start(index, step), event_end(index, step),
                           interval_value(index, step)};
        assert_memory_equal(found, steps[i], sizeof found);
    }
    assert_int_equal(index_counter(index, 1)->memory_kind, 1);
    assert_int_equal(counter_stats(index, index_counter(index, 1), REPORT_WHOLE).max, 64);
}

static void test_the_recording_has_its_host_clock_and_settings(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        "CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value); CREATE TABLE META_DATA_CAPTURE (name, "
        "value);"
        "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node7'), ('CpuCores', '2');"
        "INSERT INTO META_DATA_CAPTURE VALUES ('CUDA_TRACE_SCOPE', 'ProcessTree'), "
        "('PROCESS_0:COLLECT_CUDA_TRACE', 'false');"
        "ALTER TABLE ANALYSIS_DETAILS ADD startTime DEFAULT 77",
        NULL, NULL);
    const Recording *recording = &index->overview.recording;
    assert_string_equal(index_text(index, recording->host), "node7");
    assert_int_equal(recording->epoch_ns, INT64_C(1700000000) * SECOND);
    assert_int_equal(recording->clock_start_ns, 77);
    assert_false(recording->cuda_not_traced);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_native_stacks_are_whole),
        cmocka_unit_test(test_python_stacks_are_whole_in_any_layout),
        cmocka_unit_test(test_blobs_that_do_not_fit_are_counted),
        cmocka_unit_test(test_a_thread_runs_is_runnable_or_waits),
        cmocka_unit_test(test_without_states_all_time_off_a_core_is_waiting),
        cmocka_unit_test(test_metrics_have_their_mean_in_any_window),
        cmocka_unit_test(test_memory_in_use_adds_up_for_each_kind),
        cmocka_unit_test(test_the_recording_has_its_host_clock_and_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
