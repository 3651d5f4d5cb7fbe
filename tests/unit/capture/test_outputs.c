#include "base/limits.h"
#include "capture/wire/outputs.h"
#include "tests/unit/report/expect.h"

#define DISPLAY "{'data': {'text/plain': '%s'}, 'transient': {'display_id': '%d'}}"
#define STREAM "{'name': '%s', 'text': '%s'}"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outputs, outputs_destroy)

G_GNUC_PRINTF(3, 4) static void add(Outputs *outputs, const char *type, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = g_strdelimit(g_strdup_vprintf(format, values), "'", '"');
    va_end(values);
    g_auto(Message) message = {.type = type, .content = g_bytes_new_take(text, strlen(text))};
    outputs_add(outputs, &message);
}

static void assert_outputs(Outputs *outputs, const char *expected)
{
    g_autoptr(json_t) list = outputs_to_json(outputs);
    assert_holds(list, expected);
}

static void assert_cut_at_the_limit(Outputs *outputs)
{
    g_autoptr(json_t) list = outputs_to_json(outputs);
    g_autofree char *text = json_to_text(list);
    assert_in_range(strlen(text), 1, LIMIT_CELL_OUTPUT_BYTES + KIB);
    assert_non_null(strstr(text, "left out"));
}

static void neighbouring_pieces_of_a_stream_are_joined(void **state G_GNUC_UNUSED)
{
    g_autoptr(Outputs) outputs = outputs_create();
    add(outputs, "stream", STREAM, "stdout", "a");
    add(outputs, "status", "{'execution_state': 'busy'}");
    add(outputs, "stream", STREAM, "stderr", "");
    add(outputs, "stream", "{'name': 7, 'text': 'x'}");
    add(outputs, "stream", "not JSON");
    add(outputs, "stream", STREAM, "stdout", "b");
    add(outputs, "stream", STREAM, "stderr", "c");
    add(outputs, "execute_result", "{'data': {'text/plain': '1'}, 'execution_count': 4}");
    assert_outputs(outputs, "[{'name': 'stdout', 'text': 'ab'}, {'name': 'stderr', 'text': 'c'},"
                            " {'output_type': 'execute_result', 'execution_count': 4}]");
}

static void an_update_reaches_each_showing_of_its_display(void **state G_GNUC_UNUSED)
{
    g_autoptr(Outputs) outputs = outputs_create();
    add(outputs, "display_data", DISPLAY, "old", 1);
    add(outputs, "display_data", DISPLAY, "other", 2);
    add(outputs, "display_data", DISPLAY, "old", 1);
    add(outputs, "update_display_data", DISPLAY, "new", 1);
    add(outputs, "update_display_data", DISPLAY, "unseen", 3);
    assert_outputs(outputs, "[{'data': {'text/plain': 'new'}},"
                            " {'data': {'text/plain': 'other'}}, {'data': {'text/plain': 'new'}}]");
}

static void a_clear_may_wait_for_the_next_output(void **state G_GNUC_UNUSED)
{
    g_autoptr(Outputs) outputs = outputs_create();
    add(outputs, "stream", STREAM, "stdout", "a");
    add(outputs, "clear_output", "{'wait': true}");
    assert_outputs(outputs, "[{'text': 'a'}]");
    add(outputs, "stream", STREAM, "stdout", "b");
    assert_outputs(outputs, "[{'text': 'b'}]");
    add(outputs, "clear_output", "{'wait': false}");
    assert_outputs(outputs, "[]");
}

static void a_flood_of_small_outputs_is_cut(void **state G_GNUC_UNUSED)
{
    g_autoptr(Outputs) outputs = outputs_create();
    for (int i = 0; i < 20000; i++) {
        add(outputs, "display_data", "{}");
    }
    assert_cut_at_the_limit(outputs);
    add(outputs, "clear_output", "{}");
    add(outputs, "stream", STREAM, "stdout", "room again");
    assert_outputs(outputs, "[{'text': 'room again'}]");
}

static void updates_count_towards_the_limit(void **state G_GNUC_UNUSED)
{
    g_autofree char *large = g_strnfill(LIMIT_CELL_OUTPUT_BYTES / 3, 'x');
    g_autoptr(Outputs) apart = outputs_create();
    g_autoptr(Outputs) repeated = outputs_create();
    for (int id = 0; id < 4; id++) {
        add(apart, "display_data", DISPLAY, "", id);
        add(apart, "update_display_data", DISPLAY, large, id);
        add(repeated, "display_data", DISPLAY, "", 0);
    }
    add(repeated, "update_display_data", DISPLAY, large, 0);
    assert_cut_at_the_limit(apart);
    assert_cut_at_the_limit(repeated);
}

static void a_display_may_be_updated_for_ever(void **state G_GNUC_UNUSED)
{
    g_autofree char *large = g_strnfill(LIMIT_CELL_OUTPUT_BYTES / 3, 'x');
    g_autoptr(Outputs) outputs = outputs_create();
    add(outputs, "display_data", DISPLAY, "", 1);
    for (int frame = 0; frame < 4; frame++) {
        add(outputs, "update_display_data", DISPLAY, large, 1);
    }
    add(outputs, "update_display_data", DISPLAY, "last", 1);
    assert_outputs(outputs, "[{'data': {'text/plain': 'last'}}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbouring_pieces_of_a_stream_are_joined),
        cmocka_unit_test(an_update_reaches_each_showing_of_its_display),
        cmocka_unit_test(a_clear_may_wait_for_the_next_output),
        cmocka_unit_test(a_flood_of_small_outputs_is_cut),
        cmocka_unit_test(updates_count_towards_the_limit),
        cmocka_unit_test(a_display_may_be_updated_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
