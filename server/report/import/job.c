#include "report/import/job.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"

/* The smallest change in progress that is worth telling the parent. */
#define PROGRESS_STEP 0.01
/* Kernels and requests come before an import. */
#define IMPORT_NICENESS 5
/* A tool may add a file while its folder is being emptied. */
#define REMOVE_ATTEMPTS 100
#define UMASK_PRIVATE 0077

static char *path_from_json(const json_t *fields, const char *key)
{
    return g_uri_unescape_string(json_get_text(fields, key), NULL);
}

static const json_t *optional_array(const json_t *fields, const char *key)
{
    const json_t *value = json_object_get(fields, key);
    return json_is_array(value) ? value : NULL;
}

static void pass_progress(void *data, const char *stage G_GNUC_UNUSED, double fraction)
{
    job_progress(data, fraction);
}

static bool job_init(Job *job, Error **error)
{
    json_t *fields = json_load_file(IMPORT_JOB_FILE, JSON_ALLOW_NUL, NULL);
    *job = (Job){
        .fields = fields,
        .format = (FileFormat)json_get_int(fields, "format"),
        .launch = json_get_int(fields, "launch"),
        .file = path_from_json(fields, "file"),
        .tool = {.path = path_from_json(fields, "tool"),
                 .version = g_strdup(json_get_text(fields, "version"))},
        .importer = path_from_json(fields, "importer"),
    };
    if (job->file == NULL || json_get_int(fields, "parent") == 0) {
        return error_set(error, ERROR_INVALID, "no_job", "Use `cellsight report FILE`.",
                         "This command is for Cellsight's own use.");
    }
    job->name = g_path_get_basename(job->file);
    job->tool.kind = identify_tool(job->format);
    job->source = (ReportSource){
        .file = job->file,
        .cells = optional_array(fields, "cells"),
        .sources = optional_array(fields, "sources"),
        .on_progress = pass_progress,
        .data = job,
    };
    return true;
}

static void job_finish(Job *job)
{
    json_decref(job->fields);
    g_free(job->file);
    g_free(job->name);
    g_free(job->tool.path);
    g_free(job->tool.version);
    g_free(job->importer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_finish)

static void tell_parent(json_t *message)
{
    g_autofree char *line = json_to_text(message);
    json_decref(message);
    dprintf(STDOUT_FILENO, "%s\n", line);
}

static void job_announce(Job *job, double fraction)
{
    job->announced = fraction;
    tell_parent(json_pack("{s:s, s:f}", "stage", job->stage, "fraction", fraction));
}

void job_begin_stage(Job *job, const char *stage, double to)
{
    job->stage = stage;
    job->from = job->to;
    job->to = to;
    job_announce(job, job->from);
}

void job_progress(Job *job, double fraction)
{
    double whole = job->from + (job->to - job->from) * CLAMP(fraction, 0, 1);
    if (whole >= job->announced + PROGRESS_STEP) {
        job_announce(job, whole);
    }
}

static void job_report_error(const Error *error)
{
    tell_parent(json_pack("{s:i, s:o}", "kind", error->kind, "error", error_to_json(error)));
}

bool job_run(const Job *job, ProcessSpec spec, ProcessResult *result, Error **error)
{
    g_autofree char *scratch = g_get_current_dir();
    g_autofree char *temporary = g_strconcat("TMPDIR=", scratch, NULL);
    spec.env = (const char *[]){temporary, "LC_ALL=C", NULL};
    spec.timeout_ms = import_timeout_ms(job->file);
    spec.share_group = true;
    return process_run(&spec, result, error);
}

static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

static void abandon(const char *scratch)
{
    for (int i = 0; i < REMOVE_ATTEMPTS && access(scratch, F_OK) == 0; i++) {
        folder_remove(scratch);
    }
    /* The parent made us a group's leader, and our tools are in that group. */
    kill(-getpid(), SIGKILL);
    _exit(EXIT_FAILURE);
}

static void *await_ending(void *scratch)
{
    sigset_t signals = ending_signals();
    int received = 0;
    sigwait(&signals, &received);
    abandon(scratch);
    return NULL;
}

static void end_with_parent(const Job *job, const char *scratch)
{
    sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != json_get_int(job->fields, "parent")) {
        abandon(scratch);
    }
    g_thread_unref(g_thread_new("parent", await_ending, (void *)scratch));
}

static bool job_do(const char *scratch, Error **error)
{
    if (chdir(scratch) != 0) {
        return error_set_errno(error, errno, "Cannot enter %s", scratch);
    }
    g_auto(Job) job = {0};
    if (!job_init(&job, error)) {
        return false;
    }
    end_with_parent(&job, scratch);
    umask(UMASK_PRIVATE);
    setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), IMPORT_NICENESS));
    bool done =
        job.tool.kind == TOOL_NCU ? job_import_ncu(&job, error) : job_import_nsys(&job, error);
    /* The job fails as soon as its folder goes, and must not end before its tools do. */
    if (getppid() != json_get_int(job.fields, "parent")) {
        abandon(scratch);
    }
    return done;
}

int import_child_main(const char *scratch)
{
    g_autoptr(Error) error = NULL;
    if (!job_do(scratch, &error)) {
        job_report_error(error);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
