#include "capture/capture.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"
#include "capture/backends.h"
#include "capture/outcome.h"
#include "capture/room.h"
#include "library/delivery.h"

static void tell_change(const Session *session)
{
    session->context->on_change(session->context->data, session->kernel_id);
}

static void enter_phase(Session *session, CapturePhase phase)
{
    g_mutex_lock(&session->lock);
    session_set_phase(session, phase);
    g_mutex_unlock(&session->lock);
    tell_change(session);
}

/* While a capture collects, the kernel and the wire each do more. */
static void set_collecting(const Session *session, bool collecting)
{
    if (collecting && file_size(session->capture_file) < 0) {
        unlink(session->probe_file);
        file_replace(session->capture_file, "", NULL);
    } else if (!collecting) {
        unlink(session->capture_file);
    }
    if (session->wire != NULL) {
        wire_hear_errors(session->wire, collecting);
    }
}

static void drop_capture(Session *session)
{
    set_collecting(session, false);
    g_mutex_lock(&session->lock);
    g_clear_pointer(&session->capture, capture_destroy);
    session_save(session);
    g_cond_broadcast(&session->changed);
    g_mutex_unlock(&session->lock);
    tell_change(session);
}

/* With the session's lock held. */
static bool check_free(const Session *session, Error **error)
{
    if (session->ended || !proc_is_alive(session->kernel)) {
        return error_set(error, ERROR_CONFLICT, "kernel_died", "Try again once it has restarted.",
                         "The kernel has ended.");
    }
    /* Given a session that has gone, nsys would quietly make a new one. */
    if (!proc_is_alive(session->launcher)) {
        return error_set(error, ERROR_CONFLICT, "tool_died", "Enable profiling again.",
                         "%s has ended. The kernel runs on without it.",
                         tool_name(session->tool->kind));
    }
    if (session->barred) {
        return error_set(error, ERROR_CONFLICT, "kernel_restarting",
                         "Try again once it has restarted.", "The kernel is being restarted.");
    }
    return session->capture == NULL || session->capture->phase != CAPTURE_COLLECTING ||
           error_set(error, ERROR_CONFLICT, "already_collecting", "Stop that capture first.",
                     "This kernel is already being profiled.");
}

bool capture_check(Session *session, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    return check_free(session, error);
}

/* With the session's lock held. Afterwards there is no capture, or one that is collecting. */
static void await_turn(Session *session)
{
    while (session->capture != NULL && session->capture->phase != CAPTURE_COLLECTING) {
        g_cond_wait(&session->changed, &session->lock);
    }
}

bool capture_bar(Session *session, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    await_turn(session);
    session->barred = session->capture == NULL;
    return session->barred ||
           error_set(error, ERROR_CONFLICT, "capture_in_progress", "Stop the capture first.",
                     "A restart would end the capture that is running.");
}

void capture_unbar(Session *session)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    session->barred = false;
}

static Capture *claim(Session *session, const OrderFlags *read, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    await_turn(session);
    if (!check_free(session, error)) {
        return NULL;
    }
    g_clear_pointer(&session->cut_short_id, g_free);
    session->capture = capture_create(flags_merge(session->capture_flags, read->flags.capture));
    session->capture->repeat = read->repeat;
    session->capture->magic_flags = g_strdup(read->magic_flags);
    return session->capture;
}

