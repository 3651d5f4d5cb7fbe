#include "base/clock.h"
#include "report/analysis/changes.h"
#include "report/analysis/compare.h"
#include "tests/unit/report/as_json.h"
#include "tests/unit/report/expect.h"

/* A capture with no cell has `cell_ms` 0. Its events always span a second. */
static Measurement capture(int64_t cell_ms, int64_t gpu_us)
{
    return (Measurement){.tool = TOOL_NSYS,
                         .runs = 1,
                         .elapsed_ns = 1000 * NS_PER_MS,
                         .cell_ns = cell_ms * NS_PER_MS,
                         .gpu = {gpu_us * NS_PER_US, INT64_MAX, 0},
                         .margin = 0.2};
}

static Comparison comparison_of(Pool *pool, Measurement base, Measurement new)
{
    const SharedLaunches none = {0};
    return (Comparison){.tool = "nsys",
                        .judgement = verdict_reach(pool, &base, &new, none),
                        .rows = pool_list(pool, sizeof(Change)),
                        .kinds = pool_list(pool, sizeof(KindCount)),
                        .warnings = pool_list(pool, sizeof(char *))};
}

static json_t *verdict_json(Measurement base, Measurement new)
{
    g_autoptr(Pool) pool = pool_create();
    Comparison comparison = comparison_of(pool, base, new);
    return struct_json(&comparison_shape, &comparison);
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
        /* Two margins of 0.2 make a factor of 1.327. */
        {{1000, 0}, {1320, 0}, "unclear", "cell_time"},
        {{1000, 0}, {1335, 0}, "slower", "cell_time"},
        {{1335, 0}, {1000, 0}, "faster", "cell_time"},
        {{1, 0}, {3, 0}, "unclear", "cell_time"},
        /* Work moved to the GPU. */
        {{1000, 100}, {200, 150000}, "faster", "cell_time"},
        {{1000, 500000}, {1020, 400000}, "faster", "gpu_busy"},
        {{1000, 500000}, {910, 400000}, "faster", "cell_time"},
        {{1000, 500000}, {1020, 524000}, "unclear", "cell_time"},
        /* A sliver of a run decides nothing. */
        {{1000, 100}, {1000, 200}, "unclear", "cell_time"},
        {{0, 100}, {0, 200}, "unclear", "elapsed"},
        {{0, 0}, {300, 0}, "unclear", "elapsed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Measurement base = capture(cases[i].base[0], cases[i].base[1]);
        Measurement new = capture(cases[i].new[0], cases[i].new[1]);
        g_autoptr(json_t) comparison = verdict_json(base, new);
        g_autofree char *expected = g_strdup_printf("{'verdict': '%s', 'measure': {'id': '%s'}}",
                                                    cases[i].verdict, cases[i].measure);
        assert_holds(comparison, expected);
    }
}

static void the_message_gives_every_measure(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) comparison = verdict_json(capture(1000, 5000), capture(400, 5100));
    assert_string_equal(json_get_text(comparison, "message"),
                        "2.50x faster. Cell time went from 1.00 s to 400 ms. Allowing for noise, "
                        "the new code is between 1.88x faster and 3.33x faster. GPU busy time went "
                        "from 5.00 ms to 5.10 ms, which is within noise.");
}

static void untimed_reports_have_no_measure(void **state G_GNUC_UNUSED)
{
    Measurement base = {.tool = TOOL_NCU, .gpu.total_ns = 9000};
    Measurement new = {.tool = TOOL_NCU};
    g_autoptr(json_t) comparison = verdict_json(base, new);
    assert_holds(comparison, "{'verdict': 'unclear', 'measure': null, 'measures': []}");
}

/* Rows of the type that goes with `timing`, with the fields that `text` gives. */
static GArray *rows_of(Pool *pool, Timing timing, const char *text)
{
    const Shape *shape = timing == TIMING_SAMPLED ? &line_columns : &time_columns;
    shape = timing == TIMING_REPLAYED ? &gpu_launch_shape : shape;
    g_autoptr(json_t) given = parse(text);
    GArray *rows = g_array_set_size(pool_list(pool, shape->size), json_array_size(given));
    for (guint i = 0; i < rows->len; i++) {
        const json_t *row = json_array_get(given, i);
        for (const Field *field = shape->fields; field->name != NULL; field++) {
            void *member = G_STRUCT_MEMBER_P(list_item(rows, i), field->offset);
            if (field->type == FIELD_TEXT) {
                *(const char **)member = pool_text(pool, json_get_text(row, field->name));
            } else if (field->type == FIELD_INTEGER) {
                *(int64_t *)member = json_get_int(row, field->name);
            }
        }
    }
    return rows;
}

static void assert_changes(Timing timing, const char *base, const char *new, const char *expected)
{
    g_autoptr(Pool) pool = pool_create();
    Comparison comparison = comparison_of(pool, capture(0, 0), capture(0, 0));
    changes_add(pool, comparison.rows, &(Compared){"table", CHANGE_KERNEL, timing},
                (ComparedRows){rows_of(pool, timing, base), 1},
                (ComparedRows){rows_of(pool, timing, new), 1}, 0);
    changes_order(comparison.rows);
    g_autoptr(json_t) shown = struct_json(&comparison_shape, &comparison);
    assert_holds(json_object_get(shown, "rows"), expected);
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
