/* The flag rules, on the help of the installed tools. */
#include <string.h>

#include "../unit.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/proc.h"
#include "tools/flags.h"

#define ENABLE FLAGS_FOR_ENABLE
#define CAPTURE FLAGS_FOR_CAPTURE

/* The lists of the extension that Cellsight stands in for; "name/x" also has the short form -x. */
static const char nsys_refused[] = "help/h hotkey-capture session-new session stop-on-exit/x "
                                   "command-file wait run-as inherit-environment/n "
                                   "capture-range/c capture-range-end nvtx-capture/p "
                                   "force-overwrite/f duration/d delay/y kill";
static const char ncu_refused[] =
    "app-replay-buffer app-replay-match app-replay-mode check-exit-code chips config-file-path "
    "config-file force-overwrite/f help/h hostname import/i kill list-chips list-metrics "
    "list-rules list-sections list-sets log-file mode null-stdin open-in-ui profile-from-start "
    "query-metrics-collection query-metrics-mode query-metrics quiet range-filter "
    "range-replay-options rename-kernels-export replay-mode section-folder-restore version/v";
static const char ncu_enable_only[] =
    "apply-rules cache-control call-stack-type call-stack clock-control "
    "graph-profiling import-source injection-path-32 "
    "injection-path-64 max-connections metrics pm-sampling-buffer-size pm-sampling-interval "
    "pm-sampling-max-passes port/p preload-library rule section-folder-recursive section-folder "
    "section set source-folders support-32bit target-processes-filter target-processes verbose "
    "warp-sampling-buffer-size warp-sampling-interval warp-sampling-max-passes";
static const char ncu_filters[] =
    "devices filter-mode kernel-id kernel-name-base kernel-name/k launch-count/c "
    "launch-skip-before-match launch-skip/s nvtx-exclude";
static const char ncu_capture_only[] =
    "csv disable-extra-suffixes nvtx-include page "
    "print-details print-fp print-kernel-base print-metric-attribution print-metric-instances "
    "print-metric-name print-nvtx-rename print-rule-details print-source print-summary "
    "print-units rename-kernels-path rename-kernels resolve-source-file";

static Tool *installed(ToolKind kind)
{
    Tool *tool = tool_find(kind, NULL, NULL);
    if (tool == NULL) {
        print_message("%s is not installed\n", tool_name(kind));
        skip();
    }
    return tool;
}

/* "launch | capture | name", or "reason: message hint". With a tool, it also judges the values. */
static char *outcome(const Tool *tool, const Help *help, FlagUse use, const char *typed)
{
    g_autoptr(json_t) args = json_string(typed);
    g_autoptr(Error) error = NULL;
    g_auto(GStrv) words = flags_split(args, &error);
    g_auto(Flags) flags = {0};
    if (words == NULL || !(tool ? flags_parse(&flags, tool, use, words, &error)
                                : flags_sort(&flags, help, use, words, &error))) {
        return g_strdup_printf("%s: %s %s", error->reason, error->message, error->hint);
    }
    g_autofree char *launch = g_strjoinv(" ", flags.launch);
    g_autofree char *capture = g_strjoinv(" ", flags.capture);
    return g_strdup_printf("%s|%s|%s", launch, capture, flags.name ? flags.name : "");
}

static void expect(const Tool *tool, const Help *help, FlagUse use, const char *typed,
                   const char *pattern)
{
    g_autofree char *got = outcome(tool, help, use, typed);
    if (!g_pattern_match_simple(pattern, got)) {
        fail_msg("`%s` gave `%s`, not `%s`", typed, got, pattern);
    }
}

/* Long and short, with the value apart and attached, and the longest abbreviation if it has one. */
static GPtrArray *spellings(const Help *help, const char *name, const char *letter)
{
    const Option *option = help_find(help, name);
    bool valued = option == NULL || option->value != VALUE_NONE;
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(all, g_strconcat(name, valued ? "=/v" : "", NULL));
    g_ptr_array_add(all, g_strconcat(name, valued ? " /v" : "", NULL));
    if (letter != NULL) {
        g_ptr_array_add(all, g_strconcat("-", letter, valued ? "/v" : "", NULL));
        g_ptr_array_add(all, g_strconcat("-", letter, valued ? " /v" : "", NULL));
    }
    g_autofree char *shorter = g_strndup(name, strlen(name) - 1);
    if (option != NULL && help_complete(help, shorter, NULL) == option) {
        g_ptr_array_add(all, g_strconcat(shorter, valued ? "=/v" : "", NULL));
    }
    return all;
}

