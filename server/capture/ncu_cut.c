#include "capture/ncu_cut.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/process.h"
#include "capture/ncu.h"
#include "tools/failure.h"

/* An import reads the whole growing report, which may have gigabytes. */
#define IMPORT_MS (INT64_C(30) * 60 * 1000)
/* ncu applies its rules, and writes a result, after the launch has returned. */
#define SETTLE_ATTEMPTS 20
#define SETTLE_US 250000
#define MESSAGE_LINES_MAX 20
#define DECIMAL 10

/* The capture flags that choose launches; the others shape what is printed. */
static const char *const filter_prefixes[] = {
    "--devices", "--filter-mode", "--kernel-", "--launch-", "--nvtx-", NULL,
};

char *ncu_growing_report(const Session *session)
{
    return g_build_filename(session->folder, "growing.ncu-rep", NULL);
}

char *ncu_export_flag(const char *file)
{
    g_autofree char *escaped = tool_escape_path(file);
    return g_strconcat("--export=", escaped, NULL);
}

/* In a file, so that a later daemon can finish the capture. */
static char *mark_file(const Capture *capture)
{
    return g_build_filename(capture->folder, "log-offset", NULL);
}

bool ncu_mark_start(const Session *session, Capture *capture, Error **error)
{
    g_autofree char *file = mark_file(capture);
    g_autofree char *offset = g_strdup_printf("%" G_GINT64_FORMAT, file_size(session->log_file));
    return file_replace(file, offset, error);
}

static char *read_log_since_start(const Session *session, const Capture *capture)
{
    g_autofree char *file = mark_file(capture);
    g_autofree char *offset = file_read_tail(file, KIB);
    int64_t bytes = file_size(session->log_file) - g_ascii_strtoll(offset, NULL, DECIMAL);
    return file_read_tail(session->log_file, CLAMP(bytes, 0, LIMIT_TOOL_OUTPUT_BYTES));
}

static GPtrArray *find_all(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_ptr_array_add(found, g_match_info_fetch(match, 0));
    }
    return found;
}

static unsigned count_matches(const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) found = find_all(pattern, text);
    return found->len;
}

/* ncu's errors and warnings, from a log that also has its progress and the kernel's output. */
static char *pick_complaints(const char *log)
{
    g_autoptr(GPtrArray) lines = find_all("==(ERROR|WARNING)==.*", log);
    g_ptr_array_set_size(lines, (int)MIN(lines->len, MESSAGE_LINES_MAX));
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

/* Runs ncu on the report `from`; with `to`, exports what `flags` match. */
static bool import(const Session *session, const char *from, char *const *flags, const char *to,
                   ProcessResult *result, Error **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(argv, g_strdup(session->tool->path));
    g_ptr_array_add(argv, g_strdup(NCU_NO_CONFIG));
    g_ptr_array_add(argv, g_strconcat("--import=", from, NULL));
    for (; *flags != NULL; flags++) {
        g_ptr_array_add(argv, g_strdup(*flags));
    }
    if (to != NULL) {
        unlink(to);
        g_ptr_array_add(argv, ncu_export_flag(to));
    }
    g_ptr_array_add(argv, NULL);
    ProcessSpec spec = {.argv = (const char *const *)argv->pdata, .timeout_ms = IMPORT_MS};
    if (!process_run(&spec, result, error)) {
        return false;
    }
    g_autofree char *words = process_result_text(result);
    return (result->status == 0 && (to == NULL || file_size(to) > 0)) ||
           failure_explain(TOOL_NCU, to ? "write the report" : "print the report", words, error);
}

/* Exports the launches in the capture's range, once all of the `profiled` ones have arrived. */
static bool export_range(const Session *session, Capture *capture, unsigned profiled,
                         const char *to, Error **error)
{
    g_autofree char *growing = ncu_growing_report(session);
    g_autofree char *include = g_strconcat("--nvtx-include=" NCU_DOMAIN "@", capture->id, NULL);
    for (int attempt = 1;; attempt++) {
        g_auto(ProcessResult) result = {0};
        g_autoptr(Error) failure = NULL;
        bool written = import(session, growing, (char *[]){include, NULL}, to, &result, &failure);
        unsigned exported = written ? count_matches("Exported launch", result.out) : 0;
        bool whole = exported >= profiled || result.truncated;
        if (whole || attempt == SETTLE_ATTEMPTS || (!written && failure->kind == ERROR_TIMEOUT)) {
            if (written && !whole) {
                g_autofree char *note = g_strdup_printf(
                    "ncu profiled %u launches, but the report has only %u.", profiled, exported);
                capture_tell(capture, note);
            }
            return written || error_propagate(error, failure);
        }
        g_usleep(SETTLE_US);
    }
}

static bool is_filter(const char *flag)
{
    for (const char *const *prefix = filter_prefixes; *prefix != NULL; prefix++) {
        if (g_str_has_prefix(flag, *prefix)) {
            return true;
        }
    }
    return false;
}

static GStrv printing_flags(const Capture *capture)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **flag = capture->flags; *flag != NULL; flag++) {
        if (!is_filter(*flag)) {
            g_strv_builder_add(builder, *flag);
        }
    }
    return g_strv_builder_end(builder);
}

