#include "capture/capture.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "capture/backend.h"
#include "capture/journal.h"
#include "capture/room.h"
#include "library/delivery.h"
#include "tools/failure.h"

static void capture_destroy(Capture *capture)
{
    if (capture->folder != NULL) {
        folder_remove(capture->folder);
    }
    g_free(capture->id);
    g_free(capture->folder);
    g_strfreev(capture->flags);
    g_string_free(capture->tool_output, true);
    json_decref(capture->entry);
    g_free(capture);
}

static Capture *capture_create(GStrv flags)
{
    Capture *capture = g_new0(Capture, 1);
    capture->flags = flags;
    capture->tool_output = g_string_new(NULL);
    return capture;
}

/* Takes `entry`. */
static void capture_set_entry(Capture *capture, const Launch *launch, json_t *entry)
{
    capture->entry = entry;
    capture->id = g_strdup(json_get_text(entry, "id"));
    capture->folder = g_build_filename(launch->folder, capture->id, NULL);
}

static void tell_change(const Launch *launch)
{
    launch->context->on_change(launch->context->data, launch->kernel_id);
}

/* With the launch's lock held. */
static void set_phase(Launch *launch, CapturePhase phase)
{
    launch->capture->phase = phase;
    launch_save(launch);
    g_cond_broadcast(&launch->changed);
}

static void enter_phase(Launch *launch, CapturePhase phase)
{
    g_mutex_lock(&launch->lock);
    set_phase(launch, phase);
    g_mutex_unlock(&launch->lock);
    tell_change(launch);
}

static void drop_capture(Launch *launch)
{
    g_mutex_lock(&launch->lock);
    g_clear_pointer(&launch->capture, capture_destroy);
    launch_save(launch);
    g_cond_broadcast(&launch->changed);
    g_mutex_unlock(&launch->lock);
    tell_change(launch);
}

void capture_tell(Capture *capture, const char *text)
{
    if (*text != '\0' && strstr(capture->tool_output->str, text) == NULL) {
        g_string_append(capture->tool_output, capture->tool_output->len > 0 ? "\n\n" : "");
        g_string_append(capture->tool_output, text);
    }
}

void capture_tell_warning(Capture *capture, const char *output)
{
    g_autoptr(Error) warning = NULL;
    if (failure_recognise(output, &warning)) {
        g_autofree char *text = g_strjoin("\n", warning->message, warning->hint, NULL);
        capture_tell(capture, text);
    }
}

/* With the launch's lock held. */
static bool check_free(const Launch *launch, Error **error)
{
    if (launch->ended || !proc_is_alive(launch->kernel)) {
        return error_set(error, ERROR_CONFLICT, "kernel_died", "Try again once it has restarted.",
                         "The kernel has ended.");
    }
    /* Given a session that has gone, nsys would quietly make a new one. */
    if (!proc_is_alive(launch->launcher)) {
        return error_set(error, ERROR_CONFLICT, "tool_died", "Enable profiling again.",
                         "%s has ended. The kernel runs on without it.",
                         tool_name(launch->tool->kind));
    }
    if (launch->barred) {
        return error_set(error, ERROR_CONFLICT, "kernel_restarting",
                         "Try again once it has restarted.", "The kernel is being restarted.");
    }
    return launch->capture == NULL || launch->capture->phase != CAPTURE_COLLECTING ||
           error_set(error, ERROR_CONFLICT, "already_collecting", "Stop that capture first.",
                     "This kernel is already being profiled.");
}