/* In the patterns, FLAG stands for the flag's full name. */
static void expect_of_each(ToolKind kind, const char *list, const char *on_enable,
                           const char *on_capture)
{
    g_autoptr(Tool) tool = installed(kind);
    g_autoptr(Help) help = help_load(tool, NULL);
    g_auto(GStrv) entries = g_strsplit(list, " ", 0);
    for (char **entry = entries; *entry != NULL; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "/", 2);
        g_autofree char *name = g_strconcat("--", parts[0], NULL);
        g_autoptr(GPtrArray) typed = spellings(help, name, parts[1]);
        for (unsigned i = 0; i < typed->len * 2; i++) {
            g_autoptr(GString) pattern = g_string_new(i % 2 ? on_capture : on_enable);
            g_string_replace(pattern, "FLAG", name, 0);
            expect(NULL, help, i % 2 ? CAPTURE : ENABLE, typed->pdata[i / 2], pattern->str);
        }
    }
}

static void refused_flags_say_why(void **state G_GNUC_UNUSED)
{
    const char *refused = "flag_refused: -* is refused: ?*. ?*";
    expect_of_each(TOOL_NSYS, nsys_refused, refused, refused);
    expect_of_each(TOOL_NCU, ncu_refused, refused, refused);
}

static void misplaced_flags_say_where_they_belong(void **state G_GNUC_UNUSED)
{
    const char *to_enable = "flag_misplaced: FLAG *when enabling: *enable*";
    const char *to_capture = "flag_misplaced: FLAG *when profiling cells*";
    expect_of_each(TOOL_NCU, ncu_enable_only, "FLAG*||", to_enable);
    expect_of_each(TOOL_NCU, ncu_capture_only, to_capture, "|FLAG*|");
    expect_of_each(TOOL_NCU, ncu_filters, "FLAG=/v||", "|FLAG=/v|");
    expect_of_each(TOOL_NCU, "disable-profiler-start-stop", "||", "||");
    expect_of_each(TOOL_NCU, "export/o", to_capture, "||/v");
    expect_of_each(TOOL_NSYS, "output/o", to_capture, "||/v");
    expect_of_each(TOOL_NSYS, "trace/t env-var/e nvtx-domain-exclude", "FLAG=/v||", to_enable);
    expect_of_each(TOOL_NSYS, "sample/s backtrace/b cpuctxsw", "|FLAG=/v|", "|FLAG=/v|");
    expect_of_each(TOOL_NSYS, "after-report-ready", "|FLAG=/v|", to_enable);
}

