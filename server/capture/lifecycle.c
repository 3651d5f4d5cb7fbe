#include "capture/lifecycle.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "capture/capture.h"
#include "capture/plan.h"
#include "capture/registry.h"
#include "capture/supervise.h"
#include "tools/failure.h"

/* The longest that a call waits for Jupyter to restart a kernel. */
#define RESTART_MS 120000

/* With the lock held. */
static void fall_back(Kernels *kernels, Kernel *kernel, Error *error)
{
    error_prefix(&error, "The kernel was started without %s. ", tool_name(kernel->wanted));
    g_warning("Kernel %s: %s %s", kernel->id, error->message, error->hint);
    registry_want(kernels, kernel, TOOL_NONE, NULL, false);
    json_decref(kernel->error);
    kernel->error = error_to_json(error);
}

static ToolKind tool_on_start(Kernels *kernels)
{
    g_autoptr(json_t) settings = settings_get(kernels->config.settings, NULL);
    return tool_from_name(settings_text(settings, NULL, "enableOnStart"));
}

static Session *plan_session(Kernels *kernels, const json_t *spec, ToolKind tool, char *const *args,
                             Error **error)
{
    PlanRequest request = {.settings = kernels->config.settings,
                           .scratch = kernels->config.scratch,
                           .kernel = spec,
                           .tool = tool,
                           .args = args};
    g_auto(Plan) plan = {0};
    return plan_init(&plan, &request, error)
               ? session_create(&kernels->context, spec, plan.tool, plan.args, &plan.flags, error)
               : NULL;
}

/* With the lock held. */
static void follow_choice(Kernels *kernels, Kernel *kernel, const json_t *choice)
{
    const json_t *given = json_object_get(choice, "args");
    g_auto(GStrv) args = flags_split(given, NULL);
    registry_want(kernels, kernel, tool_from_name(json_get_text(choice, "tool")), args,
                  given == NULL || json_is_null(given));
}

static json_t *prepare(Kernels *kernels, const json_t *params, int starts)
{
    json_t *spec = json_object_get(params, "kernel");
    const json_t *choice = json_object_get(params, "choice");
    bool is_unchosen = json_get_bool(params, "first") && !json_is_object(choice);
    ToolKind on_start = is_unchosen ? tool_on_start(kernels) : TOOL_NONE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    if (kernels->stopping) {
        return json_object();
    }
    Kernel *kernel = registry_add(kernels, spec);
    kernel->starts = starts;
    registry_retire(kernel, false);
    g_clear_pointer(&kernel->error, json_decref);
    if (json_is_object(choice)) {
        follow_choice(kernels, kernel, choice);
    }
    ToolKind tool = on_start != TOOL_NONE ? on_start : kernel->wanted;
    bool follows_settings = on_start != TOOL_NONE || kernel->follows_settings;
    g_auto(GStrv) args = follows_settings ? NULL : g_strdupv(kernel->wanted_args);
    kernel->restarting_until = tool != TOOL_NONE ? deadline_after_ms(RESTART_MS) : 0;
    if (tool == TOOL_NONE) {
        registry_announce(kernels, kernel);
        return json_object();
    }
    g_clear_pointer(&locker, g_mutex_locker_free);

    g_autoptr(Error) error = NULL;
    Session *session = plan_session(kernels, spec, tool, args, &error);
    json_t *description = session != NULL ? session_describe(session, spec) : json_object();

    locker = g_mutex_locker_new(&kernels->lock);
    kernel = registry_find(kernels, json_get_text(spec, "id"));
    if (kernel == NULL) {
        registry_end_later(session, false);
        json_object_clear(description);
        return description;
    }
    registry_want(kernels, kernel, tool, session != NULL ? session->args : NULL, follows_settings);
    kernel->pending = session;
    if (session == NULL) {
        fall_back(kernels, kernel, error);
        kernel->restarting_until = 0;
    }
    registry_announce(kernels, kernel);
    return description;
}

json_t *lifecycle_prepare(Kernels *kernels, const json_t *params)
{
    return prepare(kernels, params, 1);
}

json_t *lifecycle_launched(Kernels *kernels, const json_t *params)
{
    const char *id = json_get_text(params, "id");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    Kernel *kernel = registry_find(kernels, id);
    g_autoptr(Session) session = kernel != NULL ? g_steal_pointer(&kernel->pending) : NULL;
    if (session == NULL) {
        return json_object();
    }
    kernel->attaching = session;
    g_clear_pointer(&locker, g_mutex_locker_free);
    g_autoptr(Error) error = NULL;
    bool attached = session_attach(session, (pid_t)json_get_int(params, "pid"), &error);

    locker = g_mutex_locker_new(&kernels->lock);
    kernel = registry_find(kernels, id);
    g_autoptr(json_t) again = NULL;
    int starts = kernel != NULL ? kernel->starts : TOOL_STARTS_MAX;
    if (!attached && starts < TOOL_STARTS_MAX &&
        failure_is_worth_another_start(session->tool->kind, error)) {
        g_warning("Kernel %s: Trying again. %s", id, error->message);
        kernel->attaching = NULL;
        again = json_pack("{s:O}", "kernel", kernel->spec);
    } else if (kernel != NULL) {
        kernel->attaching = NULL;
        kernel->restarting_until = 0;
        if (attached) {
            kernel->session = session_ref(session);
        } else {
            fall_back(kernels, kernel, error);
        }
        registry_announce(kernels, kernel);
    }
    g_clear_pointer(&locker, g_mutex_locker_free);
    if (kernel != NULL && attached) {
        return json_pack("{s:i}", "pid", session->kernel.pid);
    }
    /* Now, since the next kernel needs the ports. */
    session_end(session, false);
    return again != NULL ? prepare(kernels, again, starts + 1) : json_object();
}

