#include "program/program.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/json.h"
#include "capture/backends.h"
#include "capture/journal.h"
#include "capture/room.h"
#include "capture/supervise.h"
#include "library/delivery.h"
#include "program/program_ncu.h"
#include "program/program_place.h"
#include "program/program_plan.h"
#include "report/cell_status.h"
#include "tools/failure.h"

/* All ranks of a job come to the user's database at once. */
#define DATABASE_MS 60000
#define MS_PER_S 1000

/* The tool's side of a run. While the program runs, it is its watcher's alone. */
typedef struct {
    const ProgramOrder *order;
    Session *session;
    Capture *capture;
    Cancel *program_ended;
    char *file;
    Error *failure;
} Collection;

static void collection_finish(Collection *collection)
{
    cancel_destroy(collection->program_ended);
    g_free(collection->file);
    error_destroy(collection->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collection, collection_finish)

static bool collection_start(Collection *collection, Error **error)
{
    Session *session = collection->session;
    if (!backend_of(session->tool->kind)->start(session, collection->capture, error)) {
        return false;
    }
    collection->capture->started_ns = clock_epoch_ns();
    /* For a server that finds the session abandoned: it lists the report as unfinished. */
    g_autofree char *command = program_describe(collection->order->command);
    journal_note(session->journal, &(CellNews){.change = CELL_BEGAN,
                                               .source = command,
                                               .epoch_ns = collection->capture->started_ns});
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    session_set_phase(session, CAPTURE_COLLECTING);
    return true;
}

/* Whether the program still runs after so long. */
static bool goes_on(const Collection *collection, int wait_ms)
{
    poll(&(struct pollfd){.fd = cancel_fd(collection->program_ended), .events = POLLIN}, 1,
         wait_ms);
    return cancel_check(collection->program_ended, NULL);
}

static bool start_late(Collection *collection)
{
    if (goes_on(collection, (int)(collection->order->delay_s * MS_PER_S))) {
        return collection_start(collection, &collection->failure);
    }
    return error_set(&collection->failure, ERROR_UNPROCESSABLE, "nothing_collected",
                     "Give a shorter --delay.",
                     "The program ended within the delay, so there is no report.");
}

/* nsys collects until the program ends, its time is up, or the disk is about to be full. */
static void *watch_nsys(void *data)
{
    Collection *collection = data;
    Capture *capture = collection->capture;
    if (capture->started_ns == 0 && !start_late(collection)) {
        return NULL;
    }
    double duration_s = collection->order->duration_s;
    int64_t deadline = deadline_after_ms((int64_t)(duration_s * MS_PER_S));
    RoomGauge gauge;
    room_gauge_init(&gauge, collection->session->folder);
    g_autofree char *why = NULL;
    while (why == NULL && goes_on(collection, ROOM_LOOK_MS) &&
           (duration_s <= 0 || deadline_left_ms(deadline) > 0)) {
        why = room_gauge_look(&gauge);
    }
    capture_tell(capture, why != NULL ? why : "");
    capture->ended_ns = clock_epoch_ns();
    collection->file =
        backend_of(TOOL_NSYS)->finish(collection->session, capture, &collection->failure);
    return NULL;
}

static bool collect(Collection *collection, Runner *runner, Error **error)
{
    const ProgramOrder *order = collection->order;
    if (order->delay_s <= 0 && !collection_start(collection, error)) {
        return false;
    }
    GThread *watcher =
        order->tool == TOOL_NSYS ? g_thread_new("nsys", watch_nsys, collection) : NULL;
    bool has_run = runner_run(runner, order->repeat, error);
    cancel_request(collection->program_ended);
    if (watcher != NULL) {
        g_thread_join(watcher);
        return has_run;
    }
    collection->capture->ended_ns = clock_epoch_ns();
    runner_dismiss(runner);
    collection->file =
        program_ncu_finish(collection->session, collection->capture, &collection->failure);
    return has_run;
}

/* The runs as a manifest's `cells`, clipped to the capture. */
static json_t *describe_runs(const Collection *collection, const GArray *runs)
{
    const Capture *capture = collection->capture;
    g_autofree char *command = program_describe(collection->order->command);
    g_autoptr(json_t) common = json_pack("{s:s}", "source", command);
    json_t *cells = json_array();
    for (guint i = 0; i < runs->len; i++) {
        const ProgramRun *run = &g_array_index(runs, ProgramRun, i);
        int64_t started_ns = CLAMP(run->started_ns, capture->started_ns, capture->ended_ns);
        int64_t ended_ns = CLAMP(run->ended_ns, started_ns, capture->ended_ns);
        const char *status = program_run_status(run);
        bool is_clipped = started_ns != run->started_ns || ended_ns != run->ended_ns;
        json_t *cell = journal_describe(
            common, started_ns, ended_ns,
            is_clipped && g_str_equal(status, CELL_STATUS_OK) ? CELL_STATUS_STOPPED : status);
        json_object_update_new(cell, json_pack("{s:b, s:i}", "program", true, "exit_status",
                                               program_run_exit_status(run)));
        if (collection->order->repeat > 1) {
            json_object_set_new(cell, "run", json_integer(i));
        }
        json_array_append_new(cells, cell);
    }
    return cells;
}

static void deliver(Library *library, const Collection *collection, const GArray *runs)
{
    Capture *capture = collection->capture;
    int wait_status = g_array_index(runs, ProgramRun, runs->len - 1).wait_status;
    /* A Python that was interrupted has cleaned up before it dies of the signal. */
    if (collection->order->tool == TOOL_NSYS && WIFSIGNALED(wait_status) &&
        WTERMSIG(wait_status) != SIGINT) {
        capture_tell(capture, "A signal ended the program, so the report may lack events that nsys "
                              "still held inside it.");
    }
    g_autoptr(json_t) fields =
        json_pack("{s:o, s:[], s:o, s:o}", "cells", describe_runs(collection, runs), "sources",
                  "for_manifest", rank_to_json(&collection->order->rank), "tool_output",
                  json_text(capture->tool_output->str));
    library_set_collecting(library, capture->id, false);
    library_deliver(library, capture->entry, collection->file, collection->failure, fields);
}

static bool capture_in(Session *session, json_t *entry, const ProgramContext *context,
                       const ProgramOrder *order, ProgramOutcome *outcome, Error **error)
{
    Capture *capture = capture_create(g_strdupv(session->capture_flags));
    capture_set_entry(capture, session->folder, json_incref(entry));
    session->capture = capture;
    g_auto(Collection) collection = {order, session, capture, cancel_create(), NULL, NULL};
    g_auto(Runner) runner = {0};
    outcome->has_run = folder_make(capture->folder, error) &&
                       runner_init(&runner, session, order, context->relay, error) &&
                       collect(&collection, &runner, error);
    outcome->ending = runner.ending;
    if (outcome->has_run) {
        outcome->last_run = g_array_index(runner.runs, ProgramRun, runner.runs->len - 1);
        outcome->report_id = g_strdup(capture->id);
        deliver(context->library, &collection, runner.runs);
    }
    g_clear_pointer(&session->capture, capture_destroy);
    session_save(session);
    return outcome->has_run;
}

/* Whether to try again what has just failed with `*error`, which is then cleared. */
static bool is_worth_retrying(const ProgramContext *context, int64_t deadline,
                              ProgramOutcome *outcome, Error **error)
{
    if (!g_str_equal((*error)->reason, "database_locked") || deadline_left_ms(deadline) == 0) {
        return false;
    }
    outcome->ending = relay_take_ending(context->relay);
    if (outcome->ending != 0) {
        return false;
    }
    g_clear_pointer(error, error_destroy);
    return true;
}

static json_t *prepare(const ProgramContext *context, const ProgramOrder *order, Plan *plan,
                       RankName *held, ProgramOutcome *outcome, Error **error)
{
    int64_t deadline = deadline_after_ms(DATABASE_MS);
    g_autoptr(Error) failure = NULL;
    g_autoptr(json_t) settings = NULL;
    do {
        settings = settings_get(context->settings, &failure);
    } while (settings == NULL && is_worth_retrying(context, deadline, outcome, &failure));
    json_t *entry = NULL;
    if (settings != NULL && program_plan_init(plan, order, settings, &failure) &&
        room_check(context->scratch, &failure)) {
        do {
            entry = program_reserve(context->library, settings, order, plan, held, &failure);
        } while (entry == NULL && is_worth_retrying(context, deadline, outcome, &failure));
    }
    if (entry == NULL) {
        error_propagate(error, failure);
    }
    return entry;
}

static void ignore_change(void *data G_GNUC_UNUSED, const char *kernel_id G_GNUC_UNUSED)
{
}

/* The capture has told whatever else ncu said at its end. */
static void tell_locked_clocks(void *data G_GNUC_UNUSED, const char *kernel_id G_GNUC_UNUSED,
                               const Error *words)
{
    if (g_str_equal(words->reason, "clocks_locked")) {
        g_printerr("cellsight: %s\n%s\n", words->message, words->hint);
    }
}

/* False only if the program has not started. */
static bool capture_in_new_session(const Plan *plan, json_t *entry, const ProgramContext *context,
                                   const ProgramOrder *order, ProgramOutcome *outcome,
                                   Error **error)
{
    const SessionContext shared = {.library = context->library,
                                   .scratch = context->scratch,
                                   .on_change = ignore_change,
                                   .on_last_words = tell_locked_clocks};
    g_autoptr(json_t) spec = runner_describe();
    g_autoptr(Session) session =
        session_create(&shared, spec, plan->tool, plan->args, &plan->flags, error);
    if (session == NULL) {
        return false;
    }
    bool has_run = capture_in(session, entry, context, order, outcome, error);
    session_end(session, false);
    return has_run;
}

bool program_profile(const ProgramContext *context, const ProgramOrder *order,
                     ProgramOutcome *outcome, Error **error)
{
    g_auto(Plan) plan = {0};
    g_auto(RankName) held = {0};
    g_autoptr(json_t) entry = prepare(context, order, &plan, &held, outcome, error);
    if (entry == NULL) {
        return false;
    }
    outcome->job_stem = g_strdup(held.stem);
    for (int starts = 1;; starts++) {
        g_autoptr(Error) failure = NULL;
        if (capture_in_new_session(&plan, entry, context, order, outcome, &failure)) {
            return true;
        }
        if (starts == TOOL_STARTS_MAX || outcome->ending != 0 ||
            !failure_is_worth_another_start(order->tool, failure)) {
            library_withdraw(context->library, json_get_text(entry, "id"));
            return error_propagate(error, failure);
        }
        g_printerr("cellsight: nsys failed before the program had started. Trying again.\n");
    }
}

void program_outcome_finish(ProgramOutcome *outcome)
{
    g_free(outcome->report_id);
    g_free(outcome->job_stem);
}
