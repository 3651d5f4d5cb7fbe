/* What an import makes of a capture's cells. */
#include "../unit.h"
#include "base/clock.h"
#include "sample_index.h"
#include "tests/unit/report/as_json.h"

/* One cell from 100 to 200 ms, and one from 800 to 900 ms. */
static const char two_cells[] =
    "[{\"source\": \"\\nx = slow()\\ny = 2\", \"execution_count\": 3, \"cell_id\": \"a\","
    "  \"started\": \"" SAMPLE_START ".1Z\", \"ended\": \"" SAMPLE_START ".2Z\"},"
    " {\"source\": \"%%time\\n# Why\\nshow()\","
    "  \"started\": \"" SAMPLE_START ".8Z\", \"ended\": \"" SAMPLE_START ".9Z\"}]";

static void assert_json(const json_t *value, const char *key, const char *expected)
{
    g_autofree char *text = json_to_text(json_object_get(value, key));
    assert_string_equal(text, expected);
}

static void test_gpu_time_goes_to_the_cell_that_launched_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index =
        sample_open(ADD_CALLS "VALUES (99000000, 99001000, 1), (150000000, 150001000, 2), "
                              "(500000000, 500001000, 3);" ADD_KERNELS
                              "VALUES (100000000, 190000000, 7, 1), (180000000, 850000000, 8, 2),"
                              " (850000000, 860000000, 7, 3)",
                    two_cells, NULL);
    g_autoptr(json_t) summary = summary_json((Subject){.nsys = index}, REPORT_WHOLE);
    const json_t *first = json_array_get(json_object_get(summary, "cells"), 0);
    const json_t *second = json_array_get(json_object_get(summary, "cells"), 1);
    assert_string_equal(json_get_text(first, "name"), "[3] x = slow()");
    assert_int_equal(json_get_int(first, "total_ns"), 100 * NS_PER_MS);
    assert_int_equal(json_get_int(first, "gpu_ns"), 750 * NS_PER_MS);
    assert_string_equal(json_get_text(second, "name"), "show()");
    assert_int_equal(json_get_int(second, "gpu_ns"), 0);
    assert_json(summary, "focus", "{\"start_ns\":100000000,\"end_ns\":900000000}");

    g_autoptr(json_t) rows = table_json((Subject){.nsys = index}, "cells",
                                        (ReportWindow){150 * NS_PER_MS, 300 * NS_PER_MS}, -1);
    assert_int_equal(json_array_size(rows), 1);
    assert_int_equal(json_get_int(json_array_get(rows, 0), "total_ns"), 50 * NS_PER_MS);
    assert_int_equal(json_get_int(json_array_get(rows, 0), "gpu_ns"), 150 * NS_PER_MS);
}

static void test_time_between_cells_is_not_idle_time(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index =
        sample_open(ADD_KERNELS "VALUES (100000000, 200000000, 7, 1), (800000000, 820000000, 7, 2)",
                    two_cells, NULL);
    g_autoptr(json_t) summary = summary_json((Subject){.nsys = index}, REPORT_WHOLE);
    const json_t *idle = json_array_get(json_object_get(summary, "findings"), 1);
    assert_string_equal(json_get_text(idle, "id"), "gpu_idle");
    assert_int_equal(json_get_int(idle, "cost_ns"), 80 * NS_PER_MS);
}

#define SAMPLES(count, frames)                                                                     \
    WITH_NUMBERS(count)                                                                            \
    "INSERT INTO NVTX_EVENTS SELECT (SELECT count(*) FROM NVTX_EVENTS) * 1000000 + n * 1000000, "  \
    "NULL, 34, NULL, '{\"Python Periodic Sampling\": {\"Frames\": [" frames "]}}' FROM numbers;"
#define FRAME(file, line, function)                                                                \
    "{\"File\": \"" file "\", \"Line\": " #line ", \"Function\": \"" function "\"}"

/* The names that ipykernel's get_file_name gives to these sources. */
#define CELL_FILE "/tmp/ipykernel_9/597113594.py"
#define EARLIER_FILE "/tmp/ipykernel_9/1868951400.py"
#define EARLIER_SOURCE "\"def slow():\\n    return 'é'\""
#define IN_CELL FRAME(CELL_FILE, 1, "&lt;module&gt;")

static void test_samples_count_for_the_innermost_line_of_a_cell(void **state G_GNUC_UNUSED)
{
    g_autoptr(NsysIndex) index = sample_open(
        SAMPLES(5, FRAME(EARLIER_FILE, 2, "&lt;genexpr&gt;") "," FRAME(EARLIER_FILE, 2,
                                                                       "slow") "," IN_CELL)
            SAMPLES(3, FRAME("/env/site-packages/numpy/core.py", 9, "dot") "," IN_CELL) SAMPLES(
                2, FRAME("/env/site-packages/cellsight/kernel/magics.py", 1, "stop") "," IN_CELL)
                SAMPLES(9, FRAME("/start.py", 1, "hook") "," FRAME(
                               "/env/site-packages/ipykernel/app.py", 1, "run")),
        two_cells, "[\"unused = 1\", " EARLIER_SOURCE "]");
    g_autoptr(json_t) rows = table_json((Subject){.nsys = index}, "python_lines", REPORT_WHOLE, -1);
    g_autofree char *table = json_to_text(rows);
    assert_string_equal(
        table,
        "[{\"file\":\"Earlier cell\",\"line\":2,\"function\":\"slow\",\"source\":\"return 'é'\","
        "\"samples\":5,\"share\":0.625,\"total_ns\":5000000,\"waiting_ns\":0,\"gpu_ns\":0,\"gpu_"
        "estimated\":false},"
        "{\"file\":\"Cell [3]\",\"line\":2,\"function\":\"<module>\",\"source\":\"x = slow()\","
        "\"samples\":3,\"share\":0.375,\"total_ns\":3000000,\"waiting_ns\":0,\"gpu_ns\":0,\"gpu_"
        "estimated\":false}]");
    g_autoptr(json_t) used = json_array();
    for (size_t i = 0; i < index_count(index, SECTION_SOURCES); i++) {
        const Source *source = index_source(index, i);
        if (source->earlier) {
            json_array_append_new(used, json_text(index_text(index, source->text)));
        }
    }
    g_autofree char *sources = json_to_text(used);
    assert_string_equal(sources, "[" EARLIER_SOURCE "]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gpu_time_goes_to_the_cell_that_launched_it),
        cmocka_unit_test(test_time_between_cells_is_not_idle_time),
        cmocka_unit_test(test_samples_count_for_the_innermost_line_of_a_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
