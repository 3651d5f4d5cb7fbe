#include "capture/nsys_commands.h"

#include "base/clock.h"
#include "base/files.h"
#include "tools/failure.h"

#define COMMAND_MS 30000
/* A command says so after three seconds, which on a loaded machine need not mean a hang. */
#define NO_ANSWER "Connection timed out"
#define WRONG_STATE "not allowed in this state"
#define GENERATED "Generated:"
#define POLL_US 100000

typedef enum {
    AGENT_IDLE, /* Or gone. */
    AGENT_COLLECTING,
    AGENT_WRITING,
    AGENT_SILENT, /* It did not say, which tells nothing of the capture. */
} AgentState;

/* All commands of a session must share its TMPDIR. A private one also keeps other users' files out
 * of the way, and shows us what strayed. */
bool nsys_run(const Session *session, const char *const *words, char *const *more, ProcessSpec spec,
              ProcessResult *result, Error **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, session->tool->path);
    for (; *words != NULL; words++) {
        g_strv_builder_add(builder, *words);
    }
    for (; more != NULL && *more != NULL; more++) {
        g_strv_builder_add(builder, *more);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *tmpdir = g_strconcat("TMPDIR=", session->folder, NULL);
    const char *env[] = {tmpdir, NULL};
    spec.argv = (const char *const *)argv;
    spec.env = env;
    return process_run(&spec, result, error);
}

/* No other session shares the TMPDIR, so the list has one row at most. */
static AgentState agent_state(const Session *session)
{
    g_auto(ProcessResult) result = {0};
    if (!nsys_run(session, (const char *[]){"sessions", "list", NULL}, NULL,
                  (ProcessSpec){.timeout_ms = COMMAND_MS}, &result, NULL) ||
        result.status != 0 || strstr(result.out, "STATE") == NULL) {
        return proc_is_alive(session->launcher) ? AGENT_SILENT : AGENT_IDLE;
    }
    if (strstr(result.out, "Generation") != NULL) {
        return AGENT_WRITING;
    }
    return strstr(result.out, "Collection") != NULL ? AGENT_COLLECTING : AGENT_IDLE;
}

static void await_writing(const Session *session)
{
    int64_t deadline = deadline_after_ms(NSYS_REPORT_MS);
    int64_t silence = deadline_after_ms(COMMAND_MS);
    for (;;) {
        AgentState state = agent_state(session);
        silence = state == AGENT_SILENT ? silence : deadline_after_ms(COMMAND_MS);
        if ((state != AGENT_WRITING && state != AGENT_SILENT) ||
            deadline_left_ms(MIN(deadline, silence)) == 0) {
            return;
        }
        g_usleep(POLL_US);
    }
}

/* `nsys stop`, which may run on a thread beside the one that watches for the end of collection. */
typedef struct {
    const Session *session;
    ProcessSpec spec;
    ProcessResult result;
    Error *error;
    gint done;
} Stop;

static void *stop_run(void *data)
{
    Stop *stop = data;
    nsys_run(stop->session, (const char *[]){"stop", "--session", stop->session->id, NULL}, NULL,
             stop->spec, &stop->result, &stop->error);
    g_atomic_int_set(&stop->done, true);
    return NULL;
}

static void stop_finish(Stop *stop)
{
    process_result_finish(&stop->result);
    error_destroy(stop->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stop, stop_finish)

/* A command that we gave up on may have left a collection that belongs to no capture. */
static void discard_leftover(const Session *session)
{
    if (agent_state(session) == AGENT_COLLECTING) {
        g_auto(Stop) stop = {.session = session, .spec.timeout_ms = COMMAND_MS};
        stop_run(&stop);
    }
    await_writing(session);
}

static void remove_all(char *const *files)
{
    for (; *files != NULL; files++) {
        folder_remove(*files);
    }
}

static void give_up(const char *verb, Error **error)
{
    error_set(error, ERROR_TIMEOUT, "tool_timeout",
              "Capture again. If nsys still hangs in a notebook, restart the kernel.",
              "nsys did not %s the capture within %d seconds.", verb, COMMAND_MS / 1000);
}

char *nsys_start(const Session *session, const Capture *capture, char *const *flags, Error **error)
{
    g_autofree char *folder = tool_escape_path(capture->folder);
    g_autofree char *output = g_strconcat("--output=", folder, "/report", NULL);
    const char *words[] = {"start", "--session", session->id, output, NULL};
    int64_t deadline = deadline_after_ms(COMMAND_MS);
    do {
        /* What an earlier capture left could be taken for this one's stray report. Until nsys has
         * started, though, it may be the stream of a collection that is still running. */
        g_auto(GStrv) streams = folder_list(session->folder, "*.qdstrm");
        g_auto(GStrv) reports = folder_list(session->folder, "*.nsys-rep");
        g_auto(ProcessResult) result = {0};
        if (!nsys_run(session, words, flags, (ProcessSpec){.timeout_ms = COMMAND_MS}, &result,
                      error)) {
            return NULL;
        }
        g_autofree char *text = process_result_text(&result);
        if (result.status == 0) {
            remove_all(streams);
            remove_all(reports);
            return g_steal_pointer(&text);
        }
        if (strstr(text, WRONG_STATE) != NULL) {
            discard_leftover(session);
        } else if (strstr(text, NO_ANSWER) == NULL) {
            failure_explain(TOOL_NSYS, "start the capture", text, error);
            return NULL;
        }
    } while (deadline_left_ms(deadline) > 0);
    give_up("start", error);
    return NULL;
}

/* One `nsys stop`. False if collection goes on after it, or after the deadline. */
static bool try_to_stop(Session *session, Capture *capture, int64_t deadline, Stop *stop)
{
    g_autoptr(Cancel) cancel = cancel_create();
    *stop = (Stop){.session = session, .spec = {.timeout_ms = NSYS_REPORT_MS, .cancel = cancel}};
    GThread *thread = g_thread_new("nsys stop", stop_run, stop);
    bool collecting = true;
    for (bool last = false; collecting && !last;) {
        bool done = g_atomic_int_get(&stop->done);
        last = done || deadline_left_ms(deadline) == 0;
        /* A stop that has succeeded settles it, whatever the list says. */
        bool stopped = done && stop->error == NULL && strstr(stop->result.out, GENERATED) != NULL;
        AgentState state = stopped ? AGENT_IDLE : agent_state(session);
        collecting = state == AGENT_COLLECTING || state == AGENT_SILENT;
        if (state == AGENT_SILENT) {
            g_usleep(POLL_US);
        }
    }
    if (collecting) {
        cancel_request(cancel);
    } else {
        capture_release(session, capture);
    }
    g_thread_join(thread);
    return !collecting;
}

char *nsys_stop(Session *session, Capture *capture, Error **error)
{
    int64_t deadline = deadline_after_ms(COMMAND_MS);
    do {
        g_auto(Stop) stop = {0};
        if (!try_to_stop(session, capture, deadline, &stop)) {
            continue;
        }
        if (stop.error != NULL) {
            error_propagate(error, stop.error);
            return NULL;
        }
        /* The kernel's death stops collection too, and so may have an earlier daemon. */
        if (strstr(stop.result.out, GENERATED) == NULL) {
            await_writing(session);
        }
        return process_result_text(&stop.result);
    } while (deadline_left_ms(deadline) > 0);
    give_up("end", error);
    return NULL;
}