static bool reserve(Session *session, Capture *capture, const CaptureOrder *order, const char *name,
                    Error **error)
{
    g_autofree char *kernel_folder = proc_directory(session->kernel);
    g_auto(GStrv) args = flags_merge(session->flags, capture->flags);
    Reservation reservation = {
        .tool = session->tool->kind,
        .kernel_id = session->kernel_id,
        .kernel_folder = kernel_folder,
        .origin = order->from_kernel ? "magic" : "api",
        .args = args,
        .name = name,
        .notebook = order->notebook,
        .cell_id = order->cell_id,
        .source = order->source,
        .folder = session->report_folder,
        .key = session->work,
    };
    json_t *entry = library_reserve(session->context->library, &reservation, error);
    if (entry == NULL) {
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    capture_set_entry(capture, session->folder, entry);
    capture->shell = g_strdup(order->shell);
    capture->opened_by_cell = order->from_kernel;
    capture->started_ns = clock_epoch_ns();
    session_save(session);
    return folder_make(capture->folder, error);
}

/* Takes `step`. False, with an error, only if the capture cannot do without it. */
static bool run_step(const Session *session, char *step, bool *done, Error **error)
{
    g_autofree char *expression = step;
    bool needed = backend_of(session->tool->kind)->needs_steps;
    Error **failure = needed ? error : NULL;
    *done = session->python && session_check_wire(session, failure) &&
            wire_evaluate(session->wire, expression, failure);
    return *done || !needed;
}

typedef struct {
    Session *session;
    char *report_id;
} RoomWatch;

static void room_watch_job(void *data)
{
    g_autofree RoomWatch *watch = data;
    g_autoptr(Session) session = watch->session;
    g_autofree char *report_id = watch->report_id;
    RoomGauge gauge;
    room_gauge_init(&gauge, session->folder);
    while (capture_goes_on(session, report_id, ROOM_LOOK_MS)) {
        g_autofree char *why = room_gauge_look(&gauge);
        if (why != NULL) {
            capture_cut_short(session, report_id, why);
        }
    }
}

/* A tool that needs its closing step cannot be stopped while a cell runs. */
static void watch_room(Session *session, const char *report_id)
{
    if (!backend_of(session->tool->kind)->needs_steps) {
        RoomWatch watch = {.session = session_ref(session), .report_id = g_strdup(report_id)};
        workers_run(session->context->workers, room_watch_job, g_memdup2(&watch, sizeof watch));
    }
}

char *capture_start(Session *session, const CaptureOrder *order, Error **error)
{
    g_auto(OrderFlags) read = {0};
    return order_flags_init(&read, order, session->tool, error)
               ? capture_start_with(session, order, &read, error)
               : NULL;
}

char *capture_start_with(Session *session, const CaptureOrder *order, const OrderFlags *read,
                         Error **error)
{
    Capture *capture = claim(session, read, error);
    if (capture == NULL) {
        return NULL;
    }
    set_collecting(session, true);
    const Backend *backend = backend_of(session->tool->kind);
    bool opened = false;
    if (room_check(session->folder, error) &&
        reserve(session, capture, order, order->name ? order->name : read->flags.name, error) &&
        (order->from_kernel ||
         run_step(session, backend->opening_step(session, capture->id), &opened, error)) &&
        backend->start(session, capture, error)) {
        char *id = g_strdup(capture->id);
        g_mutex_lock(&session->lock);
        capture->times_at_start = proc_times(session->kernel);
        capture->started_ns = clock_epoch_ns();
        g_mutex_unlock(&session->lock);
        enter_phase(session, CAPTURE_COLLECTING);
        watch_room(session, id);
        return id;
    }
    if (opened) {
        run_step(session, backend->closing_step(session, capture->id), &opened, NULL);
    }
    if (capture->id != NULL) {
        library_withdraw(session->context->library, capture->id);
    }
    drop_capture(session);
    return NULL;
}

static void finish_job(void *data)
{
    g_autoptr(Session) session = data;
    Capture *capture = session->capture;
    g_autoptr(Error) error = NULL;
    g_autofree char *file = backend_of(session->tool->kind)->finish(session, capture, &error);
    capture_release(session, capture);
    g_autoptr(Error) ending =
        proc_is_alive(session->kernel) ? NULL : backend_explain_end(session, false);
    if (ending != NULL && file != NULL) {
        capture_tell_error(capture, ending);
    }
    g_autoptr(json_t) fields = outcome_describe(session, capture);
    Library *library = session->context->library;
    if (file != NULL || !capture->resumed ||
        !library_finish_delivery(library, capture->entry, fields)) {
        library_deliver(library, capture->entry, file, ending != NULL ? ending : error, fields);
    }
    drop_capture(session);
}

/* With the session's lock held. */
static void begin_finishing(Session *session)
{
    Capture *capture = session->capture;
    capture->ended_ns = capture->ended_ns != 0 ? capture->ended_ns : clock_epoch_ns();
    capture->times_at_end = proc_times(session->kernel);
    g_autofree char *troubles = file_read_tail(session->capture_file, LIMIT_TEXT_BYTES);
    capture->synced &= *troubles == '\0';
    capture_tell(capture, g_strstrip(troubles));
    set_collecting(session, false);
    library_set_collecting(session->context->library, capture->id, false);
    session_set_phase(session, CAPTURE_STOPPING);
    workers_run(session->context->workers, finish_job, session_ref(session));
}

static bool is_in_phase(const Session *session, CapturePhase phase)
{
    return session->capture != NULL && session->capture->phase == phase;
}

/* With the session's lock held. */
static void await_steady_phase(Session *session)
{
    while (is_in_phase(session, CAPTURE_STARTING) || is_in_phase(session, CAPTURE_CLOSING) ||
           is_in_phase(session, CAPTURE_STOPPING)) {
        g_cond_wait(&session->changed, &session->lock);
    }
}

void capture_await_report(Session *session, const char *report_id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    while (session->capture != NULL && session->capture->phase >= CAPTURE_STOPPING &&
           (report_id == NULL || g_str_equal(session->capture->id, report_id))) {
        g_cond_wait(&session->changed, &session->lock);
    }
}

bool capture_join(Session *session, const CaptureOrder *order)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    Capture *capture = session->capture;
    if (!is_in_phase(session, CAPTURE_COLLECTING) || capture->opened_by_cell) {
        return false;
    }
    const char *ordered = json_get_text(json_object_get(capture->entry, "fields"), "source");
    if (ordered == NULL || order->source == NULL || strstr(ordered, order->source) == NULL) {
        return false;
    }
    g_autofree char *flags = g_strjoinv(" ", order->args);
    if (*flags != '\0' && g_strcmp0(flags, capture->magic_flags) != 0) {
        g_autofree char *note = g_strdup_printf(
            "The capture had begun when the cell's magic ran, so its flags (%s) were not used. Run "
            "the cell in the usual way to use them.",
            flags);
        capture_tell(capture, note);
    }
    return true;
}

