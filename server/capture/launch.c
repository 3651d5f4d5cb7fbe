#include "capture/launch.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "capture/backend.h"
#include "tools/failure.h"

#define STATE_FILE "launch.json"
/* In the environment of every process of a launch, so that none can be lost track of. */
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

static Launch *launch_allocate(const LaunchContext *context, const char *folder)
{
    Launch *launch = g_atomic_rc_box_new0(Launch);
    launch->context = context;
    launch->id = g_path_get_basename(folder);
    launch->folder = g_strdup(folder);
    launch->log_file = g_build_filename(folder, "output.log", NULL);
    launch->journal = g_build_filename(folder, "cells.jsonl", NULL);
    launch->tool = g_new0(Tool, 1);
    return launch;
}

static void launch_clear(void *data)
{
    Launch *launch = data;
    g_clear_pointer(&launch->wire, wire_destroy);
    g_free(launch->id);
    g_free(launch->kernel_id);
    g_free(launch->folder);
    g_free(launch->log_file);
    g_free(launch->journal);
    g_free(launch->connection_file);
    g_free(launch->cut_short_id);
    tool_destroy(launch->tool);
    g_strfreev(launch->flags);
    g_strfreev(launch->args);
    g_strfreev(launch->capture_flags);
}

Launch *launch_ref(Launch *launch)
{
    return g_atomic_rc_box_acquire(launch);
}

void launch_unref(Launch *launch)
{
    g_atomic_rc_box_release_full(launch, launch_clear);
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

void launch_save(const Launch *launch)
{
    g_autoptr(json_t) state =
        json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:o, s:o, s:b, s:o, s:o, s:o?}", "kernel_id",
                  launch->kernel_id, "connection_file", launch->connection_file, "tool",
                  tool_name(launch->tool->kind), "path", json_text(launch->tool->path), "version",
                  launch->tool->version, "flags", json_from_strv(launch->flags), "args",
                  json_from_strv(launch->args), "capture_flags",
                  json_from_strv(launch->capture_flags), "python", launch->python, "launcher",
                  proc_to_json(launch->launcher), "kernel", proc_to_json(launch->kernel), "capture",
                  launch->capture != NULL ? capture_to_json(launch->capture) : NULL);
    g_autofree char *path = g_build_filename(launch->folder, STATE_FILE, NULL);
    g_autofree char *text = json_to_text(state);
    g_autoptr(Error) error = NULL;
    if (!file_replace(path, text, &error)) {
        g_warning("%s", error->message);
    }
}

Launch *launch_restore(const LaunchContext *context, const char *folder, json_t **capture)
{
    g_autofree char *path = g_build_filename(folder, STATE_FILE, NULL);
    g_autoptr(json_t) state = json_load_file(path, 0, NULL);
    ToolKind kind = tool_from_name(json_get_text(state, "tool"));
    if (kind == TOOL_NONE) {
        return NULL;
    }
    Launch *launch = launch_allocate(context, folder);
    launch->kernel_id = g_strdup(json_get_text(state, "kernel_id"));
    launch->connection_file = g_strdup(json_get_text(state, "connection_file"));
    *launch->tool = (Tool){.kind = kind,
                           .path = g_strdup(json_get_text(state, "path")),
                           .version = g_strdup(json_get_text(state, "version"))};
    launch->flags = json_to_strv(json_object_get(state, "flags"));
    launch->args = json_to_strv(json_object_get(state, "args"));
    launch->capture_flags = json_to_strv(json_object_get(state, "capture_flags"));
    launch->python = json_get_bool(state, "python");
    launch->launcher = proc_from_json(json_object_get(state, "launcher"));
    launch->kernel = proc_from_json(json_object_get(state, "kernel"));
    if (proc_is_alive(launch->kernel)) {
        launch->wire = wire_create(launch->connection_file, launch->kernel, launch->journal, NULL);
    }
    json_t *saved = json_object_get(state, "capture");
    *capture = json_is_object(saved) ? json_incref(saved) : NULL;
    return launch;
}

Launch *launch_create(const LaunchContext *context, const json_t *kernel, const Tool *tool,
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
    Launch *launch = launch_allocate(context, folder);
    launch->kernel_id = g_strdup(json_get_text(kernel, "id"));
    launch->connection_file = g_strdup(json_get_text(kernel, "connection_file"));
    *launch->tool = (Tool){
        .kind = tool->kind, .path = g_strdup(tool->path), .version = g_strdup(tool->version)};
    launch->flags = g_strdupv(flags->launch);
    launch->python = language != NULL && g_ascii_strcasecmp(language, "python") == 0;
    launch_set_args(launch, args, flags);
    return launch;
}

