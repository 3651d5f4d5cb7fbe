#include <signal.h>

#include "base/clock.h"
#include "base/process.h"
#include "tests/unit/unit.h"

#define PATIENCE_MS 60000
#define SHELL(...)                                                                                 \
    .argv = (const char *const[])                                                                  \
    {                                                                                              \
        "sh", "-c", __VA_ARGS__, NULL                                                              \
    }
/* Prints the id of a child of its own, which holds its pipes. */
#define LEAVES_A_CHILD "sleep 120 & echo $!"

static bool is_running(const char *printed_pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/stat", strtol(printed_pid, NULL, 10));
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, ") Z") == NULL;
}

static void words_and_variables_arrive_as_they_are(void **state G_GNUC_UNUSED)
{
    ProcessSpec spec = {
        SHELL("cat; printf %s \"$1\"; printf %s \"$A\" >&2; exit 3", "sh", "$(x) 'y' *"),
        .env = (const char *const[]){"A=b=c", NULL},
        .timeout_ms = PATIENCE_MS,
    };
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    assert_int_equal(result.status, 3);
    assert_string_equal(result.out, "$(x) 'y' *");
    assert_string_equal(result.err, "b=c");
    assert_false(result.truncated);
}

static void a_child_inherits_no_ignored_signal(void **state G_GNUC_UNUSED)
{
    ProcessSpec spec = {SHELL("kill -USR1 $$"), .timeout_ms = PATIENCE_MS};
    (void)signal(SIGUSR1, SIG_IGN);
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    assert_int_equal(result.status, 128 + SIGUSR1);
}

static void assert_fails(const ProcessSpec *spec, const char *reason)
{
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) error = NULL;
    assert_false(process_run(spec, &result, &error));
    assert_string_equal(error->reason, reason);
}

static void a_missing_program_is_an_error(void **state G_GNUC_UNUSED)
{
    const char *const argv[] = {"/no/such/program", NULL};
    assert_fails(&(ProcessSpec){.argv = argv, .timeout_ms = PATIENCE_MS}, "program_failed");
}

static void the_deadline_holds_whatever_the_child_does(void **state G_GNUC_UNUSED)
{
    const char *const scripts[] = {"trap '' TERM; sleep 120", "exec sleep 120 >&- 2>&-", "yes"};
    int64_t deadline = deadline_after_ms(PATIENCE_MS);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        assert_fails(&(ProcessSpec){SHELL(scripts[i]), .timeout_ms = 200}, "tool_timeout");
    }
    assert_true(deadline_left_ms(deadline) > 0);
}

static void cancel_on_output(void *cancel, const char *bytes G_GNUC_UNUSED,
                             size_t size G_GNUC_UNUSED)
{
    cancel_request(cancel);
}

static void cancelling_ends_the_children_too(void **state G_GNUC_UNUSED)
{
    g_autoptr(Cancel) cancel = cancel_create();
    ProcessSpec spec = {
        SHELL(LEAVES_A_CHILD "; wait"),
        .timeout_ms = PATIENCE_MS,
        .cancel = cancel,
        .on_output = cancel_on_output,
        .data = cancel,
    };
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) error = NULL;
    assert_false(process_run(&spec, &result, &error));
    assert_string_equal(error->reason, "cancelled");
    for (int64_t deadline = deadline_after_ms(PATIENCE_MS); is_running(result.out);) {
        assert_true(deadline_left_ms(deadline) > 0);
        g_usleep(1000);
    }
}

/* As nsys leaves its agent. */
static void a_child_left_behind_is_neither_awaited_nor_ended(void **state G_GNUC_UNUSED)
{
    ProcessSpec spec = {SHELL(LEAVES_A_CHILD), .timeout_ms = PATIENCE_MS};
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    assert_true(is_running(result.out));
    kill((pid_t)strtol(result.out, NULL, 10), SIGKILL);
}

static void count_output(void *total, const char *bytes G_GNUC_UNUSED, size_t size)
{
    *(size_t *)total += size;
}

static void output_past_the_cap_is_seen_but_not_kept(void **state G_GNUC_UNUSED)
{
    size_t total = 0;
    ProcessSpec spec = {
        SHELL("yes e | head -c 300000 >&2; yes o | head -c 300000"),
        .timeout_ms = PATIENCE_MS,
        .output_bytes_max = 3,
        .on_output = count_output,
        .data = &total,
    };
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    assert_string_equal(result.out, "o\no");
    assert_string_equal(result.err, "e\ne");
    assert_true(result.truncated);
    assert_int_equal(total, 300000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_and_variables_arrive_as_they_are),
        cmocka_unit_test(a_child_inherits_no_ignored_signal),
        cmocka_unit_test(a_missing_program_is_an_error),
        cmocka_unit_test(the_deadline_holds_whatever_the_child_does),
        cmocka_unit_test(cancelling_ends_the_children_too),
        cmocka_unit_test(a_child_left_behind_is_neither_awaited_nor_ended),
        cmocka_unit_test(output_past_the_cap_is_seen_but_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