char *capture_stop(Session *session, const char *report_id, const MagicEnding *magic, Error **error)
{
    bool from_kernel = magic != NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    await_steady_phase(session);
    if (session->cut_short_id != NULL &&
        (report_id == NULL || g_str_equal(report_id, session->cut_short_id))) {
        return g_steal_pointer(&session->cut_short_id);
    }
    if (!is_in_phase(session, CAPTURE_COLLECTING) ||
        (report_id != NULL && !g_str_equal(report_id, session->capture->id))) {
        error_set(error, ERROR_CONFLICT, "not_collecting", "Start a capture first.",
                  "This kernel is not being profiled.");
        return NULL;
    }
    g_autofree char *id = g_strdup(session->capture->id);
    session->capture->phase = CAPTURE_CLOSING;
    g_clear_pointer(&locker, g_mutex_locker_free);

    bool synced = from_kernel;
    g_autoptr(Error) refusal = NULL;
    if (!from_kernel) {
        run_step(session, backend_of(session->tool->kind)->closing_step(session, id), &synced,
                 &refusal);
    }
    if (refusal != NULL && g_str_equal(refusal->reason, "kernel_busy")) {
        enter_phase(session, CAPTURE_COLLECTING);
        error_propagate(error, refusal);
        return NULL;
    }

    g_mutex_lock(&session->lock);
    session->capture->synced = synced;
    if (magic != NULL) {
        session->capture->last_status = g_strdup(magic->status);
        session->capture->run_bounds = json_incref(magic->run_bounds);
    }
    begin_finishing(session);
    g_mutex_unlock(&session->lock);
    tell_change(session);

    locker = g_mutex_locker_new(&session->lock);
    while (is_in_phase(session, CAPTURE_STOPPING) && g_str_equal(session->capture->id, id)) {
        g_cond_wait(&session->changed, &session->lock);
    }
    return g_steal_pointer(&id);
}

/* With the session's lock held. */
static bool is_collecting(const Session *session, const char *report_id)
{
    return (is_in_phase(session, CAPTURE_COLLECTING) || is_in_phase(session, CAPTURE_CLOSING)) &&
           g_str_equal(session->capture->id, report_id);
}

bool capture_goes_on(Session *session, const char *report_id, int64_t wait_ms)
{
    int64_t deadline = deadline_after_ms(wait_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    while (is_collecting(session, report_id) &&
           g_cond_wait_until(&session->changed, &session->lock, deadline)) {
    }
    return is_collecting(session, report_id);
}

void capture_cut_short(Session *session, const char *report_id, const char *why)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    if (is_in_phase(session, CAPTURE_COLLECTING) && g_str_equal(session->capture->id, report_id)) {
        g_warning("Kernel %s: %s", session->kernel_id, why);
        capture_tell(session->capture, why);
        session->cut_short_id = g_strdup(report_id);
        begin_finishing(session);
        g_clear_pointer(&locker, g_mutex_locker_free);
        tell_change(session);
    }
}

void capture_close_all(Session *session)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    session->ended = true;
    await_steady_phase(session);
    if (is_in_phase(session, CAPTURE_COLLECTING)) {
        begin_finishing(session);
    }
    while (session->capture != NULL) {
        g_cond_wait(&session->changed, &session->lock);
    }
}

json_t *capture_describe(Session *session)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    const Capture *capture = session->capture;
    if (capture == NULL || capture->phase == CAPTURE_STARTING) {
        return json_pack("{s:s, s:n}", "state", "ready", "report_id");
    }
    bool collecting = capture->phase <= CAPTURE_CLOSING;
    json_t *view = json_pack("{s:s, s:s}", "state", collecting ? "collecting" : "finishing",
                             "report_id", capture->id);
    if (capture->repeat > 1) {
        json_object_set_new(view, "repeat", json_integer(capture->repeat));
    }
    return view;
}

void capture_resume(Session *session, const json_t *saved)
{
    Capture *capture = capture_from_json(session->folder, saved);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    session->capture = capture;
    /* Whoever started one that was still starting never learnt of it, and will not stop it. */
    if (json_get_int(saved, "phase") == CAPTURE_COLLECTING) {
        capture->phase = CAPTURE_COLLECTING;
        set_collecting(session, true);
        library_set_collecting(session->context->library, capture->id, true);
        watch_room(session, capture->id);
    } else {
        begin_finishing(session);
    }
}
