#include "capture/wire/wire.h"

#include "base/clock.h"
#include "base/json.h"
#include "capture/wire/monitor.h"
#include "capture/wire/outputs.h"
#include "report/cell_status.h"

/* While we wait for a reply, the kernel's process is looked at this often. */
#define LIVENESS_MS 100
/* A client that saw its cell end may ask us a moment before we hear of that. */
#define IDLE_GRACE_MS 100
/* An evaluation that has not begun by then is behind somebody's cell. */
#define BEGIN_MS 1500
#define BEGIN_MARGIN_MS 400
#define EVALUATION_MS (10 * 60 * INT64_C(1000))
/* Outputs travel apart from the reply, and may be well behind it. */
#define OUTPUTS_MS 60000
/* How long a new subscriber listens for its question before it asks again. */
#define JOIN_MS 10
/* After a failed cell a kernel drops the requests that are waiting, ours among them. */
#define ATTEMPTS 3

struct Wire {
    Connection *connection;
    Monitor *monitor;
    Proc kernel;
};

/* One request, on a socket of its own. */
typedef struct {
    Wire *wire;
    Channel *shell;
    char *id;
} Call;

Wire *wire_create(const char *connection_file, Proc kernel, CellListener listener, Error **error)
{
    Connection *connection = connection_create(connection_file, error);
    Monitor *monitor = connection != NULL ? monitor_create(connection, listener, error) : NULL;
    if (monitor == NULL) {
        g_clear_pointer(&connection, connection_destroy);
        return NULL;
    }
    Wire *wire = g_new(Wire, 1);
    *wire = (Wire){.connection = connection, .monitor = monitor, .kernel = kernel};
    return wire;
}

void wire_destroy(Wire *wire)
{
    connection_shut(wire->connection);
    monitor_destroy(wire->monitor);
    connection_destroy(wire->connection);
    g_free(wire);
}

/* Takes `content`. */
static bool call_send(Call *call, Wire *wire, const char *type, json_t *content, Error **error)
{
    g_autoptr(json_t) owned = content;
    *call = (Call){.wire = wire, .shell = channel_open(wire->connection, "shell", error)};
    if (call->shell == NULL) {
        return false;
    }
    call->id = g_uuid_string_random();
    monitor_follow(wire->monitor, call->id);
    channel_send(call->shell, call->id, type, owned);
    return true;
}

/* The reply's content; NULL if the kernel died or the deadline passed. */
static json_t *call_wait(Call *call, int64_t deadline)
{
    for (;;) {
        /* Looked at first, so that a kernel's last words are still read. */
        bool last_try = !proc_is_alive(call->wire->kernel) || deadline_left_ms(deadline) == 0;
        g_auto(Message) reply = {0};
        if (channel_receive(call->shell, LIVENESS_MS, &reply) &&
            g_str_equal(reply.parent_id, call->id)) {
            json_t *content = message_content(&reply);
            return content != NULL ? content : json_object();
        }
        if (last_try) {
            return NULL;
        }
    }
}

static void call_finish(Call *call)
{
    if (call->id != NULL) {
        monitor_unfollow(call->wire->monitor, call->id);
    }
    g_free(call->id);
    g_clear_pointer(&call->shell, channel_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_finish)

static bool has_text(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_get_text(object, key), text) == 0;
}

/* A new subscriber misses what is published before it has joined, so this asks the kernel until
 * `iopub` (NULL: the monitor) hears of the question. */
static void ask_until_heard(Wire *wire, Channel *iopub)
{
    for (int64_t hearing = 0; hearing == 0 || deadline_left_ms(hearing) > 0;) {
        g_auto(Call) call = {0};
        g_auto(Message) message = {0};
        g_autoptr(json_t) reply = call_send(&call, wire, "kernel_info_request", json_object(), NULL)
                                      ? call_wait(&call, INT64_MAX)
                                      : NULL;
        if (reply == NULL ||
            (iopub != NULL ? channel_receive(iopub, JOIN_MS, &message)
                           : monitor_wait_begun(wire->monitor, call.id, LIVENESS_MS))) {
            return;
        }
        hearing = hearing != 0 ? hearing : deadline_after_ms(BEGIN_MS);
    }
}

