#include "capture/session.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "capture/backend.h"
#include "tools/failure.h"

#define STATE_FILE "session.json"
/* In the environment of every process of a session, so that none can be lost track of. */
#define MARKER "CELLSIGHT_LAUNCH"
#define ID_RANDOM_CHARACTERS 16
#define LOG_TAIL_BYTES 4096
#define SEARCH_STEP_US 20000
/* For the tool to start the kernel's process. */
#define SPAWN_MS 30000
/* For the kernel to answer. One that is merely slow is accepted after that. */
#define ANSWER_MS 60000
/* For a tool whose kernel has died to say why. */
#define LAST_WORDS_MS 3000
#define EXIT_MS 3000

static Session *session_allocate(const SessionContext *context, const char *folder)
{
    Session *session = g_atomic_rc_box_new0(Session);
    session->context = context;
    session->id = g_path_get_basename(folder);
    session->folder = g_strdup(folder);
    session->log_file = g_build_filename(folder, "output.log", NULL);
    session->journal = g_build_filename(folder, "cells.jsonl", NULL);
    session->tool = g_new0(Tool, 1);
    return session;
}

static void session_clear(void *data)
{
    Session *session = data;
    g_clear_pointer(&session->wire, wire_destroy);
    g_free(session->id);
    g_free(session->kernel_id);
    g_free(session->folder);
    g_free(session->log_file);
    g_free(session->journal);
    g_free(session->connection_file);
    g_free(session->cut_short_id);
    tool_destroy(session->tool);
    g_strfreev(session->flags);
    g_strfreev(session->args);
    g_strfreev(session->capture_flags);
}

Session *session_ref(Session *session)
{
    return g_atomic_rc_box_acquire(session);
}

void session_unref(Session *session)
{
    g_atomic_rc_box_release_full(session, session_clear);
}

static json_t *proc_to_json(Proc proc)
{
    return json_pack("{s:i, s:I}", "pid", proc.pid, "started", (json_int_t)proc.started_ticks);
}

static Proc proc_from_json(const json_t *object)
{
    return (Proc){.pid = (pid_t)json_get_int(object, "pid"),
                  .started_ticks = json_get_int(object, "started")};
}

void session_save(const Session *session)
{
    g_autoptr(json_t) state =
        json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:o, s:o, s:b, s:o, s:o, s:o?}", "kernel_id",
                  session->kernel_id, "connection_file", session->connection_file, "tool",
                  tool_name(session->tool->kind), "path", json_text(session->tool->path), "version",
                  session->tool->version, "flags", json_from_strv(session->flags), "args",
                  json_from_strv(session->args), "capture_flags",
                  json_from_strv(session->capture_flags), "python", session->python, "launcher",
                  proc_to_json(session->launcher), "kernel", proc_to_json(session->kernel),
                  "capture", session->capture != NULL ? capture_to_json(session->capture) : NULL);
    g_autofree char *path = g_build_filename(session->folder, STATE_FILE, NULL);
    g_autofree char *text = json_to_text(state);
    g_autoptr(Error) error = NULL;
    if (!file_replace(path, text, &error)) {
        g_warning("%s", error->message);
    }
}

Session *session_restore(const SessionContext *context, const char *folder, json_t **capture)
{
    g_autofree char *path = g_build_filename(folder, STATE_FILE, NULL);
    g_autoptr(json_t) state = json_load_file(path, 0, NULL);
    ToolKind kind = tool_from_name(json_get_text(state, "tool"));
    if (kind == TOOL_NONE) {
        return NULL;
    }
    Session *session = session_allocate(context, folder);
    session->kernel_id = g_strdup(json_get_text(state, "kernel_id"));
    session->connection_file = g_strdup(json_get_text(state, "connection_file"));
    *session->tool = (Tool){.kind = kind,
                            .path = g_strdup(json_get_text(state, "path")),
                            .version = g_strdup(json_get_text(state, "version"))};
    session->flags = json_to_strv(json_object_get(state, "flags"));
    session->args = json_to_strv(json_object_get(state, "args"));
    session->capture_flags = json_to_strv(json_object_get(state, "capture_flags"));
    session->python = json_get_bool(state, "python");
    session->launcher = proc_from_json(json_object_get(state, "launcher"));
    session->kernel = proc_from_json(json_object_get(state, "kernel"));
    if (proc_is_alive(session->kernel)) {
        session->wire =
            wire_create(session->connection_file, session->kernel, session->journal, NULL);
    }
    json_t *saved = json_object_get(state, "capture");
    *capture = json_is_object(saved) ? json_incref(saved) : NULL;
    return session;
}

