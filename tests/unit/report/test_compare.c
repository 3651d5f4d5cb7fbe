#include "base/clock.h"
#include "report/analysis/changes.h"
#include "report/analysis/compare.h"
#include "tests/unit/report/expect.h"

/* A capture with no cell has `cell_ms` 0. Its events always span a second. */
static json_t *capture(int64_t cell_ms, int64_t gpu_us)
{
    json_t *summary = parse("{'tool': 'nsys', 'start_ns': 0, 'end_ns': 1000000000, 'cells': []}");
    json_object_set_new(summary, "gpu_busy_ns", json_integer(gpu_us * NS_PER_US));
    if (cell_ms > 0) {
        json_array_append_new(json_object_get(summary, "cells"),
                              json_pack("{s:I}", "total_ns", (json_int_t)cell_ms * NS_PER_MS));
    }
    return summary;
}

static void the_verdict_follows_the_rule(void **state G_GNUC_UNUSED)
{
    static const struct {
        int64_t base[2];
        int64_t new[2];
        const char *verdict;
        const char *measure;
    } cases[] = {
        {{1000, 0}, {500, 0}, "faster", "cell_time"},
        {{1000, 0}, {1100, 0}, "unclear", "cell_time"},
        {{1000, 0}, {1101, 0}, "slower", "cell_time"},
        {{1101, 0}, {1000, 0}, "faster", "cell_time"},
        {{1, 0}, {3, 0}, "unclear", "cell_time"},
        /* Work moved to the GPU. */
        {{1000, 100}, {200, 150000}, "faster", "cell_time"},
        {{1000, 500000}, {1020, 400000}, "faster", "gpu_busy"},
        {{1000, 500000}, {1020, 524000}, "unclear", "cell_time"},
        /* A sliver of a cell decides nothing; a program's start-up must not hide its GPU time. */
        {{1000, 100}, {1000, 200}, "unclear", "cell_time"},
        {{0, 100}, {0, 200}, "slower", "gpu_busy"},
        {{0, 0}, {300, 0}, "unclear", "elapsed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) base = capture(cases[i].base[0], cases[i].base[1]);
        g_autoptr(json_t) new = capture(cases[i].new[0], cases[i].new[1]);
        g_autoptr(json_t) comparison = compare_summaries(base, new);
        g_autofree char *expected = g_strdup_printf("{'verdict': '%s', 'measure': {'id': '%s'}}",
                                                    cases[i].verdict, cases[i].measure);
        assert_holds(comparison, expected);
    }
}

static void the_message_gives_every_measure(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) base = capture(1000, 5000);
    g_autoptr(json_t) new = capture(400, 5100);
    g_autoptr(json_t) comparison = compare_summaries(base, new);
    assert_string_equal(json_get_text(comparison, "message"),
                        "2.50x faster. Cell time went from 1.00 s to 400 ms. GPU busy time went "
                        "from 5.00 ms to 5.10 ms, which is within noise.");
}

static void untimed_reports_have_no_measure(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) base = parse("{'tool': 'ncu', 'duration_ns': 9000}");
    g_autoptr(json_t) new = parse("{'tool': 'ncu', 'duration_ns': null}");
    g_autoptr(json_t) comparison = compare_summaries(base, new);
    assert_holds(comparison, "{'verdict': 'unclear', 'measure': null, 'measures': []}");
}

static void assert_changes(Timing timing, const char *base, const char *new, const char *expected)
{
    g_autoptr(json_t) base_rows = parse(base);
    g_autoptr(json_t) new_rows = parse(new);
    g_autoptr(json_t) changes = json_array();
    changes_add(changes, &(Compared){"table", "kind", timing}, base_rows, new_rows);
    changes_order(changes);
    assert_holds(changes, expected);
}

