#include "tools/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "tools/failure.h"

#define CHECK_TIMEOUT_MS 60000
/* Either capability makes an administrator in the driver's eyes. */
#define CAP_SYS_ADMIN_BIT 21
#define CAP_PERFMON_BIT 38
#define HEXADECIMAL 16

static char *read_text(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static char *first_group(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *machine_driver_version(void)
{
    g_autofree char *text = read_text("/proc/driver/nvidia/version");
    return first_group("^NVRM.* (\\d+\\.\\d+[.\\d]*) ", text);
}

bool machine_check_driver(const Tool *ncu, Error **error)
{
    const char *argv[] = {
        ncu->path, "--config-file=off", "--clock-control=none", "/bin/sh", "-c", ":", NULL};
    g_auto(ProcessResult) result = {0};
    if (!process_run(&(ProcessSpec){.argv = argv, .timeout_ms = CHECK_TIMEOUT_MS}, &result,
                     error)) {
        return false;
    }
    g_autofree char *words = process_result_text(&result);
    g_autoptr(Error) known = NULL;
    if (failure_recognise(words, &known)) {
        /* The shared lock is worked around at launch. */
        return g_str_equal(known->reason, "no_kernels") ||
               g_str_equal(known->reason, "temp_folder_unusable") || error_propagate(error, known);
    }
    return result.status == 0 || failure_explain(TOOL_NCU, "launch a program", words, error);
}

/* The loader's error names only the first; asked to trace, it lists them all. */
static char *missing_libraries(const char *program)
{
    ProcessSpec spec = {.argv = (const char *const[]){program, NULL},
                        .env = (const char *const[]){"LD_TRACE_LOADED_OBJECTS=1", NULL},
                        .timeout_ms = CHECK_TIMEOUT_MS};
    g_auto(ProcessResult) result = {0};
    process_run(&spec, &result, NULL);
    GString *names = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(result.out, "\n", 0);
    for (char **line = lines; *line != NULL; line++) {
        g_autofree char *name = first_group("(\\S+) => not found", *line);
        if (name != NULL && strstr(names->str, name) == NULL) {
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", name);
        }
    }
    return g_string_free(names, false);
}

bool machine_check_importer(const char *importer, Error **error)
{
    const char *argv[] = {importer, "--version", NULL};
    g_auto(ProcessResult) result = {0};
    if (!process_run(&(ProcessSpec){.argv = argv, .timeout_ms = CHECK_TIMEOUT_MS}, &result,
                     error)) {
        return false;
    }
    if (result.status == 0) {
        return true;
    }
    g_autofree char *missing = missing_libraries(importer);
    if (*missing != '\0') {
        return error_set(error, ERROR_UNPROCESSABLE, "importer_missing",
                         "Install what is missing, or put its folder on LD_LIBRARY_PATH. Slim "
                         "images need `apt-get install libdw1 libelf1 libcap2`, or `dnf install "
                         "elfutils-libs libcap`.",
                         "%s cannot start without %.1000s, so nsys leaves a .qdstrm file and no "
                         "report.",
                         importer, missing);
    }
    g_autofree char *words = process_result_text(&result);
    return error_set(
        error, ERROR_UNPROCESSABLE, "importer_missing", "Install Nsight Systems again.",
        "`%s --version` failed with status %d: %.1000s", importer, result.status, words);
}

bool machine_counters_allowed(const char *params, const char *status)
{
    g_autofree char *admin_only = first_group("^RmProfilingAdminOnly:\\s*(\\d+)", params);
    g_autofree char *mask = first_group("^CapEff:\\s*([0-9a-f]+)", status);
    uint64_t capabilities = mask ? g_ascii_strtoull(mask, NULL, HEXADECIMAL) : 0;
    uint64_t admin = (UINT64_C(1) << CAP_SYS_ADMIN_BIT) | (UINT64_C(1) << CAP_PERFMON_BIT);
    return admin_only == NULL || g_str_equal(admin_only, "0") || (capabilities & admin) != 0;
}

bool machine_check_counters(Error **error)
{
    g_autofree char *params = read_text("/proc/driver/nvidia/params");
    g_autofree char *status = read_text("/proc/self/status");
    return machine_counters_allowed(params, status) ||
           error_set(error, ERROR_UNPROCESSABLE, "counters_forbidden", FIX_COUNTERS,
                     "The driver keeps the GPU's performance counters for administrators "
                     "(RmProfilingAdminOnly), so Nsight Compute would fail with ERR_NVGPUCTRPERM.");
}

bool machine_check_sampling(Error **error)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    g_auto(Fd) fd = (Fd)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0) {
        return true;
    }
    const char *cause = g_strerror(errno);
    g_autofree char *level = g_strstrip(read_text("/proc/sys/kernel/perf_event_paranoid"));
    return error_set(error, ERROR_UNPROCESSABLE, "sampling_unavailable", FIX_SAMPLING,
                     "perf_event_open fails (%s; perf_event_paranoid is %s), so the CPU cannot be "
                     "sampled. GPU tracing still works.",
                     cause, *level ? level : "unknown");
}

bool machine_check_nvtx(const char *python, const char *const *env, Error **error)
{
    /* A bare name is to be looked up on the PATH of `env`. */
    const char *argv[] = {"env", python, "-c", "from nvtx import start_range", NULL};
    ProcessSpec spec = {
        .argv = strchr(python, '/') ? argv + 1 : argv, .env = env, .timeout_ms = CHECK_TIMEOUT_MS};
    g_auto(ProcessResult) result = {0};
    if (!process_run(&spec, &result, error)) {
        return false;
    }
    const char *last_line = strrchr(g_strchomp(result.err), '\n');
    return result.status == 0 ||
           error_set(error, ERROR_UNPROCESSABLE, "nvtx_missing",
                     "Run `%pip install nvtx` in the notebook.",
                     "Nsight Compute needs the nvtx package, which %s cannot import: %.300s",
                     python, last_line ? last_line + 1 : result.err);
}

static bool is_usable(const char *path, int mode)
{
    return access(path, mode) == 0 || errno == ENOENT;
}

bool machine_ncu_lock_usable(const char *temp_folder)
{
    g_autofree char *vendor = g_build_filename(temp_folder, "nvidia", NULL);
    g_autofree char *folder = g_build_filename(vendor, "nsight_compute", NULL);
    /* Older versions keep the lock in the temporary folder itself. */
    g_autofree char *old_lock = g_build_filename(temp_folder, "nsight-compute-lock", NULL);
    g_autoptr(GDir) locks = g_dir_open(folder, 0, NULL);
    bool usable = is_usable(old_lock, W_OK) && is_usable(folder, W_OK | X_OK) &&
                  (locks != NULL || is_usable(vendor, W_OK | X_OK));
    for (const char *name = NULL; locks != NULL && (name = g_dir_read_name(locks)) != NULL;) {
        g_autofree char *lock = g_build_filename(folder, name, NULL);
        usable = usable && is_usable(lock, W_OK);
    }
    return usable;
}