void wire_wait_turn(Wire *wire)
{
    ask_until_heard(wire, NULL);
}

Channel *wire_listen(Wire *wire, Error **error)
{
    /* The outputs of the cells ahead would pile up unread. A new monitor may not know of those. */
    if (!monitor_has_heard(wire->monitor) || !monitor_wait_idle(wire->monitor, 0)) {
        wire_wait_turn(wire);
    }
    Channel *iopub = channel_open(wire->connection, "iopub", error);
    if (iopub != NULL) {
        ask_until_heard(wire, iopub);
    }
    return iopub;
}

void wire_hear_errors(Wire *wire, bool wanted)
{
    monitor_hear_errors(wire->monitor, wanted);
}

void wire_wait_alive(Wire *wire, Proc launcher, int64_t timeout_ms)
{
    int64_t deadline = deadline_after_ms(timeout_ms);
    g_auto(Call) call = {0};
    bool waiting = call_send(&call, wire, "kernel_info_request", json_object(), NULL);
    while (waiting) {
        g_autoptr(json_t) reply = call_wait(&call, 0);
        waiting = reply == NULL && monitor_wait_idle(wire->monitor, 0) &&
                  proc_is_alive(wire->kernel) && proc_is_alive(launcher) &&
                  deadline_left_ms(deadline) > 0;
    }
}

static json_t *execute_request(const char *code, bool silent, json_t *expressions)
{
    return json_pack("{s:s, s:b, s:b, s:o, s:b, s:b}", "code", code, "silent", silent,
                     "store_history", !silent, "user_expressions", expressions, "allow_stdin",
                     false, "stop_on_error", false);
}

static const char *status_of(const json_t *reply)
{
    if (has_text(reply, "status", "ok")) {
        return CELL_STATUS_OK;
    }
    bool interrupted =
        has_text(reply, "status", "abort") || has_text(reply, "ename", "KeyboardInterrupt");
    return interrupted ? CELL_STATUS_INTERRUPTED : CELL_STATUS_ERROR;
}

/* What has come of a cell so far. */
typedef struct {
    json_t *reply;
    Outputs *outputs;
    bool is_idle; /* All of its outputs are in. */
} Execution;