static void rows_come_largest_first_and_noise_last(void **state G_GNUC_UNUSED)
{
    assert_changes(TIMING_GPU,
                   "[{'name': 'steady', 'count': 9, 'total_ns': 100000000},"
                   " {'name': 'old', 'count': 1, 'total_ns': 2000000},"
                   " {'name': 'tuned', 'count': 9, 'total_ns': 4000000}]",
                   "[{'name': 'steady', 'count': 9, 'total_ns': 104000000},"
                   " {'name': 'tuned', 'count': 9, 'total_ns': 1000000},"
                   " {'name': 'fresh', 'count': 2, 'total_ns': 500000}]",
                   "[{'name': 'tuned', 'change': 'faster', 'delta_ns': -3000000, 'speedup': 4.0},"
                   " {'name': 'old', 'change': 'gone', 'new_ns': null, 'new_count': 0},"
                   " {'name': 'fresh', 'change': 'appeared', 'base_ns': null, 'speedup': null},"
                   " {'name': 'steady', 'change': 'same', 'noise_ns': 5000000}]");
}

static void spread_widens_the_noise_up_to_a_point(void **state G_GNUC_UNUSED)
{
    const Cost steady = {.total_ns = 1000000, .count = 100};
    const Cost varied = {.total_ns = 1000000, .count = 100, .variance = 40000.0 * 40000};
    const Cost wild = {.total_ns = 1000000, .count = 2, .variance = 1e12};
    const Cost single = {.total_ns = 1000000, .count = 1};
    assert_int_equal(noise_ns(TIMING_GPU, steady, steady), 50000);
    assert_int_equal(noise_ns(TIMING_GPU, steady, single), 100000);
    assert_int_equal(noise_ns(TIMING_GPU, steady, varied), 120000);
    assert_int_equal(noise_ns(TIMING_GPU, steady, wild), 250000);
    assert_int_equal(noise_ns(TIMING_REPLAYED, single, single), 20000);
}

static void lines_pair_by_their_text(void **state G_GNUC_UNUSED)
{
    const char *base = "[{'line': 2, 'source': 'load()', 'samples': 900, 'total_ns': 900000000},"
                       " {'line': 3, 'source': 'rare()', 'samples': 5, 'total_ns': 5000000}]";
    assert_changes(
        TIMING_SAMPLED, base,
        "[{'line': 7, 'source': '  load()', 'samples': 300, 'total_ns': 300000000},"
        " {'file': 'a.py', 'line': 1, 'samples': 50, 'total_ns': 50000000}]",
        "[{'name': 'load()', 'change': 'faster'}, {'name': 'a.py:1', 'change': 'appeared'},"
        " {'name': 'rare()', 'change': 'same'}]");
    assert_changes(TIMING_SAMPLED, base, "[]", "[]");
}

static void kernels_pair_across_names_only_where_it_is_plain(void **state G_GNUC_UNUSED)
{
    assert_changes(
        TIMING_REPLAYED,
        "[{'name': 'f<double>', 'short_name': 'f', 'duration_ns': 40000},"
        " {'name': 'f<double>', 'short_name': 'f', 'duration_ns': 40000},"
        " {'name': 'naive', 'short_name': 'naive', 'duration_ns': 9000}]",
        "[{'name': 'f<float>', 'short_name': 'f', 'duration_ns': 4000},"
        " {'name': 'tiled', 'short_name': 'tiled', 'duration_ns': 3000}]",
        "[{'name': 'f<float>', 'base_name': 'f<double>', 'speedup': 20.0, 'base_count': 2},"
        " {'name': 'tiled', 'base_name': 'naive', 'change': 'faster'}]");
    assert_changes(TIMING_REPLAYED, "[{'name': 'a', 'short_name': 'a', 'duration_ns': 9000}]",
                   "[{'name': 'b', 'short_name': 'b', 'duration_ns': 2000},"
                   " {'name': 'c', 'short_name': 'c', 'duration_ns': 1000}]",
                   "[{'change': 'gone'}, {'change': 'appeared'}, {'change': 'appeared'}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_verdict_follows_the_rule),
        cmocka_unit_test(the_message_gives_every_measure),
        cmocka_unit_test(untimed_reports_have_no_measure),
        cmocka_unit_test(rows_come_largest_first_and_noise_last),
        cmocka_unit_test(spread_widens_the_noise_up_to_a_point),
        cmocka_unit_test(lines_pair_by_their_text),
        cmocka_unit_test(kernels_pair_across_names_only_where_it_is_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
