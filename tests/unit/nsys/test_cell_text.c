/* The editor's numbers for the lines that IPython compiles, and which of them await. */
#include "../unit.h"
#include "report/import/nsys/cell_text.h"
#include "report/loop_end.h"

static void test_numbers_skip_what_ipython_joins_or_drops(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *source;
        uint32_t above;
        uint32_t compiled;
        uint32_t number;
    } cases[] = {
        {"\n \nx = 1", 0, 1, 3},
        {"!a \\\n b \\\n c\nx = 1", 0, 2, 4},
        {"!a \\\r\n b\r\nx = 1", 0, 2, 3},
        {"if y:\n    files = !ls \\\n      -l\nx = 1", 0, 3, 4},
        {"y = 1 + \\\n 2\nx = 1", 0, 3, 3},
        {"y = (7\n % 2 \\\n + 1)\nx = 1", 0, 4, 4},
        {"y = '''\n!a \\\n b'''\nx = 1", 0, 4, 4},
        {"%%nsys\n%%time\n\n%env a \\\n b\nx = 1", 2, 2, 6},
        {"x = 1", 0, 3, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        CellText text;
        cell_text_init(&text, cases[i].source);
        assert_int_equal(cell_text_number(&text, cases[i].above, cases[i].compiled),
                         cases[i].number);
        cell_text_finish(&text);
    }
}

static void test_only_the_top_level_suspends_a_cell(void **state G_GNUC_UNUSED)
{
    CellText text;
    cell_text_init(&text, "async def f():\n\n    await g()\nprint('await')  # await\n"
                          "for i in x:\n    await f()\nasync with y: pass");
    for (uint32_t line = 1; line <= text.count; line++) {
        assert_int_equal(text.lines[line].awaits, line >= 6);
    }
    cell_text_finish(&text);
}

static void test_the_end_of_a_loop_goes_to_its_last_if(void **state G_GNUC_UNUSED)
{
    const char *source = "def f(x):\n  for a in x:\n    if a:\n      g()\n\n  return 1\n"
                         "def ff(x):\n  for a in x:\n    if a: g()\n    g()\n"
                         "def h(x):\n  for a in x:\n    if a: g()\n  while x:\n    if a: g()\n"
                         "for a in x:\n  if a: g()";
    assert_int_equal(loop_end_line(source, "f"), 3);
    assert_int_equal(loop_end_line(source, "ff"), 0);
    assert_int_equal(loop_end_line(source, "h"), 0);
    assert_int_equal(loop_end_line(source, "<module>"), 17);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_skip_what_ipython_joins_or_drops),
        cmocka_unit_test(test_the_end_of_a_loop_goes_to_its_last_if),
        cmocka_unit_test(test_only_the_top_level_suspends_a_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