void launch_set_args(Launch *launch, char *const *args, const Flags *flags)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    g_strfreev(launch->args);
    g_strfreev(launch->capture_flags);
    launch->args = g_strdupv((char **)args);
    launch->capture_flags = g_strdupv(flags->capture);
    launch_save(launch);
}

/* The tool's processes, the kernel and its children, oldest first: an array of Proc. */
static GArray *find_processes(const Launch *launch)
{
    g_autofree char *marker = g_strconcat(MARKER "=", launch->id, NULL);
    return proc_find(marker);
}

static Proc find_kernel(const Launch *launch)
{
    const Backend *backend = backend_of(launch->tool->kind);
    g_autoptr(GArray) found = find_processes(launch);
    for (unsigned i = 0; i < found->len; i++) {
        Proc proc = g_array_index(found, Proc, i);
        if (backend->may_be_kernel(proc) && !backend->is_part_of_tool(launch, proc)) {
            return proc;
        }
    }
    return (Proc){0};
}

json_t *launch_describe(const Launch *launch, const json_t *kernel)
{
    json_t *argv = json_array();
    json_t *env = json_pack("{s:s}", MARKER, launch->id);
    backend_of(launch->tool->kind)->wrap(launch, kernel, argv, env);
    json_array_extend(argv, json_object_get(kernel, "argv"));
    return json_pack("{s:s, s:o, s:o, s:o}", "launch", launch->id, "argv", argv, "env", env, "log",
                     json_text(launch->log_file));
}

char *launch_read_log(const Launch *launch)
{
    return g_strstrip(file_read_tail(launch->log_file, LOG_TAIL_BYTES));
}

static Proc await_kernel(const Launch *launch)
{
    int64_t deadline = deadline_after_ms(SPAWN_MS);
    Proc kernel = {0};
    while (kernel.pid == 0 && proc_is_alive(launch->launcher) && deadline_left_ms(deadline) > 0) {
        g_usleep(SEARCH_STEP_US);
        kernel = find_kernel(launch);
    }
    return kernel;
}

bool launch_attach(Launch *launch, pid_t launcher, Error **error)
{
    launch->launcher = proc_identify(launcher);
    launch->kernel = await_kernel(launch);
    g_mutex_lock(&launch->lock);
    launch_save(launch);
    g_mutex_unlock(&launch->lock);
    if (launch->kernel.pid != 0) {
        launch->wire = wire_create(launch->connection_file, launch->kernel, launch->journal, error);
        if (launch->wire == NULL) {
            return false;
        }
        wire_wait_alive(launch->wire, ANSWER_MS);
    }
    if (proc_is_alive(launch->kernel) && proc_is_alive(launch->launcher)) {
        return true;
    }
    if (!proc_wait(launch->launcher, LAST_WORDS_MS) && launch->kernel.pid == 0) {
        return error_set(error, ERROR_TIMEOUT, "tool_timeout", "Run `cellsight doctor`.",
                         "%s did not start the kernel within %d seconds.",
                         tool_name(launch->tool->kind), SPAWN_MS / 1000);
    }
    g_autofree char *log = launch_read_log(launch);
    return failure_explain(launch->tool->kind, "start the kernel", log, error);
}

/* With its kernel gone, a sound tool ends by itself. What a cell started is the user's, and stays.
 */
static void end_tool(const Launch *launch)
{
    int64_t deadline = deadline_after_ms(EXIT_MS);
    g_autoptr(GArray) found = find_processes(launch);
    for (unsigned i = 0; i < found->len; i++) {
        Proc proc = g_array_index(found, Proc, i);
        if (backend_of(launch->tool->kind)->is_part_of_tool(launch, proc) &&
            !proc_wait(proc, deadline_left_ms(deadline))) {
            proc_kill(proc);
        }
    }
}

void launch_end(Launch *launch, bool keep_kernel)
{
    capture_close_all(launch);
    if (!keep_kernel) {
        proc_kill(launch->kernel.pid != 0 ? launch->kernel : find_kernel(launch));
    }
    end_tool(launch);
    if (!keep_kernel) {
        proc_kill(launch->launcher);
    }
    folder_remove(launch->folder);
}
