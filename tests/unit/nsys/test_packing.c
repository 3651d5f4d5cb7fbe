/* Packed columns and the searches in them, against plain arrays; and reading on several cores. */
#include "../unit.h"
#include "report/index/runs.h"
#include "report/index/spans.h"
#include "sample_index.h"

#define NUMBERS 1000
#define BITS_MAX 55

static void test_a_column_gives_back_numbers_of_every_width(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int bits = 0; bits <= BITS_MAX; bits++) {
        int64_t numbers[NUMBERS];
        ColumnBuilder builder;
        column_builder_init(&builder);
        for (size_t i = 0; i < NUMBERS; i++) {
            uint64_t any = ((uint64_t)g_rand_int(random) << 32) | g_rand_int(random);
            numbers[i] = (int64_t)(any % (UINT64_C(1) << bits)) - TIME_MAX_NS;
            column_builder_add(&builder, numbers[i]);
            if (i % 37 == 0) {
                Column so_far = column_builder_view(&builder);
                assert_int_equal(column_get(&so_far, i), numbers[i]);
            }
        }
        Column column = column_builder_view(&builder);
        assert_true(column.word_count <= (size_t)((NUMBERS / PACK_SIZE) + 1) * (size_t)bits + 1);
        int64_t copies[NUMBERS];
        column_read(&column, 3, NUMBERS - 3, copies);
        assert_memory_equal(copies, numbers + 3, (NUMBERS - 3) * sizeof *copies);
        for (size_t i = 0; i < NUMBERS; i++) {
            assert_int_equal(column_get(&column, i), numbers[i]);
        }
        column_builder_finish(&builder);
    }
}

static void test_sorting_is_stable_however_much_is_in_order(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (uint32_t in_order = 0; in_order <= 200; in_order++) {
        g_autoptr(GArray) spans = spans_create();
        for (uint32_t i = 0; i < 200; i++) {
            int64_t start_ns = i < in_order ? (int64_t)i / 2 : g_rand_int_range(random, 0, 100);
            spans_add(spans, (Span){start_ns, 100, i, 0});
        }
        spans_sort(spans);
        for (guint i = 1; i < spans->len; i++) {
            const Span *span = spans_at(spans, i);
            assert_true(span[-1].start_ns < span->start_ns ||
                        (span[-1].start_ns == span->start_ns && span[-1].label < span->label));
        }
    }
}

static void test_seeks_agree_with_a_plain_loop(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        WITH_NUMBERS(3000) ADD_CALLS "SELECT n / 3 * 10, n / 3 * 10, n FROM numbers", NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 200; round++) {
        Run run = {.first = (uint32_t)g_rand_int_range(random, 0, 3000)};
        run.count = (uint32_t)g_rand_int_range(random, 0, 3001 - (int)run.first);
        int64_t times_ns[70];
        uint32_t found[G_N_ELEMENTS(times_ns)];
        for (size_t i = 0; i < G_N_ELEMENTS(times_ns); i++) {
            times_ns[i] = (i > 0 ? times_ns[i - 1] : -50) + g_rand_int_range(random, 0, 300);
        }
        run_seek_all(index, run, times_ns, G_N_ELEMENTS(times_ns), found);
        uint32_t expected = run.first;
        for (size_t i = 0; i < G_N_ELEMENTS(times_ns); i++) {
            while (expected < run_end(run) && (int64_t)expected / 3 * 10 < times_ns[i]) {
                expected++;
            }
            assert_int_equal(found[i], expected);
            assert_int_equal(run_seek(index, run, times_ns[i], (uint32_t)round), expected);
        }
    }
}

static void test_the_longest_of_any_run_agrees_with_a_plain_loop(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        WITH_NUMBERS(10007) ADD_CALLS "SELECT n * 5000, n * 5000 + n * n % 4001, n FROM numbers",
        NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 3000; round++) {
        Run run = {.count = (uint32_t)g_rand_int_range(random, 1, 2 + (10006 >> (round % 10)))};
        run.first = (uint32_t)g_rand_int_range(random, 0, 10008 - (int)run.count);
        uint32_t longest = run.first;
        for (uint32_t n = run.first; n < run_end(run); n++) {
            longest = n * n % 4001 > longest * longest % 4001 ? n : longest;
        }
        assert_int_equal(run_longest(index, run).event, longest);
    }
}

/* Names get their ids as they are first read, so any change of order would show. */
#define MANY_RANGES(row_id)                                                                        \
    WITH_NUMBERS(30000)                                                                            \
    "INSERT INTO NVTX_EVENTS (rowid, start, end, eventType, text) "                                \
    "SELECT " row_id ", n * 10, n * 10 + 5, 59, 'range ' || (n / 7) FROM numbers"

static void test_a_table_read_in_pieces_gives_the_same_index(void **state G_GNUC_UNUSED)
{
    const ReportSource source = {0};
    /* Row ids so far apart make it one piece. */
    g_autoptr(GBytes) whole = sample_import(MANY_RANGES("n * 1000000000"), &source, NULL);
    g_autoptr(GBytes) dense = sample_import(MANY_RANGES("n + 1"), &source, NULL);
    g_autoptr(GBytes) gappy = sample_import(MANY_RANGES("n * 3 - 20000"), &source, NULL);
    assert_true(g_bytes_equal(whole, dense));
    assert_true(g_bytes_equal(whole, gappy));
    g_autoptr(NsysIndex) index =
        nsys_open_memory(g_bytes_get_data(dense, NULL), g_bytes_get_size(dense), NULL);
    assert_int_equal(index_event_count(index), 30000);
}

static void test_tables_with_no_row_ids_are_read_whole(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        "CREATE TABLE OSRT_API (start PRIMARY KEY, end) WITHOUT ROWID;"
        "INSERT INTO OSRT_API VALUES (1, 2), (3, 4);"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, _ROWID_);"
        "INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (1, 2, NULL), (3, 4, 1), (5, 6, 2)",
        NULL, NULL);
    assert_int_equal(index_event_count(index), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_column_gives_back_numbers_of_every_width),
        cmocka_unit_test(test_sorting_is_stable_however_much_is_in_order),
        cmocka_unit_test(test_seeks_agree_with_a_plain_loop),
        cmocka_unit_test(test_the_longest_of_any_run_agrees_with_a_plain_loop),
        cmocka_unit_test(test_a_table_read_in_pieces_gives_the_same_index),
        cmocka_unit_test(test_tables_with_no_row_ids_are_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