Session *session_create(const SessionContext *context, const json_t *kernel, const Tool *tool,
                        char *const *args, const Flags *flags, Error **error)
{
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, random, -1);
    g_autofree char *folder =
        g_strdup_printf("%s/cellsight%.*s", context->scratch, ID_RANDOM_CHARACTERS, digits);
    if (!folder_make(folder, error)) {
        return NULL;
    }
    const char *language = json_get_text(kernel, "language");
    Session *session = session_allocate(context, folder);
    session->kernel_id = g_strdup(json_get_text(kernel, "id"));
    session->connection_file = g_strdup(json_get_text(kernel, "connection_file"));
    *session->tool = (Tool){
        .kind = tool->kind, .path = g_strdup(tool->path), .version = g_strdup(tool->version)};
    session->flags = g_strdupv(flags->launch);
    session->python = language != NULL && g_ascii_strcasecmp(language, "python") == 0;
    session_set_args(session, args, flags);
    return session;
}

void session_set_args(Session *session, char *const *args, const Flags *flags)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    g_strfreev(session->args);
    g_strfreev(session->capture_flags);
    session->args = g_strdupv((char **)args);
    session->capture_flags = g_strdupv(flags->capture);
    session_save(session);
}

/* The tool's processes, the kernel and its children, oldest first: an array of Proc. */
static GArray *find_processes(const Session *session)
{
    g_autofree char *marker = g_strconcat(MARKER "=", session->id, NULL);
    return proc_find(marker);
}

static Proc find_kernel(const Session *session)
{
    const Backend *backend = backend_of(session->tool->kind);
    g_autoptr(GArray) found = find_processes(session);
    for (unsigned i = 0; i < found->len; i++) {
        Proc proc = g_array_index(found, Proc, i);
        if (backend->may_be_kernel(proc) && !backend->is_part_of_tool(session, proc)) {
            return proc;
        }
    }
    return (Proc){0};
}

json_t *session_describe(const Session *session, const json_t *kernel)
{
    json_t *argv = json_array();
    json_t *env = json_pack("{s:s}", MARKER, session->id);
    backend_of(session->tool->kind)->wrap(session, kernel, argv, env);
    json_array_extend(argv, json_object_get(kernel, "argv"));
    return json_pack("{s:s, s:o, s:o, s:o}", "session", session->id, "argv", argv, "env", env,
                     "log", json_text(session->log_file));
}

char *session_read_log(const Session *session)
{
    return g_strstrip(file_read_tail(session->log_file, LOG_TAIL_BYTES));
}

static Proc await_kernel(const Session *session)
{
    int64_t deadline = deadline_after_ms(SPAWN_MS);
    Proc kernel = {0};
    while (kernel.pid == 0 && proc_is_alive(session->launcher) && deadline_left_ms(deadline) > 0) {
        g_usleep(SEARCH_STEP_US);
        kernel = find_kernel(session);
    }
    return kernel;
}

bool session_attach(Session *session, pid_t launcher, Error **error)
{
    session->launcher = proc_identify(launcher);
    session->kernel = await_kernel(session);
    g_mutex_lock(&session->lock);
    session_save(session);
    g_mutex_unlock(&session->lock);
    if (session->kernel.pid != 0) {
        session->wire =
            wire_create(session->connection_file, session->kernel, session->journal, error);
        if (session->wire == NULL) {
            return false;
        }
        wire_wait_alive(session->wire, ANSWER_MS);
    }
    if (proc_is_alive(session->kernel) && proc_is_alive(session->launcher)) {
        return true;
    }
    if (!proc_wait(session->launcher, LAST_WORDS_MS) && session->kernel.pid == 0) {
        return error_set(error, ERROR_TIMEOUT, "tool_timeout", "Run `cellsight doctor`.",
                         "%s did not start the kernel within %d seconds.",
                         tool_name(session->tool->kind), SPAWN_MS / 1000);
    }
    g_autofree char *log = session_read_log(session);
    return failure_explain(session->tool->kind, "start the kernel", log, error);
}

/* With its kernel gone, a sound tool ends by itself. What a cell started is the user's, and stays.
 */
static void end_tool(const Session *session)
{
    int64_t deadline = deadline_after_ms(EXIT_MS);
    g_autoptr(GArray) found = find_processes(session);
    for (unsigned i = 0; i < found->len; i++) {
        Proc proc = g_array_index(found, Proc, i);
        if (backend_of(session->tool->kind)->is_part_of_tool(session, proc) &&
            !proc_wait(proc, deadline_left_ms(deadline))) {
            proc_kill(proc);
        }
    }
}

void session_end(Session *session, bool keep_kernel)
{
    capture_close_all(session);
    if (!keep_kernel) {
        proc_kill(session->kernel.pid != 0 ? session->kernel : find_kernel(session));
    }
    end_tool(session);
    if (!keep_kernel) {
        proc_kill(session->launcher);
    }
    folder_remove(session->folder);
}