static void nsys_flags_are_read_as_nsys_reads_them(void **state G_GNUC_UNUSED)
{
    g_autoptr(Tool) nsys = installed(TOOL_NSYS);
    static const char *const cases[][2] = {
        {"  ", "||"},
        {"-tnvtx,osrt --stat true", "--trace=nvtx,osrt|--stats=true|"},
        {"--stats\u00a0true\r\n", "|--stats=true|"},
        {"--python-backtrace --cudabacktrace all", "--python-backtrace --cudabacktrace=all||"},
        {"-e 'A=b c' --wait=primary -n true -f false -c none", "--env-var=A=b c||"},
        {"--sample=cpu", "|--sample=cpu|"}, /* Works, though the help omits it. */
        {"--python-functions-trace=beside-the-notebook.json -tnvtx", "--python-f*||"},
        {"--python-backtrace cuda", "invalid_args: \"cuda\" is neither*"},
        {"python train.py", "invalid_args: \"python\" is neither*"},
        {"-e 'A", "invalid_args: *quotation*"},
        {"--tra=nvtx", "ambiguous_flag: *--trace, --trace-fork-before-exec*"},
        {"--trcae=nvtx", "unknown_flag: *Did you mean --trace?"},
        {"--python_sampling=true", "unknown_flag: *Did you mean --python-sampling?"},
        {"-Q", "unknown_flag: *"},
        {"--stats", "invalid_flag_value: --stats needs a value*"},
        {"--trace=", "invalid_flag_value: --trace needs a value*"},
        {"--stats=yes", "invalid_flag_value: --stats takes true or false*"},
        {"--trace=cuda,nvxt", "invalid_flag_value: *nvxt*'nvtx'*"},
        {"--sample=sometimes", "invalid_flag_value: *process-tree*"},
        {"--python-sampling-frequency=5000", "invalid_flag_value: *2000*"},
        {"--stats=true --stats=false", "invalid_flag_value: *more than once*"},
        {"--debug-symbols=here", "invalid_flag_value: *absolute*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        expect(nsys, NULL, ENABLE, cases[i][0], cases[i][1]);
    }
    expect(nsys, NULL, CAPTURE, "-o --stats=true", "invalid_flag_value: --output needs a value*");
    expect(nsys, NULL, CAPTURE, "-o a -o b", "invalid_flag_value: *twice*");
    expect(nsys, NULL, CAPTURE, "--gpu-metrics-frequency=100", "|--gpu-metrics-frequency=100|");
    assert_true(flags_supported(nsys, "--python-sampling"));
    assert_false(flags_supported(nsys, "--python"));
}

static void a_lost_agent_refuses_no_flag_and_is_ended(void **state G_GNUC_UNUSED)
{
    g_autoptr(Tool) nsys = installed(TOOL_NSYS);
    g_autofree char *folder = g_dir_make_tmp("flags-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "nsys", NULL);
    g_autofree char *real = g_shell_quote(nsys->path);
    g_autofree char *script = g_strdup_printf(
        "#!/bin/sh\n[ $1 = profile ] || exec %s \"$@\"\n"
        "sleep 60 >/dev/null 2>&1 &\necho $! >$0.pid\necho 'End of file' >&2\nexit 1\n",
        real);
    assert_true(g_file_set_contents_full(path, script, -1, 0, 0700, NULL));
    Tool faulty = {.kind = TOOL_NSYS, .path = path, .version = nsys->version};
    expect(&faulty, NULL, ENABLE, "-tnvtx", "--trace=nvtx||");
    g_autofree char *pid_file = g_strconcat(path, ".pid", NULL);
    g_autofree char *pid = NULL;
    assert_true(g_file_get_contents(pid_file, &pid, NULL, NULL));
    assert_true(proc_wait(proc_identify((pid_t)g_ascii_strtoll(pid, NULL, 10)), 10000));
    folder_remove(folder);
}

static void ncu_judges_the_values(void **state G_GNUC_UNUSED)
{
    g_autoptr(Tool) ncu = installed(TOOL_NCU);
    expect(ncu, NULL, ENABLE, "--set full --nvtx --call-stack", "--set=full --call-stack||");
    expect(ncu, NULL, ENABLE, "--set ful", "invalid_flag_value: *--list-sets*");
    expect(ncu, NULL, ENABLE, "--section Nope", "invalid_flag_value: *did not match any section*");
    expect(ncu, NULL, ENABLE, "--clock-control reset", "invalid_flag_value: *would exit*");
    expect(ncu, NULL, ENABLE, "--set full -k a -c2",
           "--set=full --kernel-name=a --launch-count=2||");
    expect(ncu, NULL, ENABLE, "--set full -k 'regex:('", "invalid_flag_value: *Invalid regex*");
    expect(ncu, NULL, ENABLE, "--devices x", "invalid_flag_value: *Invalid device*");
    expect(ncu, NULL, ENABLE, "--nvtx-include a/", "flag_misplaced: *enabling: *measure more*");
    expect(ncu, NULL, CAPTURE, "-c2 -k regex:a -oout",
           "|--launch-count=2 --kernel-name=regex:a|out");
    expect(ncu, NULL, CAPTURE, "--page=rwa", "invalid_flag_value: *--page*raw*");
    expect(ncu, NULL, CAPTURE, "--print-source sass", "invalid_flag_value: *requires --page*");
    expect(ncu, NULL, CAPTURE, "--csv=1", "invalid_flag_value: --csv takes no value*");
}

static void expect_bad_args(json_t *taken, const char *reason)
{
    g_autoptr(json_t) args = taken;
    g_autoptr(Error) error = NULL;
    g_auto(GStrv) words = flags_split(args, &error);
    assert_null(words);
    assert_string_equal(error->reason, reason);
}

static void args_are_text_of_bounded_size(void **state G_GNUC_UNUSED)
{
    g_autofree char *huge = g_strnfill(LIMIT_ARGS_BYTES, 'x');
    expect_bad_args(json_string(huge), "args_too_long");
    expect_bad_args(json_pack("[s]", huge), "args_too_long");
    expect_bad_args(json_integer(1), "invalid_args");
    expect_bad_args(json_pack("[s, i]", "-c", 1), "invalid_args");
    expect_bad_args(json_stringn("a\0b", 3), "invalid_args");

    g_autoptr(json_t) args = json_string("-e \"A=$(id) `id`\" # a comment");
    g_auto(GStrv) words = flags_split(args, NULL);
    assert_int_equal(g_strv_length(words), 2);
    assert_string_equal(words[1], "A=$(id) `id`");
}

static void chosen_flags_replace_defaults(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) defaults = g_strsplit("--sample=none --samples=2 --csv", " ", 0);
    g_auto(GStrv) chosen = g_strsplit("--sample=cpu", " ", 0);
    g_auto(GStrv) merged = flags_merge(defaults, chosen);
    g_autofree char *text = g_strjoinv(" ", merged);
    assert_string_equal(text, "--samples=2 --csv --sample=cpu");
    assert_string_equal(flags_value(merged, "--sample"), "cpu");
    assert_string_equal(flags_value(merged, "--csv"), "");
    assert_null(flags_value(merged, "--cs"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refused_flags_say_why),
        cmocka_unit_test(misplaced_flags_say_where_they_belong),
        cmocka_unit_test(nsys_flags_are_read_as_nsys_reads_them),
        cmocka_unit_test(a_lost_agent_refuses_no_flag_and_is_ended),
        cmocka_unit_test(ncu_judges_the_values),
        cmocka_unit_test(args_are_text_of_bounded_size),
        cmocka_unit_test(chosen_flags_replace_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
