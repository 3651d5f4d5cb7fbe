#include "capture/nsys.h"

#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "capture/nsys_commands.h"
#include "tools/failure.h"

/* nsys's own default adds opengl. With that, from a session's second capture on, all tracing begins
 * a tenth of a second or more after `start` has returned, and a short cell is missed whole. */
#define DEFAULT_TRACE "--trace=cuda,nvtx,osrt"
#define OPENGL_LAG_US 600000
#define SYNC_STEP "__import__('_cellsight_kernel').steps.synchronize()"

static void wrap(const Session *session, const json_t *kernel, json_t *argv, json_t *env)
{
    json_object_set_new(env, "TMPDIR", json_text(session->folder));
    json_array_append_new(argv, json_text(session->tool->path));
    json_array_append_new(argv, json_string("launch"));
    json_array_append_new(argv, json_sprintf("--session-new=%s", session->id));
    /* Else a cell's background child makes a dead kernel look alive. */
    json_array_append_new(argv, json_string("--wait=primary"));
    if (flags_value(session->flags, "--trace") == NULL) {
        json_array_append_new(argv, json_string(DEFAULT_TRACE));
    }
    if (session->python && flags_value(session->flags, "--python-sampling") == NULL &&
        flags_supported(session->tool, "--python-sampling")) {
        json_array_append_new(argv, json_string("--python-sampling=true"));
    }

    for (char **flag = session->flags; *flag != NULL; flag++) {
        json_array_append_new(argv, json_text(*flag));
    }

    /* The kernel gets back the TMPDIR that it would have had: ours is removed with the session. */
    const char *variables = flags_value(session->flags, "--env-var");
    if (variables == NULL || !g_regex_match_simple("(^|,)TMPDIR=", variables, G_REGEX_RAW, 0)) {
        const char *tmpdir = json_get_text(json_object_get(kernel, "env"), "TMPDIR");
        tmpdir = tmpdir != NULL ? tmpdir : g_getenv("TMPDIR");
        json_object_set_new(env, "CELLSIGHT_OWN_TMPDIR", json_text(tmpdir != NULL ? tmpdir : ""));
    }
}

/* The launcher, its agent and the kernel each lead a session. The first two name ours. */
static bool is_part_of_nsys(const Session *session, Proc proc)
{
    g_autofree char *launcher_word = g_strconcat("--session-new=", session->id, NULL);
    return proc_has_argument(proc, launcher_word) || proc_has_argument(proc, session->id);
}

static bool leads_session(Proc proc)
{
    return getsid(proc.pid) == proc.pid;
}

static char *sync_step(const Session *session G_GNUC_UNUSED, const char *report_id G_GNUC_UNUSED)
{
    return g_strdup(SYNC_STEP);
}

/* --stats is ours to do: after `launch`, nsys does not know what was traced and leaves out NVTX. */
static GStrv start_flags(const Capture *capture)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (flags_value(capture->flags, "--sample") == NULL) {
        g_strv_builder_add(builder, "--sample=process-tree");
    }
    for (char **flag = capture->flags; *flag != NULL; flag++) {
        if (!g_str_has_prefix(*flag, "--stats")) {
            g_strv_builder_add(builder, *flag);
        }
    }
    return g_strv_builder_end(builder);
}

static bool start(const Session *session, Capture *capture, Error **error)
{
    g_auto(GStrv) flags = start_flags(capture);
    g_autofree char *words = nsys_start(session, capture, flags, error);
    if (words == NULL) {
        return false;
    }
    capture_tell_warning(capture, words);
    const char *traced = flags_value(session->flags, "--trace");
    if (traced != NULL && strstr(traced, "opengl") != NULL) {
        g_usleep(OPENGL_LAG_US);
    }
    return true;
}