bool capture_check(Launch *launch, const CaptureOrder *order, Error **error)
{
    g_auto(Flags) flags = {0};
    if (!flags_parse(&flags, launch->tool, FLAGS_FOR_CAPTURE, order->args, error)) {
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    return check_free(launch, error);
}

/* With the launch's lock held. Afterwards there is no capture, or one that is collecting. */
static void await_turn(Launch *launch)
{
    while (launch->capture != NULL && launch->capture->phase != CAPTURE_COLLECTING) {
        g_cond_wait(&launch->changed, &launch->lock);
    }
}

bool capture_bar(Launch *launch, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    await_turn(launch);
    launch->barred = launch->capture == NULL;
    return launch->barred ||
           error_set(error, ERROR_CONFLICT, "capture_in_progress", "Stop the capture first.",
                     "A restart would end the capture that is running.");
}

void capture_unbar(Launch *launch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    launch->barred = false;
}

static Capture *claim(Launch *launch, const Flags *flags, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    await_turn(launch);
    if (!check_free(launch, error)) {
        return NULL;
    }
    g_clear_pointer(&launch->cut_short_id, g_free);
    launch->capture = capture_create(flags_merge(launch->capture_flags, flags->capture));
    return launch->capture;
}

static bool reserve(Launch *launch, Capture *capture, const CaptureOrder *order, const char *name,
                    Error **error)
{
    g_autofree char *kernel_folder = proc_directory(launch->kernel);
    g_auto(GStrv) args = flags_merge(launch->flags, capture->flags);
    Reservation reservation = {
        .tool = launch->tool->kind,
        .kernel_id = launch->kernel_id,
        .kernel_folder = kernel_folder,
        .origin = order->from_kernel ? "magic" : "api",
        .args = args,
        .name = name,
        .notebook = order->notebook,
        .cell_id = order->cell_id,
        .source = order->source,
    };
    json_t *entry = library_reserve(launch->context->library, &reservation, error);
    if (entry == NULL) {
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    capture_set_entry(capture, launch, entry);
    capture->started_ns = clock_epoch_ns();
    launch_save(launch);
    return folder_make(capture->folder, error);
}

/* Takes `step`. False, with an error, only if the capture cannot do without it. */
static bool run_step(const Launch *launch, char *step, bool *done, Error **error)
{
    g_autofree char *expression = step;
    bool needed = backend_of(launch->tool->kind)->needs_steps;
    *done = launch->python && wire_evaluate(launch->wire, expression, needed ? error : NULL);
    return *done || !needed;
}

/* A tool that needs its closing step cannot be stopped while a cell runs. */
static void watch_room(Launch *launch, const char *report_id)
{
    if (!backend_of(launch->tool->kind)->needs_steps) {
        room_watch(launch, report_id);
    }
}

char *capture_start(Launch *launch, const CaptureOrder *order, Error **error)
{
    g_auto(Flags) flags = {0};
    if (!flags_parse(&flags, launch->tool, FLAGS_FOR_CAPTURE, order->args, error)) {
        return NULL;
    }
    Capture *capture = claim(launch, &flags, error);
    if (capture == NULL) {
        return NULL;
    }
    const Backend *backend = backend_of(launch->tool->kind);
    bool opened = false;
    if (room_check(launch->folder, error) &&
        reserve(launch, capture, order, order->name ? order->name : flags.name, error) &&
        (order->from_kernel ||
         run_step(launch, backend->opening_step(launch, capture->id), &opened, error)) &&
        backend->start(launch, capture, error)) {
        char *id = g_strdup(capture->id);
        g_mutex_lock(&launch->lock);
        capture->started_ns = clock_epoch_ns();
        g_mutex_unlock(&launch->lock);
        enter_phase(launch, CAPTURE_COLLECTING);
        watch_room(launch, id);
        return id;
    }
    if (opened) {
        run_step(launch, backend->closing_step(launch, capture->id), &opened, NULL);
    }
    if (capture->id != NULL) {
        library_withdraw(launch->context->library, capture->id);
    }
    drop_capture(launch);
    return NULL;
}

void capture_release(Launch *launch, Capture *capture)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    if (capture->phase != CAPTURE_WRITING) {
        set_phase(launch, CAPTURE_WRITING);
    }
}

/* The columns that are known only now. */
static json_t *describe_outcome(const Launch *launch, const Capture *capture)
{
    json_t *fields = journal_read(launch->journal, capture->started_ns, capture->ended_ns);
    json_t *cells = json_object_get(fields, "cells");
    const json_t *ordered = json_object_get(capture->entry, "fields");
    /* A cell can kill its kernel before that has announced it. */
    if (json_array_size(cells) == 0 && json_get_text(ordered, "source") != NULL &&
        !proc_is_alive(launch->kernel)) {
        json_array_append_new(cells,
                              journal_describe(ordered, capture->started_ns, capture->ended_ns));
    }
    if (json_array_size(cells) == 1) {
        json_object_set(json_array_get(cells, 0), "cell_id", json_object_get(ordered, "cell_id"));
    }
    json_object_set_new(fields, "synced", json_boolean(capture->synced));
    json_object_set_new(fields, "tool_output", json_text(capture->tool_output->str));
    return fields;
}

static void finish_job(void *data)
{
    g_autoptr(Launch) launch = data;
    Capture *capture = launch->capture;
    g_autoptr(Error) error = NULL;
    g_autofree char *file = backend_of(launch->tool->kind)->finish(launch, capture, &error);
    capture_release(launch, capture);
    g_autoptr(json_t) fields = describe_outcome(launch, capture);
    Library *library = launch->context->library;
    if (file != NULL || !capture->resumed ||
        !library_finish_delivery(library, capture->entry, fields)) {
        library_deliver(library, capture->entry, file, error, fields);
    }
    drop_capture(launch);
}

/* With the launch's lock held. */
static void begin_finishing(Launch *launch)
{
    Capture *capture = launch->capture;
    capture->ended_ns = capture->ended_ns != 0 ? capture->ended_ns : clock_epoch_ns();
    library_set_collecting(launch->context->library, capture->id, false);
    set_phase(launch, CAPTURE_STOPPING);
    workers_run(launch->context->workers, finish_job, launch_ref(launch));
}

static bool is_in_phase(const Launch *launch, CapturePhase phase)
{
    return launch->capture != NULL && launch->capture->phase == phase;
}

/* With the launch's lock held. */
static void await_steady_phase(Launch *launch)
{
    while (is_in_phase(launch, CAPTURE_STARTING) || is_in_phase(launch, CAPTURE_CLOSING) ||
           is_in_phase(launch, CAPTURE_STOPPING)) {
        g_cond_wait(&launch->changed, &launch->lock);
    }
}

void capture_await_report(Launch *launch, const char *report_id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    while (launch->capture != NULL && launch->capture->phase >= CAPTURE_STOPPING &&
           (report_id == NULL || g_str_equal(launch->capture->id, report_id))) {
        g_cond_wait(&launch->changed, &launch->lock);
    }
}

char *capture_stop(Launch *launch, const char *report_id, bool from_kernel, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    await_steady_phase(launch);
    if (launch->cut_short_id != NULL &&
        (report_id == NULL || g_str_equal(report_id, launch->cut_short_id))) {
        return g_steal_pointer(&launch->cut_short_id);
    }
    if (!is_in_phase(launch, CAPTURE_COLLECTING) ||
        (report_id != NULL && !g_str_equal(report_id, launch->capture->id))) {
        error_set(error, ERROR_CONFLICT, "not_collecting", "Start a capture first.",
                  "This kernel is not being profiled.");
        return NULL;
    }
    g_autofree char *id = g_strdup(launch->capture->id);
    launch->capture->phase = CAPTURE_CLOSING;
    g_clear_pointer(&locker, g_mutex_locker_free);

    bool synced = from_kernel;
    g_autoptr(Error) refusal = NULL;
    if (!from_kernel) {
        run_step(launch, backend_of(launch->tool->kind)->closing_step(launch, id), &synced,
                 &refusal);
    }
    if (refusal != NULL && g_str_equal(refusal->reason, "kernel_busy")) {
        enter_phase(launch, CAPTURE_COLLECTING);
        error_propagate(error, refusal);
        return NULL;
    }

    g_mutex_lock(&launch->lock);
    launch->capture->synced = synced;
    begin_finishing(launch);
    g_mutex_unlock(&launch->lock);
    tell_change(launch);

    locker = g_mutex_locker_new(&launch->lock);
    while (is_in_phase(launch, CAPTURE_STOPPING) && g_str_equal(launch->capture->id, id)) {
        g_cond_wait(&launch->changed, &launch->lock);
    }
    return g_steal_pointer(&id);
}

/* With the launch's lock held. */
static bool is_collecting(const Launch *launch, const char *report_id)
{
    return (is_in_phase(launch, CAPTURE_COLLECTING) || is_in_phase(launch, CAPTURE_CLOSING)) &&
           g_str_equal(launch->capture->id, report_id);
}

bool capture_goes_on(Launch *launch, const char *report_id, int64_t wait_ms)
{
    int64_t deadline = deadline_after_ms(wait_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    while (is_collecting(launch, report_id) &&
           g_cond_wait_until(&launch->changed, &launch->lock, deadline)) {
    }
    return is_collecting(launch, report_id);
}

void capture_cut_short(Launch *launch, const char *report_id, const char *why)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    if (is_in_phase(launch, CAPTURE_COLLECTING) && g_str_equal(launch->capture->id, report_id)) {
        g_warning("Kernel %s: %s", launch->kernel_id, why);
        capture_tell(launch->capture, why);
        launch->cut_short_id = g_strdup(report_id);
        begin_finishing(launch);
        g_clear_pointer(&locker, g_mutex_locker_free);
        tell_change(launch);
    }
}

void capture_close_all(Launch *launch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    launch->ended = true;
    await_steady_phase(launch);
    if (is_in_phase(launch, CAPTURE_COLLECTING)) {
        begin_finishing(launch);
    }
    while (launch->capture != NULL) {
        g_cond_wait(&launch->changed, &launch->lock);
    }
}

json_t *capture_describe(Launch *launch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    const Capture *capture = launch->capture;
    if (capture == NULL || capture->phase == CAPTURE_STARTING) {
        return json_pack("{s:s, s:n}", "state", "ready", "report_id");
    }
    bool collecting = capture->phase <= CAPTURE_CLOSING;
    return json_pack("{s:s, s:s}", "state", collecting ? "collecting" : "finishing", "report_id",
                     capture->id);
}

json_t *capture_to_json(const Capture *capture)
{
    return capture->entry == NULL
               ? NULL
               : json_pack("{s:O, s:o, s:i, s:I, s:I, s:b}", "entry", capture->entry, "flags",
                           json_from_strv(capture->flags), "phase", (int)capture->phase, "started",
                           (json_int_t)capture->started_ns, "ended", (json_int_t)capture->ended_ns,
                           "synced", capture->synced);
}

void capture_resume(Launch *launch, const json_t *saved)
{
    Capture *capture = capture_create(json_to_strv(json_object_get(saved, "flags")));
    capture_set_entry(capture, launch, json_incref(json_object_get(saved, "entry")));
    capture->resumed = true;
    capture->started_ns = json_get_int(saved, "started");
    capture->ended_ns = json_get_int(saved, "ended");
    capture->synced = json_get_bool(saved, "synced");

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&launch->lock);
    launch->capture = capture;
    /* Whoever started one that was still starting never learnt of it, and will not stop it. */
    if (json_get_int(saved, "phase") == CAPTURE_COLLECTING) {
        capture->phase = CAPTURE_COLLECTING;
        library_set_collecting(launch->context->library, capture->id, true);
        watch_room(launch, capture->id);
    } else {
        begin_finishing(launch);
    }
}
