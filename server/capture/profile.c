#include "capture/profile.h"

#include "base/json.h"
#include "library/delivery.h"

/* Under ncu a step needs an idle kernel, and another client's cell may slip in before it. */
static bool should_try_again(Launch *launch, Error **failure)
{
    if (*failure == NULL || !g_str_equal((*failure)->reason, "kernel_busy")) {
        return false;
    }
    g_clear_pointer(failure, error_destroy);
    wire_wait_turn(launch->wire);
    return true;
}

static char *start_in_turn(Launch *launch, const CaptureOrder *order, Error **error)
{
    /* The cells ahead of us may start captures of their own, so nothing is claimed meanwhile. */
    capture_await_report(launch, NULL);
    wire_wait_turn(launch->wire);
    g_autoptr(Error) failure = NULL;
    char *id = NULL;
    do {
        id = capture_start(launch, order, &failure);
    } while (should_try_again(launch, &failure));
    if (id == NULL) {
        error_propagate(error, failure);
    }
    return id;
}

json_t *profile_run(Launch *launch, const CaptureOrder *order, char **report_id, Error **error)
{
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&launch->turn);
    *report_id = capture_check(launch, order, error) ? start_in_turn(launch, order, error) : NULL;
    if (*report_id == NULL) {
        return NULL;
    }
    json_t *result = wire_execute(launch->wire, order->source, error);
    /* Any other failure means that it has been stopped already. */
    g_autoptr(Error) failure = NULL;
    do {
        g_free(capture_stop(launch, *report_id, false, &failure));
    } while (should_try_again(launch, &failure));
    if (result != NULL) {
        library_keep_outputs(launch->context->library, *report_id, result);
    }
    return result;
}
