/* From a stream to a report, to an export, to an index: a job joins at its file's format. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "report/import/job.h"
#include "report/import/nsys/build.h"
#include "report/index/index.h"
#include "report/index/index_file.h"
#include "tools/failure.h"

#define STREAM_FILE "input.qdstrm"
#define REPORT_FILE "input.nsys-rep"
#define EXPORT_FILE "export.sqlite"

/* Where each stage ends, by its usual share of the time. */
#define CONVERTED 0.4
#define EXPORTED 0.85
#define PERCENT 100.0
#define DECIMAL 10

/* Reads the percentages in a tool's progress bar, which may be split between pieces. */
typedef struct {
    Job *job;
    int number;
} Meter;

static void meter_take(void *data, const char *bytes, size_t size)
{
    Meter *meter = data;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '%') {
            job_progress(meter->job, meter->number / PERCENT);
        }
        bool goes_on = g_ascii_isdigit(bytes[i]) && meter->number < PERCENT;
        meter->number = goes_on ? meter->number * DECIMAL + (bytes[i] - '0') : 0;
    }
}

/* Both tools open their input for writing, so they only ever get a copy. */
static bool copy_input(const Job *job, const char *copy, Error **error)
{
    g_autoptr(GMappedFile) input = g_mapped_file_new(job->file, false, NULL);
    g_auto(Fd) fd = input ? open(copy, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE_PRIVATE) : -1;
    return (fd >= 0 &&
            fd_write_all(fd, g_mapped_file_get_contents(input), g_mapped_file_get_length(input))) ||
           error_set_errno(error, errno, "Cannot copy %s into the cache", job->name);
}

static bool explain_failure(const Job *job, const ProcessResult *result, Error **error)
{
    g_autofree char *output = process_result_text(result);
    g_autofree char *valid = g_utf8_make_valid(output, -1);
    g_autoptr(GRegex) bars = g_regex_new("\\r?(Processing )?\\[[= ]*\\d+% *\\]", 0, 0, NULL);
    g_autofree char *words = g_strstrip(g_regex_replace_literal(bars, valid, -1, 0, "", 0, NULL));
    if (failure_recognise(words, error)) {
        return error_prefix(error, "Cannot read %s. ", job->name);
    }
    if (strstr(words, "magic number mismatch") || strstr(words, "File is corrupted")) {
        return identify_fail_truncated(job->file, error);
    }
    if (strstr(words, "disk is full")) {
        return error_set_errno(error, ENOSPC, "Cannot export %s into the cache", job->name);
    }
    if (g_regex_match_simple("protobuf|proto.*(pars|deserial)|(pars|deserial).*proto", words,
                             G_REGEX_CASELESS, 0)) {
        return error_set(error, ERROR_UNPROCESSABLE, "report_too_new",
                         "Upgrade Nsight Systems, or run `nsys export --type sqlite` where the "
                         "report was recorded and open the result.",
                         "%s is probably too new for Nsight Systems %s, which said: %s", job->name,
                         job->tool.version, words);
    }
    g_autofree char *doing = g_strconcat("read ", job->name, NULL);
    return failure_explain(TOOL_NSYS, doing, words, error);
}

static bool run_tool(Job *job, const char *const *argv, const char *product, Error **error)
{
    Meter meter = {.job = job};
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {.argv = argv, .on_output = meter_take, .data = &meter};
    if (!job_run(job, spec, &result, error)) {
        return false;
    }
    return (result.status == 0 && file_size(product) > 0) || explain_failure(job, &result, error);
}

static bool convert_stream(Job *job, Error **error)
{
    job_begin_stage(job, "converting", CONVERTED);
    const char *argv[] = {job->importer, "-i", STREAM_FILE, "-o", REPORT_FILE, NULL};
    bool converted = copy_input(job, STREAM_FILE, error) && run_tool(job, argv, REPORT_FILE, error);
    unlink(STREAM_FILE);
    return converted;
}

/* `stacks_flag` may be NULL. */
static bool run_export(Job *job, const char *stacks_flag, Error **error)
{
    g_autofree char *tables = nsys_export_tables();
    g_autofree char *tables_flag = g_strconcat("--tables=", tables, NULL);
    const char *argv[] = {job->tool.path,
                          "export",
                          ("--output=" EXPORT_FILE),
                          "--type=sqlite",
                          tables_flag,
                          stacks_flag ? stacks_flag : REPORT_FILE,
                          stacks_flag ? REPORT_FILE : NULL,
                          NULL};
    unlink(EXPORT_FILE);
    return run_tool(job, argv, EXPORT_FILE, error);
}

/* Exports with the first of the flags from `*flag` on that this nsys has, and moves `*flag` to it.
 * Older versions, such as 2024.3, have none, and always write JSON. */
static bool export_report(Job *job, const char *const **flag, Error **error)
{
    for (;; ++*flag) {
        g_autoptr(Error) failure = NULL;
        if (run_export(job, **flag, &failure)) {
            return true;
        }
        g_autofree char *refusal = g_strconcat("unrecognised option '", **flag, NULL);
        if (!**flag || !strstr(failure->message, refusal)) {
            return error_propagate(error, failure);
        }
    }
}

static bool index_export(Job *job, const char *file, Error **error)
{
    g_autofree char *export = g_canonicalize_filename(file, NULL);
    return nsys_import(export, IMPORT_INDEX_FILE, &job->source, error) ||
           error_prefix(error, "Cannot read %s. ", job->name);
}

/* Whether the report has Python samples, of which the import could read none. */
static bool lacks_stacks(void)
{
    g_autoptr(NsysIndex) index = nsys_open(IMPORT_INDEX_FILE, NULL);
    bool lacks = index && index->overview.losses[LOSS_UNREADABLE_SAMPLE] > 0;
    for (size_t i = 0; lacks && i < index_count(index, SECTION_THREADS); i++) {
        lacks = index_thread(index, i)->python_samples.count == 0;
    }
    return lacks;
}

static bool import_report(Job *job, Error **error)
{
    /* Python's stacks need one of these. Blobs take nsys a small part of the time that JSON does.
     */
    static const char *const stacks_flags[] = {"--include-blobs=true", "--include-json=true", NULL};
    const char *const *flag = stacks_flags;
    job_begin_stage(job, "exporting", EXPORTED);
    if ((job->format == FORMAT_NSYS_REPORT && !copy_input(job, REPORT_FILE, error)) ||
        !export_report(job, &flag, error)) {
        return false;
    }
    job_begin_stage(job, "indexing", 1);
    if (!index_export(job, EXPORT_FILE, error)) {
        return false;
    }
    /* Another version of nsys may lay its blobs out in a way that we do not know. */
    if (flag == stacks_flags && lacks_stacks()) {
        flag++;
        return export_report(job, &flag, error) && index_export(job, EXPORT_FILE, error);
    }
    return true;
}

bool job_import_nsys(Job *job, Error **error)
{
    if (job->format == FORMAT_NSYS_EXPORT) {
        job_begin_stage(job, "indexing", 1);
        return index_export(job, job->file, error);
    }
    return (job->format != FORMAT_NSYS_STREAM || convert_stream(job, error)) &&
           import_report(job, error);
}
