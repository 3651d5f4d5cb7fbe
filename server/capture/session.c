#include "capture/session.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "capture/journal.h"

#define STATE_FILE "session.json"
#define ID_RANDOM_CHARACTERS 16
#define LOG_TAIL_BYTES 4096

static Session *session_allocate(const SessionContext *context, const char *folder)
{
    Session *session = g_atomic_rc_box_new0(Session);
    session->context = context;
    session->id = g_path_get_basename(folder);
    session->folder = g_strdup(folder);
    session->log_file = g_build_filename(folder, "output.log", NULL);
    session->journal = g_build_filename(folder, "cells.jsonl", NULL);
    session->capture_file = g_build_filename(folder, "capturing", NULL);
    session->probe_file = g_build_filename(folder, "probes", NULL);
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
    g_free(session->capture_file);
    g_free(session->probe_file);
    g_free(session->connection_file);
    g_free(session->report_folder);
    g_free(session->work);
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
    g_autoptr(json_t) state = json_pack(
        "{s:s, s:s?, s:s, s:o, s:s, s:o, s:o, s:o, s:b, s:b, s:o, s:o, s:o?}", "kernel_id",
        session->kernel_id, "connection_file", session->connection_file, "tool",
        tool_name(session->tool->kind), "path", json_text(session->tool->path), "version",
        session->tool->version, "flags", json_from_strv(session->flags), "args",
        json_from_strv(session->args), "capture_flags", json_from_strv(session->capture_flags),
        "python", session->python, "hooks", session->has_hooks, "launcher",
        proc_to_json(session->launcher), "kernel", proc_to_json(session->kernel), "capture",
        session->capture != NULL ? capture_to_json(session->capture) : NULL);
    g_autofree char *path = g_build_filename(session->folder, STATE_FILE, NULL);
    g_autofree char *text = json_to_text(state);
    g_autoptr(Error) error = NULL;
    if (!file_replace(path, text, &error)) {
        g_warning("%s", error->message);
    }
}

static void note_cell(void *data, const CellNews *news)
{
    const Session *session = data;
    if (!session->has_hooks) {
        journal_note(session->journal, news);
    }
}

bool session_connect(Session *session, Error **error)
{
    if (session->connection_file == NULL) {
        return true;
    }
    CellListener listener = {.hear = note_cell, .data = session};
    session->wire = wire_create(session->connection_file, session->kernel, listener, error);
    return session->wire != NULL;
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
    session->has_hooks = json_get_bool(state, "hooks");
    session->launcher = proc_from_json(json_object_get(state, "launcher"));
    session->kernel = proc_from_json(json_object_get(state, "kernel"));
    if (proc_is_alive(session->kernel)) {
        session_connect(session, NULL);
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
    session->has_hooks = json_get_bool(kernel, "hooks");
    session->report_folder = g_strdup(json_get_text(kernel, "report_folder"));
    session->work = g_strdup(json_get_text(kernel, "work"));
    session_set_args(session, args, flags);
    return session;
}

bool session_check_wire(const Session *session, Error **error)
{
    return session->wire != NULL ||
           error_set(error, ERROR_UNPROCESSABLE, "kernel_unreachable", "Use the magics in it.",
                     "This is no Jupyter kernel, so no code can be sent to it.");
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

char *session_read_log(const Session *session)
{
    return g_strstrip(file_read_tail(session->log_file, LOG_TAIL_BYTES));
}

void session_set_phase(Session *session, CapturePhase phase)
{
    session->capture->phase = phase;
    session_save(session);
    g_cond_broadcast(&session->changed);
}

void capture_release(Session *session, Capture *capture)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    if (capture->phase != CAPTURE_WRITING) {
        session_set_phase(session, CAPTURE_WRITING);
    }
}
