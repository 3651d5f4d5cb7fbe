#include "capture/ncu.h"

#include <string.h>

#include "base/json.h"
#include "capture/ncu_cut.h"
#include "capture/ncu_log.h"
#include "capture/ncu_rehearsal.h"
#include "capture/state.h"
#include "tools/machine.h"

#define STEPS "__import__('_cellsight_kernel').steps"
/* In the command line of ncu and of its wrapper scripts, and of no other process. */
#define INCLUDE_FLAG "--nvtx-include=" NCU_DOMAIN "@" NCU_COLLECTING_RANGE

static bool is_python(const char *program)
{
    g_autofree char *name = g_path_get_basename(program ? program : "");
    return strstr(name, "python") != NULL || strstr(name, "pypy") != NULL;
}

static GStrv environment_of(const json_t *kernel)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (json_object_get(kernel, "env"), name, value) {
        g_autofree char *entry = g_strconcat(name, "=", json_string_value(value), NULL);
        g_strv_builder_add(env, entry);
    }
    return g_strv_builder_end(env);
}

static bool check_nvtx(const json_t *kernel, char *const *env, Error **error)
{
    const char *program = json_string_value(json_array_get(json_object_get(kernel, "argv"), 0));
    /* Which Python a wrapper starts is its secret; the first capture will tell. */
    return !is_python(program) || machine_check_nvtx(program, (const char *const *)env, error);
}

static bool check(const Tool *tool, const Flags *flags, const json_t *kernel, Error **error)
{
    const char *language = json_get_text(kernel, "language");
    if (language == NULL || g_ascii_strcasecmp(language, "python") != 0) {
        return error_set(error, ERROR_UNPROCESSABLE, "kernel_not_python",
                         "Use Nsight Systems, which profiles any language.",
                         "Nsight Compute can capture only in a Python kernel.");
    }
    g_auto(GStrv) env = environment_of(kernel);
    return machine_check_driver(tool, error) && machine_check_counters(error) &&
           check_nvtx(kernel, env, error) && ncu_rehearse(tool, flags->launch, kernel, env, error);
}

static void wrap(const Session *session, const json_t *kernel, json_t *argv, json_t *env)
{
    /* The shared lock keeps two users' replays off one GPU, so it is given up only if need be. */
    const char *tmpdir = json_get_text(json_object_get(kernel, "env"), "TMPDIR");
    if (!machine_ncu_lock_usable(tmpdir ? tmpdir : g_get_tmp_dir())) {
        json_object_set_new(env, "TMPDIR", json_text(session->folder));
    }
    g_autofree char *growing = ncu_growing_report(session);
    g_autofree char *export = ncu_export_flag(growing);
    /* One cudaProfilerStop() in a cell or a library would otherwise empty every later capture. */
    g_autoptr(json_t) ours =
        json_pack("[o, s, s, s, s, o]", json_text(session->tool->path), NCU_NO_CONFIG,
                  "--disable-profiler-start-stop", "--nvtx", INCLUDE_FLAG, json_text(export));
    g_autoptr(json_t) flags = json_from_strv(session->flags);
    json_array_extend(argv, ours);
    json_array_extend(argv, flags);
}

static bool is_part_of_ncu(const Session *session G_GNUC_UNUSED, Proc proc)
{
    return proc_has_argument(proc, INCLUDE_FLAG);
}

/* The kernel shares ncu's process group, so an interrupt must find it alone or end both. */
static bool runs_python(Proc proc)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", proc.pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    return is_python(program);
}

static char *opening_step(const Session *session G_GNUC_UNUSED, const char *report_id)
{
    return g_strdup_printf(STEPS ".synchronize() and " STEPS ".open_range('%s')", report_id);
}

static char *closing_step(const Session *session G_GNUC_UNUSED, const char *report_id G_GNUC_UNUSED)
{
    return g_strdup(STEPS ".synchronize() and " STEPS ".close_range()");
}

static char *finish(Session *session, Capture *capture, Error **error)
{
    capture_release(session, capture);
    return ncu_cut(session, capture, error);
}

const Backend ncu_backend = {
    .needs_steps = true,
    .check = check,
    .wrap = wrap,
    .is_part_of_tool = is_part_of_ncu,
    .may_be_kernel = runs_python,
    .opening_step = opening_step,
    .closing_step = closing_step,
    .start = ncu_mark_start,
    .finish = finish,
    .explain_end = ncu_explain_end,
};