/* A step of its own: beside our range, a second --nvtx-include would add launches, and the counts
 * of --launch-skip-before-match would begin at the session's first capture. */
static char *apply_filters(const Session *session, Capture *capture, const char *whole)
{
    g_autofree char *file = g_build_filename(capture->folder, "filtered.ncu-rep", NULL);
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) error = NULL;
    if (import(session, whole, capture->flags, file, &result, &error)) {
        unlink(whole);
        return g_steal_pointer(&file);
    }
    /* The measurements may have taken minutes; a mistyped filter is not to cost them. */
    g_autofree char *note = g_strdup_printf("%s The report keeps all the launches of the capture.",
                                            g_str_equal(error->reason, "no_kernels")
                                                ? "No GPU kernel matches the filter flags."
                                                : error->message);
    capture_tell(capture, note);
    return g_strdup(whole);
}

static void tell_printed(const Session *session, Capture *capture, char *const *flags,
                         const char *file)
{
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) error = NULL;
    bool printed = import(session, file, flags, NULL, &result, &error);
    capture_tell(capture, printed ? g_strchomp(result.out) : error->message);
    capture_tell(capture,
                 result.truncated ? "The rest is left out; `ncu --import` prints it." : "");
}

static void tell_size(Capture *capture, int64_t bytes)
{
    g_autofree char *size = g_format_size((guint64)bytes);
    g_autofree char *note = g_strdup_printf(
        "ncu's growing report for this kernel now takes %s in %s. A restart frees it.", size,
        g_get_tmp_dir());
    capture_tell(capture, note);
}

static bool explain_emptiness(const char *complaints, Error **error)
{
    if (strstr(complaints, "==ERROR==") != NULL) {
        return failure_explain(TOOL_NCU, "profile the GPU kernels", complaints, error);
    }
    return error_set(error, ERROR_UNPROCESSABLE, "no_kernels", FIX_NO_KERNELS,
                     "No GPU kernel was profiled during the capture, so there is no report.%s%s",
                     *complaints ? " The tool said: " : "", complaints);
}

/* Exports the capture's range, or says why there is nothing in it. */
static bool cut_whole(const Session *session, Capture *capture, const char *to, Error **error)
{
    g_autofree char *growing = ncu_growing_report(session);
    g_autofree char *log = read_log_since_start(session, capture);
    unsigned profiled = count_matches("==PROF== Profiling .*100%", log);
    if (profiled == 0 && file_size(growing) <= 0) {
        /* What has kept ncu from ever profiling, it may have said only once. */
        g_autofree char *all = file_read_tail(session->log_file, LIMIT_TOOL_OUTPUT_BYTES);
        g_autofree char *own = pick_complaints(log);
        g_autofree char *earlier = pick_complaints(all);
        return explain_emptiness(*own ? own : earlier, error);
    }
    g_autofree char *complaints = pick_complaints(log);
    g_autoptr(Error) failure = NULL;
    if (!export_range(session, capture, profiled, to, &failure)) {
        bool empty = g_str_equal(failure->reason, "no_kernels") || strstr(complaints, "==ERROR==");
        return empty ? explain_emptiness(complaints, error) : error_propagate(error, failure);
    }
    capture_tell_warning(capture, complaints);
    capture_tell(capture, complaints);
    return true;
}

char *ncu_cut(const Session *session, Capture *capture, Error **error)
{
    g_autofree char *whole = g_build_filename(capture->folder, "report.ncu-rep", NULL);
    if (!cut_whole(session, capture, whole, error)) {
        return NULL;
    }
    g_auto(GStrv) printing = printing_flags(capture);
    bool filtered = g_strv_length(printing) < g_strv_length(capture->flags);
    char *file = filtered ? apply_filters(session, capture, whole) : g_strdup(whole);
    if (printing[0] != NULL) {
        tell_printed(session, capture, printing, file);
    }
    g_autofree char *growing = ncu_growing_report(session);
    tell_size(capture, MAX(file_size(growing), 0));
    return file;
}
