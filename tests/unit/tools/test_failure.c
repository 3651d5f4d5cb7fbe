#include <string.h>

#include "../unit.h"
#include "tools/failure.h"

static void known_failures_get_a_cause_and_a_fix(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"==ERROR== ERR_NVGPUCTRPERM - no permission\n==WARNING== No kernels were profiled.",
         "counters_forbidden", "NVreg_RestrictProfilingToAdminUsers=0"},
        {"Profiling failed because a driver resource was unavailable.", "counters_busy", "dcgmi"},
        {"==ERROR== InterprocessLockFailed", "temp_folder_unusable", "TMPDIR"},
        {"Failed to create directory \"/tmp/nvidia/nsight_systems\"", "temp_folder_unusable",
         "TMPDIR"},
        {"Cuda driver is not compatible with Nsight Compute.", "driver_incompatible", "2025.2.1"},
        {"Nsight Compute failed to connect to the CUDA driver", "driver_missing", "nvidia-smi"},
        {"Cannot lock GPU clock frequencies on MIG!", "clocks_not_lockable",
         "--clock-control none"},
        {"Failed to save memory for replay", "replay_memory", "fewer metrics"},
        {"==WARNING== No kernels were profiled.", "no_kernels", "filter"},
        {"CPU IP/backtrace sampling not supported, disabling.", "sampling_unavailable",
         "perf_event_paranoid"},
        {"The importer binary and its dependencies were not found.", "importer_missing",
         "QdstrmImporter"},
        {"Report was created in Nsight Systems version (2030.1), newer than yours",
         "report_too_new", "sqlite"},
        {"CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED", "profiler_conflict", "other profiler"},
        {"is missing required fields: CliSessionCommandUsed, SessionStopReason",
         "recording_unfinished", "TMPDIR"},
        {"Connection to Agent lost. This is most likely a bug.", "tool_died", "Restart"},
        {"SKIPPED: a.sqlite does not contain CUDA kernel data.", "no_kernels_traced",
         "CuptiUseRawGpuTimestamps"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = NULL;
        assert_true(failure_recognise(cases[i][0], &error));
        assert_string_equal(error->reason, cases[i][1]);
        assert_non_null(strstr(error->hint, cases[i][2]));
        assert_non_null(strstr(error->message, cases[i][0]));
    }
}

static void a_long_output_is_cut_to_what_tells(void **state G_GNUC_UNUSED)
{
    g_autofree char *noise = g_strnfill(100000, '\xff');
    g_autofree char *known = g_strconcat(noise, "\nsee ERR_NVGPUCTRPERM\n", noise, NULL);
    g_autoptr(Error) recognised = NULL;
    failure_explain(TOOL_NCU, "profile", known, &recognised);
    assert_non_null(strstr(recognised->message, "said: see ERR_NVGPUCTRPERM"));
    assert_in_range(g_utf8_strlen(recognised->message, -1), 1, 2200);

    g_autofree char *unknown = g_strconcat(noise, "last words", NULL);
    g_autoptr(Error) other = NULL;
    assert_false(failure_recognise(unknown, &other));
    assert_false(failure_explain(TOOL_NSYS, "start the capture", unknown, &other));
    assert_string_equal(other->reason, "tool_failed");
    assert_true(g_str_has_suffix(other->message, "last words"));
    assert_true(g_utf8_validate(other->message, -1, NULL));
}

static void an_exception_dump_is_cut_to_its_text(void **state G_GNUC_UNUSED)
{
    g_autoptr(Error) error = NULL;
    assert_true(
        failure_recognise("Status: AnalysisFailed\nItems {\n  Type: ErrorText\n  Value: "
                          "\"Multiple different definitions of the same VmTidToPidInfo\"\n}",
                          &error));
    assert_string_equal(error->reason, "recording_inconsistent");
    assert_null(strstr(error->message, "AnalysisFailed"));
}

static void a_launch_with_a_known_cause_is_not_tried_again(void **state G_GNUC_UNUSED)
{
    static const struct {
        ToolKind kind;
        const char *output;
        const char *reason;
        bool again;
    } cases[] = {
        {TOOL_NSYS, "End of file\n", "tool_died", true},
        {TOOL_NSYS, "/src/ProtobufComm/Client/ClientProxy.cpp(40): Throw", "tool_died", true},
        {TOOL_NSYS, "Agent launcher failed (timeout 75 sec).", "tool_died", true},
        {TOOL_NSYS, "\xff\nConnection to Agent lost.", "tool_died", true},
        {TOOL_NSYS, "No space left on device\nEnd of file\n", "disk_full", false},
        {TOOL_NSYS, "Unexpected End of file in config.ini\n", "tool_failed", true},
        {TOOL_NSYS, NULL, "tool_failed", true},
        {TOOL_NCU, "Broken pipe\n", "tool_failed", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = NULL;
        assert_false(failure_explain_launch(cases[i].kind, "start it", cases[i].output, &error));
        assert_string_equal(error->reason, cases[i].reason);
        assert_int_equal(failure_is_worth_another_start(cases[i].kind, error), cases[i].again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_failures_get_a_cause_and_a_fix),
        cmocka_unit_test(a_long_output_is_cut_to_what_tells),
        cmocka_unit_test(an_exception_dump_is_cut_to_its_text),
        cmocka_unit_test(a_launch_with_a_known_cause_is_not_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
