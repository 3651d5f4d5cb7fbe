#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"
#include "capture/journal.h"
#include "tests/unit/base/folder.h"
#include "tests/unit/report/expect.h"

#define JOURNAL "journal"
#define AT(second) "'1970-01-01T00:00:0" #second ".000000Z'"

static void note(CellChange change, const char *shell, int64_t at_s)
{
    journal_note(JOURNAL,
                 &(CellNews){.change = change, .shell = shell, .epoch_ns = at_s * NS_PER_S});
}

static void begin(const char *shell, const char *source, int64_t count, int64_t at_s)
{
    journal_note(JOURNAL, &(CellNews){.change = CELL_BEGAN,
                                      .shell = shell,
                                      .epoch_ns = at_s * NS_PER_S,
                                      .source = source,
                                      .execution_count = count});
}

static void run_cell(const char *source, int64_t count, int64_t start_s, int64_t end_s)
{
    begin("", source, count, start_s);
    note(CELL_ENDED, "", end_s);
}

static void assert_span(JournalSpan span, const char *expected)
{
    span.from_ns *= NS_PER_S;
    span.to_ns *= NS_PER_S;
    g_autoptr(json_t) read = journal_read(JOURNAL, &span);
    assert_holds(read, expected);
}

static void assert_between(int64_t from_s, int64_t to_s, const char *expected)
{
    assert_span((JournalSpan){.from_ns = from_s, .to_ns = to_s}, expected);
}

static void cells_are_clipped_and_earlier_sources_given_once(void **state G_GNUC_UNUSED)
{
    assert_between(0, 9, "{'cells': [], 'sources': []}");
    run_cell("def f():\n  1", 1, 0, 1);
    run_cell("def f():\n  1", 2, 1, 2);
    run_cell("f()", 3, 2, 5);
    run_cell(NULL, 0, 6, 8);
    run_cell("later", 4, 8, 9);
    assert_between(3, 7,
                   "{'sources': ['def f():\\n  1'], 'cells': ["
                   " {'source': 'f()', 'execution_count': 3, 'started': " AT(3) ", 'ended': " AT(
                       5) "},"
                          " {'source': '', 'execution_count': null, 'ended': " AT(7) "}]}");
    assert_between(5, 6, "{'cells': [], 'sources': ['def f():\\n  1', 'f()']}");
}

static void a_cell_with_no_end_lasts_until_the_next(void **state G_GNUC_UNUSED)
{
    note(CELL_ENDED, "", 0);
    begin("", "missed", 1, 1);
    begin("", "running", 2, 3);
    assert_between(0, 9, "{'cells': [{'ended': " AT(3) "}, {'ended': " AT(9) "}]}");
}

static void a_status_says_whether_the_span_holds_a_whole_run(void **state G_GNUC_UNUSED)
{
    run_cell("first", 1, 0, 2);
    begin("", "raises", 2, 2);
    note(CELL_RAISED, "", 2);
    note(CELL_ENDED, "", 3);
    begin("", "interrupted", 3, 3);
    note(CELL_INTERRUPTED, "", 3);
    note(CELL_ENDED, "", 4);
    run_cell("whole", 4, 4, 5);
    run_cell("last", 5, 5, 9);
    assert_between(1, 8,
                   "{'cells': [{'status': 'stopped'}, {'status': 'error'},"
                   " {'status': 'interrupted'}, {'status': 'ok'}, {'status': 'stopped'}]}");
    assert_span(
        (JournalSpan){.from_ns = 6, .to_ns = 8, .opened_by_cell = true, .last_status = "ok"},
        "{'cells': [{'status': 'ok'}]}");
}

static void a_subshells_cell_ends_no_other(void **state G_GNUC_UNUSED)
{
    begin("", "main", 1, 1);
    begin("side", "beside", 2, 2);
    note(CELL_RAISED, "side", 2);
    note(CELL_ENDED, "side", 3);
    note(CELL_ENDED, "", 6);
    assert_between(
        0, 9,
        "{'sources': ['beside'], 'cells': [{'source': 'main', 'status': 'ok', 'ended': " AT(
            6) "}]}");
    assert_span((JournalSpan){.to_ns = 9, .shell = "side"},
                "{'sources': ['main'], 'cells': [{'source': 'beside', 'status': 'error'}]}");
}

static void a_line_cut_short_costs_only_its_cell(void **state G_GNUC_UNUSED)
{
    run_cell("before", 1, 0, 1);
    begin("", "cut", 2, 1);
    assert_int_equal(truncate(JOURNAL, file_size(JOURNAL) - 4), 0);
    run_cell("after\xff", 3, 2, 3);
    assert_between(0, 9, "{'cells': [{'source': 'before'}, {'source': 'after\\ufffd'}]}");
}

static void past_the_limit_the_oldest_cells_go(void **state G_GNUC_UNUSED)
{
    g_autofree char *large = g_strnfill(LIMIT_CELL_SOURCES_BYTES * 2 / 3, '#');
    for (int i = 0; i < 7; i++) {
        run_cell(large, 1, 0, 1);
        assert_in_range(file_size(JOURNAL), 1, 2 * LIMIT_CELL_SOURCES_BYTES);
    }
    run_cell(large, 2, 1, 2);
    run_cell("last", 3, 2, 3);
    assert_between(0, 9, "{'cells': [{'execution_count': 2}, {'execution_count': 3}]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(cells_are_clipped_and_earlier_sources_given_once),
        TEST_IN_FOLDER(a_cell_with_no_end_lasts_until_the_next),
        TEST_IN_FOLDER(a_status_says_whether_the_span_holds_a_whole_run),
        TEST_IN_FOLDER(a_subshells_cell_ends_no_other),
        TEST_IN_FOLDER(a_line_cut_short_costs_only_its_cell),
        TEST_IN_FOLDER(past_the_limit_the_oldest_cells_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
