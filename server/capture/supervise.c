#include "capture/supervise.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "capture/backends.h"
#include "capture/capture.h"
#include "tools/failure.h"

/* In the environment of every process of a session, so that none can be lost track of. */
#define MARKER "CELLSIGHT_LAUNCH"
#define SEARCH_STEP_US 20000
/* For the tool to start the kernel's process. */
#define SPAWN_MS 30000
/* For the kernel to answer. One that is merely slow is accepted after that. */
#define ANSWER_MS 60000
/* For a tool whose kernel has died to say why. */
#define LAST_WORDS_MS 3000
#define EXIT_MS 3000

/* The tool's processes, the kernel and its children, oldest first: an array of Proc. */
static GArray *find_processes(const Session *session)
{
    g_autofree char *marker = g_strconcat(MARKER "=", session->id, NULL);
    return proc_find(marker);
}

Proc session_find_kernel(const Session *session)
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

/* The program of server/app/handover.c, which is installed beside ours. */
static char *handover_program(void)
{
    g_autofree char *own = process_own_executable();
    g_autofree char *folder = g_path_get_dirname(own);
    return g_build_filename(folder, "cellsight-handover", NULL);
}

/* A report names its process after the command that the tool started, so that command is a link
 * with the name of the kernel's own program. */
static char *link_as_kernel(const Session *session, const json_t *kernel, const char *program)
{
    const char *first = json_string_value(json_array_get(json_object_get(kernel, "argv"), 0));
    g_autofree char *name = g_path_get_basename(first != NULL ? first : "kernel");
    g_autofree char *folder = g_build_filename(session->folder, "bin", NULL);
    g_autofree char *link = g_build_filename(folder, name, NULL);
    bool linked = folder_make(folder, NULL) && symlink(program, link) == 0;
    return g_strdup(linked ? link : program);
}

json_t *session_describe(const Session *session, const json_t *kernel)
{
    g_autofree char *handover = handover_program();
    g_autofree char *as_kernel = link_as_kernel(session, kernel, handover);
    json_t *argv =
        json_pack("[o, s, o]", json_text(handover), "save", json_text(session->log_file));
    json_t *env = json_pack("{s:s, s:o}", MARKER, session->id, "CELLSIGHT_CAPTURE_FILE",
                            json_text(session->capture_file));
    if (session->has_hooks) {
        json_object_set_new(env, "CELLSIGHT_JOURNAL", json_text(session->journal));
    }
    backend_of(session->tool->kind)->wrap(session, kernel, argv, env);
    json_array_append_new(argv, json_text(as_kernel));
    json_array_append_new(argv, json_string("restore"));
    json_array_extend(argv, json_object_get(kernel, "argv"));
    return json_pack("{s:s, s:o, s:o}", "session", session->id, "argv", argv, "env", env);
}

static Proc await_kernel(const Session *session)
{
    int64_t deadline = deadline_after_ms(SPAWN_MS);
    Proc kernel = {0};
    while (kernel.pid == 0 && proc_is_alive(session->launcher) && deadline_left_ms(deadline) > 0) {
        g_usleep(SEARCH_STEP_US);
        kernel = session_find_kernel(session);
    }
    return kernel;
}

/* A kernel with hooks begins its journal as it loads them. Its first cell may be waiting for us.
 * If nsys ends meanwhile, the process that it made for the kernel may never start, nor end. */
static void await_answer(const Session *session)
{
    int64_t deadline = deadline_after_ms(ANSWER_MS);
    while (session->has_hooks && file_size(session->journal) < 0 &&
           proc_is_alive(session->kernel) && proc_is_alive(session->launcher) &&
           deadline_left_ms(deadline) > 0) {
        g_usleep(SEARCH_STEP_US);
    }
    if (!session->has_hooks && session->wire != NULL) {
        wire_wait_alive(session->wire, session->launcher, ANSWER_MS);
    }
}

bool session_attach(Session *session, pid_t launcher, Error **error)
{
    session->launcher = proc_identify(launcher);
    session->kernel = await_kernel(session);
    g_mutex_lock(&session->lock);
    session_save(session);
    g_mutex_unlock(&session->lock);
    if (session->kernel.pid != 0) {
        if (!session_connect(session, error)) {
            return false;
        }
        await_answer(session);
    }
    /* One that has begun its journal has started, even if its work is over already. */
    if ((proc_is_alive(session->kernel) && proc_is_alive(session->launcher)) ||
        (session->has_hooks && file_size(session->journal) >= 0)) {
        return true;
    }
    if (!proc_wait(session->launcher, LAST_WORDS_MS) && session->kernel.pid == 0) {
        return error_set(error, ERROR_TIMEOUT, "tool_timeout", "Run `cellsight doctor`.",
                         "%s did not start the kernel within %d seconds.",
                         tool_name(session->tool->kind), SPAWN_MS / 1000);
    }
    g_autofree char *log = session_read_log(session);
    return failure_explain_launch(session->tool->kind, "start the kernel", log, error);
}

/* With its kernel gone, a sound tool ends by itself. What a cell started is the user's, and stays.
 * Returns whether any process had to be killed. */
static bool end_tool(const Session *session)
{
    bool killed = false;
    int64_t deadline = deadline_after_ms(EXIT_MS);
    g_autoptr(GArray) found = find_processes(session);
    for (unsigned i = 0; i < found->len; i++) {
        Proc proc = g_array_index(found, Proc, i);
        if (backend_of(session->tool->kind)->is_part_of_tool(session, proc) &&
            !proc_wait(proc, deadline_left_ms(deadline))) {
            proc_kill(proc);
            killed = true;
        }
    }
    return killed;
}

void session_end(Session *session, bool keep_kernel)
{
    capture_close_all(session);
    if (!keep_kernel) {
        proc_kill(session->kernel.pid != 0 ? session->kernel : session_find_kernel(session));
    }
    /* A tool that leaves its kernel behind did not end by choice. */
    bool killed = end_tool(session) || keep_kernel;
    if (!keep_kernel) {
        proc_kill(session->launcher);
    }
    g_autoptr(Error) words = backend_explain_end(session, killed);
    if (words != NULL) {
        session->context->on_last_words(session->context->data, session->kernel_id, words);
    }
    folder_remove(session->folder);
}
