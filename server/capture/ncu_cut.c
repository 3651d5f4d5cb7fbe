#include "capture/ncu_cut.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/process.h"
#include "capture/ncu_filters.h"
#include "capture/ncu_log.h"
#include "capture/state.h"
#include "tools/failure.h"
#include "tools/ncu_framing.h"

/* An import reads the whole growing report, which may have gigabytes. */
#define IMPORT_MS (INT64_C(30) * 60 * 1000)
/* ncu applies its rules, and writes a result, after the launch has returned. */
#define NEXT_WRITE_MS 5000
#define QUIET_US 200000
#define EXPORTS_MAX 20
#define COPY_CHUNK_BYTES (64 * MIB)
#define DECIMAL 10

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

/* Copies the growing report, less a last block that ncu has only begun to write. False if there is
 * no such block. The copy is what is mapped, since ncu may do anything to its own file. */
static bool copy_whole_blocks(const char *growing, const char *copy)
{
    g_auto(Fd) from = open(growing, O_RDONLY | O_CLOEXEC);
    g_auto(Fd) to = open(copy, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE_PRIVATE);
    while (sendfile(to, from, NULL, COPY_CHUNK_BYTES) > 0) {
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(copy, false, NULL);
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : g_bytes_new(NULL, 0);
    size_t whole = ncu_report_whole_bytes(bytes);
    return whole < g_bytes_get_size(bytes) && ftruncate(to, (off_t)whole) == 0;
}

/* Exports the launches in the capture's range that are in the growing report by now. */
static bool export_arrived(const Session *session, const Capture *capture, const char *to,
                           unsigned *exported, Error **error)
{
    g_autofree char *growing = ncu_growing_report(session);
    g_autofree char *copy = g_build_filename(capture->folder, "whole-blocks.ncu-rep", NULL);
    g_autofree char *include = g_strconcat("--nvtx-include=" NCU_DOMAIN "@", capture->id, NULL);
    char *const flags[] = {include, NULL};
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) failure = NULL;
    bool written = import(session, growing, flags, to, &result, &failure);
    if (!written && g_str_equal(failure->reason, "tool_failed") &&
        copy_whole_blocks(growing, copy)) {
        process_result_finish(&result);
        g_clear_pointer(&failure, error_destroy);
        written = import(session, copy, flags, to, &result, &failure);
    }
    unlink(copy);
    *exported = result.truncated ? UINT_MAX : ncu_log_count_exported(result.out);
    return written || error_propagate(error, failure);
}

/* Waits until ncu has added to a report of `bytes`, and paused. False if it adds nothing. */
static bool await_growth(const Session *session, const char *growing, int64_t bytes)
{
    int64_t deadline = deadline_after_ms(NEXT_WRITE_MS);
    while (file_size(growing) == bytes) {
        if (deadline_left_ms(deadline) == 0 || !proc_is_alive(session->launcher)) {
            return file_size(growing) != bytes;
        }
        g_usleep(QUIET_US);
    }
    do {
        bytes = file_size(growing);
        g_usleep(QUIET_US);
    } while (file_size(growing) != bytes && deadline_left_ms(deadline) > 0);
    return true;
}

/* Exports the launches in the capture's range, once all of the `profiled` ones have arrived. */
static bool export_range(const Session *session, Capture *capture, unsigned profiled,
                         const char *to, Error **error)
{
    g_autofree char *growing = ncu_growing_report(session);
    g_autoptr(Error) failure = NULL;
    unsigned exported = 0;
    for (int attempt = 1;; attempt++) {
        int64_t bytes = file_size(growing);
        bool sound = export_arrived(session, capture, to, &exported, &failure) ||
                     g_str_equal(failure->reason, "no_kernels");
        if ((sound && exported >= profiled) || (!sound && failure->kind == ERROR_TIMEOUT) ||
            attempt == EXPORTS_MAX || !await_growth(session, growing, bytes)) {
            break;
        }
        g_clear_pointer(&failure, error_destroy);
    }
    if (failure != NULL && profiled > 0 && g_str_equal(failure->reason, "no_kernels")) {
        return error_set(error, ERROR_UNPROCESSABLE, "launches_unwritten",
                         "Capture again with one more launch at the end, which pushes the others "
                         "out of ncu's buffer.",
                         "ncu profiled %u launch%s, but has written none of them in full.",
                         profiled, profiled == 1 ? "" : "es");
    }
    if (failure == NULL && exported < profiled) {
        g_autofree char *note = g_strdup_printf(
            "ncu profiled %u launches, but the report has only %u: it had not written the rest in "
            "full.",
            profiled, exported);
        capture_tell(capture, note);
    }
    return failure == NULL || error_propagate(error, failure);
}

static GStrv printing_flags(const Capture *capture)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **flag = capture->flags; *flag != NULL; flag++) {
        if (!ncu_is_filter(*flag)) {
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

static bool explain_emptiness(const Session *session, const char *complaints, Error **error)
{
    if (strstr(complaints, "==ERROR==") != NULL) {
        return failure_explain(TOOL_NCU, "profile the GPU kernels", complaints, error);
    }
    g_autofree char *filters = ncu_describe_filters(session);
    return error_set(
        error, ERROR_UNPROCESSABLE, "no_kernels", FIX_NO_KERNELS,
        "No GPU kernel was profiled during the capture, so there is no report.%s%s%s%s",
        *filters ? " " : "", filters, *complaints ? " The tool said: " : "", complaints);
}

/* Exports the capture's range, or says why there is nothing in it. */
static bool cut_whole(const Session *session, Capture *capture, const char *to, Error **error)
{
    g_autofree char *growing = ncu_growing_report(session);
    g_autofree char *log = read_log_since_start(session, capture);
    unsigned profiled = ncu_log_count_profiled(log);
    if (profiled == 0 && file_size(growing) <= 0) {
        /* What has kept ncu from ever profiling, it may have said only once. */
        g_autofree char *all = file_read_tail(session->log_file, LIMIT_TOOL_OUTPUT_BYTES);
        g_autofree char *own = ncu_log_complaints(log);
        g_autofree char *earlier = ncu_log_complaints(all);
        return explain_emptiness(session, *own ? own : earlier, error);
    }
    g_autofree char *complaints = ncu_log_complaints(log);
    g_autoptr(Error) failure = NULL;
    if (!export_range(session, capture, profiled, to, &failure)) {
        bool empty = g_str_equal(failure->reason, "no_kernels") || strstr(complaints, "==ERROR==");
        return empty ? explain_emptiness(session, complaints, error)
                     : error_propagate(error, failure);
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
    g_autofree char *filters = ncu_describe_filters(session);
    capture_tell(capture, filters);
    g_autofree char *growing = ncu_growing_report(session);
    tell_size(capture, MAX(file_size(growing), 0));
    return file;
}
