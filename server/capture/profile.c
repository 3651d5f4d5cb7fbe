#include "capture/profile.h"

#include "base/json.h"
#include "capture/backends.h"
#include "library/delivery.h"
#include "report/cell_status.h"

/* Under ncu a step needs an idle kernel, and another client's cell may slip in before it. */
static bool should_try_again(Session *session, Error **failure)
{
    if (*failure == NULL || !g_str_equal((*failure)->reason, "kernel_busy")) {
        return false;
    }
    g_clear_pointer(failure, error_destroy);
    wire_wait_turn(session->wire);
    return true;
}

static char *start_in_turn(Session *session, const CaptureOrder *order, const OrderFlags *read,
                           Error **error)
{
    g_autoptr(Error) failure = NULL;
    char *id = NULL;
    do {
        id = capture_start_with(session, order, read, &failure);
    } while (should_try_again(session, &failure));
    if (id == NULL) {
        error_propagate(error, failure);
    }
    return id;
}

/* Adds the tool's part in it to the last output, which says that the kernel died. */
static void explain_death(const Session *session, json_t *result)
{
    g_autoptr(Error) words = backend_explain_end(session, false);
    const json_t *outputs = json_object_get(result, "outputs");
    json_t *last = json_array_get(outputs, json_array_size(outputs) - 1);
    if (words != NULL && g_strcmp0(json_get_text(last, "ename"), "KernelDied") == 0) {
        g_autofree char *text = g_strjoin(" ", words->message, words->hint, NULL);
        json_object_set_new(last, "evalue", json_text(text));
    }
}

/* The result of the last run. A run that fails is the last, as is one whose capture has ended. */
static json_t *run_repeatedly(Session *session, Channel *iopub, const char *code,
                              const char *report_id, int repeat, Error **error)
{
    for (int run = 1;; run++) {
        g_autoptr(json_t) result = wire_execute(session->wire, iopub, code, error);
        if (run == repeat || g_strcmp0(json_get_text(result, "status"), CELL_STATUS_OK) != 0 ||
            !capture_goes_on(session, report_id, 0)) {
            return g_steal_pointer(&result);
        }
    }
}

json_t *profile_run(Session *session, const CaptureOrder *order, char **report_id, Error **error)
{
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&session->turn);
    g_auto(OrderFlags) read = {0};
    if (!session_check_wire(session, error) ||
        !order_flags_init(&read, order, session->tool, error) || !capture_check(session, error)) {
        return NULL;
    }
    /* The cells ahead of us may start captures of their own, so nothing is claimed meanwhile. */
    capture_await_report(session, NULL);
    g_autoptr(Channel) iopub = wire_listen(session->wire, error);
    *report_id = iopub != NULL ? start_in_turn(session, order, &read, error) : NULL;
    if (*report_id == NULL) {
        return NULL;
    }
    json_t *result = run_repeatedly(session, iopub, order->source, *report_id, read.repeat, error);
    g_clear_pointer(&iopub, channel_close);
    /* Any other failure means that it has been stopped already. */
    g_autoptr(Error) failure = NULL;
    do {
        g_free(capture_stop(session, *report_id, NULL, &failure));
    } while (should_try_again(session, &failure));
    if (result != NULL && !proc_is_alive(session->kernel)) {
        explain_death(session, result);
    }
    if (result != NULL) {
        library_keep_outputs(session->context->library, *report_id, result);
    }
    return result;
}