static bool is_capturing(Session *session)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    return session->capture != NULL;
}

json_t *lifecycle_ended(Kernels *kernels, const json_t *params)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    Kernel *kernel = registry_find(kernels, json_get_text(params, "id"));
    if (kernel == NULL) {
        return json_object();
    }
    g_clear_pointer(&kernel->last_words, json_decref);
    /* Jupyter waits until the tool has gone, but not for a report. */
    g_autoptr(Session) session = kernel->session != NULL && !is_capturing(kernel->session)
                                     ? g_steal_pointer(&kernel->session)
                                     : NULL;
    if (json_get_bool(params, "restart")) {
        registry_retire(kernel, false);
        kernel->restarting_until = deadline_after_ms(RESTART_MS);
        registry_announce(kernels, kernel);
    } else {
        registry_remove(kernels, kernel);
    }
    g_clear_pointer(&locker, g_mutex_locker_free);
    if (session != NULL) {
        session_end(session, false);
    }
    return json_object();
}

/* With the lock held. */
static void lose_tool(Kernels *kernels, Kernel *kernel)
{
    g_autoptr(Error) error = NULL;
    error_set(&error, ERROR_CONFLICT, "tool_died",
              "Restart the kernel when you can spare its variables; it will be profiled again.",
              "%s ended unexpectedly. The kernel runs on without it.",
              tool_name(kernel->session->tool->kind));
    g_warning("Kernel %s: %s", kernel->id, error->message);
    json_decref(kernel->error);
    kernel->error = error_to_json(error);
    registry_retire(kernel, true);
    registry_announce(kernels, kernel);
}

static bool runs_session(const Kernel *kernel, const char *session_id)
{
    return kernel != NULL && kernel->session != NULL &&
           g_strcmp0(kernel->session->id, session_id) == 0;
}

json_t *lifecycle_tool_ended(Kernels *kernels, const json_t *params)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    Kernel *kernel = registry_find(kernels, json_get_text(params, "id"));
    if (runs_session(kernel, json_get_text(params, "session"))) {
        lose_tool(kernels, kernel);
    }
    return json_object();
}

json_t *lifecycle_describe(Kernels *kernels, const json_t *params)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    const Kernel *kernel = registry_find(kernels, json_get_text(params, "id"));
    return kernel != NULL ? registry_describe(kernel) : json_object();
}

void lifecycle_kill_all(Kernels *kernels)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    for (unsigned i = 0; i < kernels->order->len; i++) {
        const Kernel *kernel = kernels->order->pdata[i];
        if (kernel->session != NULL) {
            proc_kill(kernel->session->kernel);
        } else if (kernel->attaching != NULL) {
            proc_kill(session_find_kernel(kernel->attaching));
        }
    }
}

/* With the lock held. */
static void resume_session(Kernels *kernels, const char *folder)
{
    g_autoptr(json_t) capture = NULL;
    Session *session = session_restore(&kernels->context, folder, &capture);
    if (session == NULL) {
        folder_remove(folder);
        return;
    }
    if (capture != NULL) {
        capture_resume(session, capture);
    }
    Kernel *kernel = registry_find(kernels, session->kernel_id);
    bool current =
        kernel != NULL && g_strcmp0(json_get_text(kernel->spec, "session"), session->id) == 0;
    bool is_reachable =
        session->connection_file != NULL ? session->wire != NULL : proc_is_alive(session->kernel);
    if (!current || !is_reachable) {
        registry_end_later(session, current);
        return;
    }
    kernel->session = session;
    if (!proc_is_alive(session->launcher)) {
        lose_tool(kernels, kernel);
    }
}

static void resume_folder(Kernels *kernels, const char *scratch)
{
    g_auto(GStrv) folders = folder_list(scratch, "cellsight*");
    for (char **folder = folders; *folder != NULL; folder++) {
        if (g_file_test(*folder, G_FILE_TEST_IS_DIR)) {
            resume_session(kernels, *folder);
        }
    }
}

void lifecycle_resume(Kernels *kernels, const json_t *specs, char *const *abandoned)
{
    g_mutex_lock(&kernels->lock);
    for (size_t i = 0; i < json_array_size(specs); i++) {
        registry_add(kernels, json_array_get(specs, i));
    }
    resume_folder(kernels, kernels->config.scratch);
    for (; *abandoned != NULL; abandoned++) {
        resume_folder(kernels, *abandoned);
    }
    g_mutex_unlock(&kernels->lock);
}
