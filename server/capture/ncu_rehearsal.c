#include "capture/ncu_rehearsal.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "capture/ncu_cut.h"
#include "capture/ncu_filters.h"
#include "capture/ncu_log.h"
#include "tools/failure.h"
#include "tools/gpu_probe.h"
#include "tools/machine.h"

/* ncu waits its turn while another one replays a launch on this machine. The provisioner waits
 * a minute for all the checks. */
#define REHEARSAL_MS 40000
/* Enabling checks, and the restart that follows checks again: one pass serves both. */
#define PASS_LASTS_MS 60000
/* Relative paths in the flags mean the kernel's folder. */
#define IN_FOLDER "cd \"$0\" 2>/dev/null; exec \"$@\""

static struct {
    char *what;
    int64_t deadline;
} last_pass;
G_LOCK_DEFINE_STATIC(last_pass);

static bool has_just_passed(const char *what)
{
    G_LOCK(last_pass);
    bool passed = g_strcmp0(last_pass.what, what) == 0 && deadline_left_ms(last_pass.deadline) > 0;
    G_UNLOCK(last_pass);
    return passed;
}

static void note_pass(const char *what)
{
    G_LOCK(last_pass);
    g_free(last_pass.what);
    last_pass.what = g_strdup(what);
    last_pass.deadline = deadline_after_ms(PASS_LASTS_MS);
    G_UNLOCK(last_pass);
}

/* These would pass our launch over, or wait for processes that never come. */
static bool would_spoil(const char *flag)
{
    return ncu_is_filter(flag) || g_str_has_prefix(flag, "--nvtx-") ||
           g_str_has_prefix(flag, "--target-processes-filter") ||
           g_str_has_prefix(flag, "--communicator") || g_str_has_prefix(flag, "--lockstep-") ||
           g_str_has_prefix(flag, "--metric-distribution-");
}

static GStrv build_command(const Tool *ncu, char *const *flags, const json_t *kernel,
                           const char *report)
{
    g_autofree char *export = ncu_export_flag(report);
    g_autofree char *self = process_own_executable();
    const char *folder = json_get_text(kernel, "cwd");
    const char *const before[] = {"/bin/sh", "-c",          IN_FOLDER, folder ? folder : ".",
                                  ncu->path, NCU_NO_CONFIG, export};
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(before); i++) {
        g_strv_builder_add(argv, before[i]);
    }
    for (char *const *flag = flags; *flag != NULL; flag++) {
        if (!would_spoil(*flag)) {
            g_strv_builder_add(argv, *flag);
        }
    }
    g_strv_builder_add(argv, self);
    g_strv_builder_add(argv, GPU_PROBE_COMMAND);
    /* It takes the first of a list. A context on each GPU would cost their users memory. */
    const char *devices = flags_value(flags, "--devices");
    g_strv_builder_add(argv, devices ? devices : "0");
    return g_strv_builder_end(argv);
}

static GStrv build_environment(char *const *env, const char *folder)
{
    GStrv changes = g_strdupv((char **)env);
    const char *tmpdir = g_environ_getenv(changes, "TMPDIR");
    return machine_ncu_lock_usable(tmpdir ? tmpdir : g_get_tmp_dir())
               ? changes
               : g_environ_setenv(changes, "TMPDIR", folder, true);
}

static bool explain_timeout(const Tool *ncu, char *const *flags, Error **error)
{
    g_autofree char *fix = ncu_locks_clocks(flags) ? ncu_clocks_fix(ncu) : NULL;
    g_autofree char *hint =
        g_strjoin(" ", "Try again once no other ncu is profiling on this machine.", fix, NULL);
    return error_set(error, ERROR_TIMEOUT, "tool_timeout", hint,
                     "ncu did not profile one empty GPU kernel within %d seconds, and was killed.",
                     REHEARSAL_MS / 1000);
}

static bool run_in(const char *folder, const Tool *ncu, char *const *flags, const json_t *kernel,
                   char *const *env, Error **error)
{
    g_autofree char *report = g_build_filename(folder, "rehearsal.ncu-rep", NULL);
    g_auto(GStrv) argv = build_command(ncu, flags, kernel, report);
    g_auto(GStrv) changes = build_environment(env, folder);
    ProcessSpec spec = {.argv = (const char *const *)argv,
                        .env = (const char *const *)changes,
                        .timeout_ms = REHEARSAL_MS};
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) failure = NULL;
    if (!process_run(&spec, &result, &failure)) {
        return failure->kind == ERROR_TIMEOUT ? explain_timeout(ncu, flags, error)
                                              : error_propagate(error, failure);
    }
    g_autofree char *words = process_result_text(&result);
    if (result.status == 0 && file_size(report) > 0) {
        return true;
    }
    if (result.status == 0 && strstr(words, "==ERROR==") == NULL) {
        g_message("ncu could not be tried before the restart: %.1000s", words);
        return true;
    }
    g_autofree char *cause = ncu_log_cause(words);
    failure_explain(TOOL_NCU, "profile it", cause, error);
    return error_prefix(error, "ncu was tried on one empty GPU kernel, and failed. ");
}

bool ncu_rehearse(const Tool *ncu, char *const *flags, const json_t *kernel, char *const *env,
                  Error **error)
{
    g_autofree char *typed = g_strjoinv("\n", (char **)flags);
    g_autofree char *what = g_strjoin("\n", ncu->path, typed, json_get_text(kernel, "id"), NULL);
    if (has_just_passed(what)) {
        return true;
    }
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "ncu-rehearsal-XXXXXX", NULL);
    if (g_mkdtemp(folder) == NULL) {
        return error_set_errno(error, errno, "Cannot make a folder in %s", g_get_tmp_dir());
    }
    bool passed = run_in(folder, ncu, flags, kernel, env, error);
    folder_remove(folder);
    if (passed) {
        note_pass(what);
    }
    return passed;
}