/* The first file that matches in the capture's folder, or else that strayed into TMPDIR. */
static char *find_file(const Session *session, const Capture *capture, const char *pattern)
{
    g_auto(GStrv) intended = folder_list(capture->folder, pattern);
    g_auto(GStrv) strayed = folder_list(session->folder, pattern);
    const char *file = intended[0] != NULL ? intended[0] : strayed[0];
    return file != NULL && file_size(file) > 0 ? g_strdup(file) : NULL;
}

/* With a split install, a full disk or a killed agent, only the raw stream is there. */
static char *rescue_stream(const Session *session, Capture *capture)
{
    g_autofree char *stream = find_file(session, capture, "*.qdstrm");
    g_autofree char *importer = stream != NULL ? tool_find_importer(session->tool, NULL) : NULL;
    if (stream == NULL) {
        return NULL;
    }
    g_autofree char *file = g_build_filename(capture->folder, "report.nsys-rep", NULL);
    const char *argv[] = {importer, "--input-file", stream, "--output-file", file, NULL};
    g_auto(ProcessResult) result = {0};
    bool imported =
        importer != NULL &&
        process_run(&(ProcessSpec){.argv = argv, .timeout_ms = NSYS_REPORT_MS}, &result, NULL) &&
        result.status == 0 && file_size(file) > 0;
    unlink(imported ? stream : file);
    if (!imported) {
        capture_tell(capture, "nsys left only its raw stream, which could not be converted. It is "
                              "kept in the report's place.");
    }
    return imported ? g_steal_pointer(&file) : g_steal_pointer(&stream);
}

static void tell_stats(const Session *session, Capture *capture, const char *file)
{
    g_autofree char *export = g_build_filename(capture->folder, "stats.sqlite", NULL);
    g_auto(ProcessResult) result = {0};
    g_autoptr(Error) error = NULL;
    if (!nsys_run(session, (const char *[]){"stats", "--sqlite", export, file, NULL}, NULL,
                  (ProcessSpec){.timeout_ms = NSYS_REPORT_MS}, &result, &error)) {
        capture_tell(capture, error->message);
        return;
    }
    g_autoptr(GRegex) chatter =
        g_regex_new("^(Generating SQLite|Processing|Exporting|SKIPPED|NOTICE).*\\n*",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *all = process_result_text(&result);
    g_autofree char *text = g_utf8_make_valid(all, -1);
    g_autofree char *tables = g_regex_replace_literal(chatter, text, -1, 0, "", 0, NULL);
    capture_tell(capture, *g_strchomp(tables) ? tables : "nsys has no tables for this capture.");
}

static char *finish(Session *session, Capture *capture, Error **error)
{
    /* A program has no kernel id, and its own words for such an end. */
    if (g_strcmp0(session->kernel_id, "") != 0 && !proc_is_alive(session->kernel)) {
        capture_tell(capture, "The kernel ended during the capture. If it crashed or was killed, "
                              "the report may lack events that nsys still held inside it.");
    }
    g_autoptr(Error) failure = NULL;
    g_autofree char *words = nsys_stop(session, capture, &failure);
    g_autofree char *file = find_file(session, capture, "*.nsys-rep");
    if (file == NULL && words != NULL) {
        file = rescue_stream(session, capture);
    }
    if (file == NULL && failure != NULL) {
        error_propagate(error, failure);
    } else if (file == NULL) {
        failure_explain(TOOL_NSYS, "write the report", words, error);
    } else {
        capture_tell_warning(capture, words != NULL ? words : "");
        const char *stats = flags_value(capture->flags, "--stats");
        if (stats != NULL && g_ascii_strcasecmp(stats, "false") != 0) {
            tell_stats(session, capture, file);
        }
    }
    return g_steal_pointer(&file);
}

const Backend nsys_backend = {
    .wrap = wrap,
    .is_part_of_tool = is_part_of_nsys,
    .may_be_kernel = leads_session,
    .opening_step = sync_step,
    .closing_step = sync_step,
    .start = start,
    .finish = finish,
};