static void execution_finish(Execution *execution)
{
    json_decref(execution->reply);
    outputs_destroy(execution->outputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Execution, execution_finish)

/* Takes what one wait brings, and says whether there was anything. */
static bool execution_take(Execution *execution, const Call *call, Channel *iopub)
{
    channel_wait(call->shell, iopub, -1, LIVENESS_MS);
    g_auto(Message) reply = {0};
    bool replied = channel_receive(call->shell, 0, &reply);
    if (replied && execution->reply == NULL && g_str_equal(reply.parent_id, call->id)) {
        json_t *content = message_content(&reply);
        execution->reply = content != NULL ? content : json_object();
    }
    g_auto(Message) message = {0};
    bool published =
        channel_receive(iopub, 0, &message) && g_str_equal(message.parent_id, call->id);
    if (published) {
        execution->is_idle |= message_says_idle(&message);
        outputs_add(execution->outputs, &message);
    }
    return replied || message.header != NULL;
}

static void execution_follow(Execution *execution, const Call *call, Channel *iopub)
{
    int64_t patience = 0;
    bool was_alive = true;
    while (execution->reply == NULL || (!execution->is_idle && deadline_left_ms(patience) > 0)) {
        if (execution->reply == NULL) {
            patience = deadline_after_ms(OUTPUTS_MS);
        }
        if (!execution_take(execution, call, iopub)) {
            /* One more wait follows a kernel's end, so that its last words are still read. */
            if (!was_alive) {
                return;
            }
            was_alive = proc_is_alive(call->wire->kernel);
        }
    }
}

static json_t *execution_to_json(const Execution *execution)
{
    json_t *outputs = outputs_to_json(execution->outputs);
    if (execution->reply == NULL) {
        json_array_append_new(outputs,
                              json_pack("{s:s, s:s, s:s, s:[]}", "output_type", "error", "ename",
                                        "KernelDied", "evalue",
                                        "The kernel ended while the cell ran.", "traceback"));
    } else if (!execution->is_idle) {
        json_array_append_new(
            outputs, json_pack("{s:s, s:s, s:s}", "output_type", "stream", "name", "stderr", "text",
                               "[The end of this cell's output did not reach Cellsight.]\n"));
    }
    return json_pack("{s:s, s:o}", "status", status_of(execution->reply), "outputs", outputs);
}

json_t *wire_execute(Wire *wire, Channel *iopub, const char *code, Error **error)
{
    for (int attempt = 1;; attempt++) {
        g_auto(Call) call = {0};
        if (!call_send(&call, wire, "execute_request", execute_request(code, false, json_object()),
                       error)) {
            return NULL;
        }
        g_auto(Execution) execution = {.outputs = outputs_create()};
        execution_follow(&execution, &call, iopub);
        if (!has_text(execution.reply, "status", "aborted") || attempt == ATTEMPTS) {
            return execution_to_json(&execution);
        }
    }
}

static bool refuse_busy(Error **error)
{
    return error_set(error, ERROR_CONFLICT, "kernel_busy",
                     "Wait for its cell to end, or interrupt it.", "The kernel is busy.");
}

/* The reply to an evaluation, or NULL. The request cannot be taken back, so it looks at the clock
 * and does nothing once we have given up on it. */
static json_t *evaluate_once(Wire *wire, const char *expression, Error **error)
{
    int64_t latest_ns = clock_epoch_ns() + BEGIN_MS * NS_PER_MS;
    json_t *guarded =
        json_sprintf("__import__('time').time_ns() < %" G_GINT64_FORMAT " and ((%s), True)[1]",
                     latest_ns, expression);
    g_auto(Call) call = {0};
    if (!call_send(&call, wire, "execute_request",
                   execute_request("", true, json_pack("{s:o}", "step", guarded)), error)) {
        return NULL;
    }
    json_t *reply = call_wait(&call, deadline_after_ms(BEGIN_MS + BEGIN_MARGIN_MS));
    if (reply == NULL && monitor_wait_begun(wire->monitor, call.id, 0)) {
        reply = call_wait(&call, deadline_after_ms(EVALUATION_MS));
    }
    if (reply == NULL && !proc_is_alive(wire->kernel)) {
        error_set(error, ERROR_CONFLICT, "kernel_died", "Restart it.", "The kernel has ended.");
    } else if (reply == NULL) {
        refuse_busy(error);
    }
    return reply;
}

bool wire_evaluate(Wire *wire, const char *expression, Error **error)
{
    if (proc_is_alive(wire->kernel) && !monitor_wait_idle(wire->monitor, IDLE_GRACE_MS)) {
        return refuse_busy(error);
    }
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
        g_autoptr(json_t) reply = evaluate_once(wire, expression, error);
        if (reply == NULL) {
            return false;
        }
        const json_t *step = json_object_get(json_object_get(reply, "user_expressions"), "step");
        if (has_text(step, "status", "ok")) {
            return has_text(json_object_get(step, "data"), "text/plain", "True") ||
                   refuse_busy(error);
        }
        if (!has_text(reply, "status", "aborted")) {
            const char *cause = json_get_text(step, "evalue");
            return error_set(error, ERROR_UNPROCESSABLE, "kernel_step_failed",
                             "Restart the kernel, and run `cellsight doctor` if it fails again.",
                             "The kernel could not do its part of the capture: %s",
                             cause != NULL ? cause : "it gave no cause.");
        }
    }
    return refuse_busy(error);
}
