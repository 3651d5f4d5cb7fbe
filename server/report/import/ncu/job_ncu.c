/* Has ncu print a report's pages as CSV, and reads them. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "report/import/job.h"
#include "report/import/ncu/ncu_pages.h"
#include "tools/failure.h"
#include "tools/ncu_framing.h"

#define PAGE_FILE "page.csv"
#define PAGE_FLAGS_MAX 8

/* Where each stage ends, by its usual share of the time. */
#define LAUNCHES_READ 0.4
#define SECTIONS_READ 0.9

typedef struct {
    const char *flags[PAGE_FLAGS_MAX];
} Page;

/* A page can be far larger than its report, so it goes to a file. */
typedef struct {
    Fd fd;
    int failure;
} Spool;

static void spool_take(void *data, const char *bytes, size_t size)
{
    Spool *spool = data;
    if (spool->failure == 0 && !fd_write_all(spool->fd, bytes, size)) {
        spool->failure = errno;
    }
}

/* ncu has one message for a report that is cut short and for one that is too new. */
static bool explain_failure(const Job *job, const ProcessResult *result, Error **error)
{
    g_autoptr(GBytes) report = ncu_map_file(job->file);
    if (report != NULL && ncu_report_whole_bytes(report) < g_bytes_get_size(report)) {
        return identify_fail_truncated(job->file, error);
    }
    g_autoptr(GBytes) page = ncu_map_file(PAGE_FILE);
    g_autofree char *messages = page ? ncu_page_messages(page) : NULL;
    g_autofree char *words =
        process_result_text(&(ProcessResult){.out = messages, .err = result->err});
    if (g_regex_match_simple("incompatib|newer|version.*not supported", words,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        return error_set(
            error, ERROR_UNPROCESSABLE, "report_too_new",
            "Set ncu.installationPath to the version that recorded it, or a newer one.",
            "%s is too new for Nsight Compute %s, or damaged. The tool said: %s", job->name,
            job->tool.version, words);
    }
    g_autofree char *doing = g_strconcat("read ", job->name, NULL);
    return failure_explain(TOOL_NCU, doing, words, error);
}

static GBytes *print_page(const Job *job, Page page, Error **error)
{
    const char *command[] = {job->tool.path, "--config-file=off", "--import", job->file,
                             "--csv",        "--print-units=base"};
    const char *argv[G_N_ELEMENTS(command) + PAGE_FLAGS_MAX + 1] = {0};
    memcpy((void *)argv, (void *)command, sizeof command);
    memcpy((void *)(argv + G_N_ELEMENTS(command)), (void *)page.flags, sizeof page.flags);

    g_auto(Fd) fd = open(PAGE_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE_PRIVATE);
    Spool spool = {.fd = fd, .failure = fd < 0 ? errno : 0};
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {.argv = argv, .on_output = spool_take, .data = &spool};
    bool printed = job_run(job, spec, &result, error) &&
                   (result.status == 0 || explain_failure(job, &result, error));
    GBytes *bytes = printed && spool.failure == 0 ? ncu_map_file(PAGE_FILE) : NULL;
    if (printed && bytes == NULL) {
        error_set_errno(error, spool.failure ? spool.failure : ENOMEM,
                        "Cannot keep ncu's reading of %s in the cache", job->name);
    }
    unlink(PAGE_FILE);
    return bytes;
}

static int create_index(void)
{
    return open(IMPORT_INDEX_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE_PRIVATE);
}

static bool fail_to_write(const Job *job, Error **error)
{
    return error_set_errno(error, errno, "Cannot write the index of %s", job->name);
}

static bool import_report(Job *job, Error **error)
{
    job_begin_stage(job, "reading launches", LAUNCHES_READ);
    g_autoptr(GBytes) raw = print_page(job, (Page){{"--page=raw"}}, error);
    if (raw == NULL) {
        return false;
    }
    job_begin_stage(job, "reading sections", SECTIONS_READ);
    /* Every row repeats the kernel's name, which in full can have thousands of characters. */
    const Page page = {{"--page=details", "--print-details=all", "--print-metric-name=label-name",
                        "--print-kernel-base=function"}};
    g_autoptr(GBytes) details = print_page(job, page, error);
    if (details == NULL) {
        return false;
    }
    job_begin_stage(job, "indexing", 1);
    g_auto(Fd) fd = create_index();
    return (fd >= 0 && ncu_write_index(raw, details, fd)) || fail_to_write(job, error);
}

static bool read_code(const Job *job, const char *view, Pool *pool, LaunchCode *code, Error **error)
{
    g_autofree char *skip = g_strdup_printf("--launch-skip=%" PRId64, job->launch);
    g_autoptr(GBytes) page =
        print_page(job, (Page){{"--page=source", view, skip, "--launch-count=1"}}, error);
    if (page != NULL) {
        *code = ncu_parse_source(pool, page);
    }
    return page != NULL;
}

static bool import_source(Job *job, Error **error)
{
    g_autoptr(Pool) pool = pool_create();
    LaunchCode code = {0};
    if (!read_code(job, "--print-source=cuda,sass", pool, &code, error) ||
        (code.files->len == 0 && !read_code(job, "--print-source=sass", pool, &code, error))) {
        return false;
    }
    g_auto(Fd) fd = create_index();
    return (fd >= 0 && ncu_write_source(fd, &code)) || fail_to_write(job, error);
}

bool job_import_ncu(Job *job, Error **error)
{
    return job->launch == IMPORT_WHOLE_REPORT ? import_report(job, error)
                                              : import_source(job, error);
}
