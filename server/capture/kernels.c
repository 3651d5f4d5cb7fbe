#include "capture/kernels.h"

#include "base/clock.h"
#include "base/json.h"
#include "capture/capture.h"
#include "capture/plan.h"
#include "capture/registry.h"

static void on_change(void *data, const char *id)
{
    Kernels *kernels = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    const Kernel *kernel = registry_find(kernels, id);
    if (kernel != NULL) {
        registry_announce(kernels, kernel);
    }
}

static void on_last_words(void *data, const char *id, const Error *words)
{
    Kernels *kernels = data;
    g_warning("Kernel %s: %s %s", id, words->message, words->hint);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    Kernel *kernel = registry_find(kernels, id);
    if (kernel != NULL) {
        json_decref(kernel->last_words);
        kernel->last_words = error_to_json(words);
        registry_announce(kernels, kernel);
    }
}

Kernels *kernels_create(const KernelsConfig *config)
{
    Kernels *kernels = g_new0(Kernels, 1);
    kernels->config = *config;
    kernels->context = (SessionContext){.library = config->library,
                                        .workers = workers_create(),
                                        .scratch = config->scratch,
                                        .on_change = on_change,
                                        .on_last_words = on_last_words,
                                        .data = kernels};
    kernels->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    kernels->order = g_ptr_array_new();
    return kernels;
}

void kernels_stop(Kernels *kernels)
{
    g_mutex_lock(&kernels->lock);
    kernels->stopping = true;
    while (kernels->order->len > 0) {
        registry_remove(kernels, kernels->order->pdata[0]);
    }
    g_mutex_unlock(&kernels->lock);
    workers_wait(kernels->context.workers);
}

void kernels_destroy(Kernels *kernels)
{
    kernels_stop(kernels);
    workers_destroy(kernels->context.workers);
    g_hash_table_unref(kernels->by_id);
    g_ptr_array_unref(kernels->order);
    g_free(kernels);
}

/* Kernels of other provisioners come and go without telling us; ours do when we are slow. */
static void refresh_untold(Kernels *kernels)
{
    const Host *host = &kernels->config.host;
    g_autoptr(json_t) untold = host->call(host->data, "untold_kernels", json_object(), NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    if (untold == NULL || kernels->stopping) {
        return;
    }
    for (unsigned i = kernels->order->len; i > 0; i--) {
        Kernel *kernel = kernels->order->pdata[i - 1];
        if (json_object_get(kernel->spec, "obstacle") && !json_object_get(untold, kernel->id)) {
            registry_remove(kernels, kernel);
        }
    }
    const char *id = NULL;
    json_t *spec = NULL;
    json_object_foreach (untold, id, spec) {
        if (registry_find(kernels, id) == NULL) {
            registry_announce(kernels, registry_add(kernels, spec));
        }
    }
}

json_t *kernels_list(Kernels *kernels, bool refresh)
{
    if (refresh) {
        refresh_untold(kernels);
    }
    json_t *list = json_array();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    for (unsigned i = 0; i < kernels->order->len; i++) {
        json_array_append_new(list, registry_describe(kernels->order->pdata[i]));
    }
    return list;
}

/* With the lock held. */
static Kernel *require(Kernels *kernels, const char *id, Error **error)
{
    Kernel *kernel = registry_find(kernels, id);
    if (kernel == NULL) {
        error_set(error, ERROR_NOT_FOUND, "kernel_not_found",
                  "Start a kernel, or choose one that is running.",
                  "That kernel is not running on this server.");
    }
    return kernel;
}

/* Takes the lock, once we know of the kernel whatever Jupyter knows. */
static GMutexLocker *lock_for(Kernels *kernels, const char *id)
{
    g_mutex_lock(&kernels->lock);
    const Kernel *kernel = registry_find(kernels, id);
    bool ours = kernel != NULL && json_object_get(kernel->spec, "obstacle") == NULL;
    g_mutex_unlock(&kernels->lock);
    if (!ours) {
        refresh_untold(kernels);
    }
    return g_mutex_locker_new(&kernels->lock);
}

/* With the lock held, which it lets go of while the kernel is being restarted. */
static Kernel *require_started(Kernels *kernels, const char *id, Error **error)
{
    Kernel *kernel = require(kernels, id, error);
    while (kernel != NULL && deadline_left_ms(kernel->restarting_until) > 0) {
        g_cond_wait_until(&kernels->changed, &kernels->lock, kernel->restarting_until);
        kernel = require(kernels, id, error);
    }
    return kernel;
}

/* Likewise, and while an enable or disable is under way. */
static Kernel *require_steady(Kernels *kernels, const char *id, Error **error)
{
    Kernel *kernel = require_started(kernels, id, error);
    while (kernel != NULL && kernel->changing) {
        g_cond_wait(&kernels->changed, &kernels->lock);
        kernel = require_started(kernels, id, error);
    }
    return kernel;
}

json_t *kernels_get(Kernels *kernels, const char *id, Error **error)
{
    g_autoptr(GMutexLocker) locker = lock_for(kernels, id);
    const Kernel *kernel = require_started(kernels, id, error);
    return kernel != NULL ? registry_describe(kernel) : NULL;
}

Session *kernels_session(Kernels *kernels, const char *id, Error **error)
{
    g_autoptr(GMutexLocker) locker = lock_for(kernels, id);
    const Kernel *kernel = require_steady(kernels, id, error);
    if (kernel == NULL) {
        return NULL;
    }
    if (kernel->session != NULL) {
        return session_ref(kernel->session);
    }
    const char *cause = json_get_text(kernel->error, "message");
    error_set(error, ERROR_CONFLICT, "not_enabled",
              kernel->wanted != TOOL_NONE ? "Restart the kernel: it will then run under the tool."
                                          : "Enable a tool for it first, which restarts it.",
              "This kernel is not running under nsys or ncu.%s%s", cause ? " " : "",
              cause ? cause : "");
    return NULL;
}

/* Whether a kernel with that session (or none) needs no restart to follow `plan`. */
static bool already_runs(const Session *session, const Plan *plan)
{
    if (session == NULL || plan->tool == NULL) {
        return session == NULL && plan->tool == NULL;
    }
    return proc_is_alive(session->launcher) && g_str_equal(session->tool->path, plan->tool->path) &&
           g_strv_equal((const char *const *)session->flags,
                        (const char *const *)plan->flags.launch);
}

static bool restart(Kernels *kernels, const char *id, Error **error)
{
    const Host *host = &kernels->config.host;
    g_autoptr(json_t) done = host->call(host->data, "restart", json_pack("{s:s}", "id", id), error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kernels->lock);
    const Kernel *kernel = done != NULL ? require_started(kernels, id, error) : NULL;
    if (kernel != NULL && kernel->error != NULL) {
        return error_set_from_json(error, ERROR_UNPROCESSABLE, kernel->error);
    }
    return kernel != NULL;
}

static bool apply(Kernels *kernels, const json_t *spec, Session *session, const ToolChoice *choice,
                  Error **error)
{
    const char *id = json_get_text(spec, "id");
    PlanRequest request = {.settings = kernels->config.settings,
                           .scratch = kernels->config.scratch,
                           .kernel = spec,
                           .tool = choice->tool,
                           .args = choice->args};
    g_auto(Plan) plan = {0};
    if (choice->tool != TOOL_NONE && !plan_init(&plan, &request, error)) {
        return false;
    }
    bool runs = already_runs(session, &plan);
    bool restarts = choice->restart && !runs;
    if (restarts && session != NULL && !capture_bar(session, error)) {
        return false;
    }
    if (runs && session != NULL) {
        session_set_args(session, plan.args, &plan.flags);
    }

    g_mutex_lock(&kernels->lock);
    Kernel *kernel = require(kernels, id, error);
    if (kernel != NULL) {
        registry_want(kernels, kernel, choice->tool, plan.args, choice->args == NULL);
        g_clear_pointer(&kernel->error, json_decref);
        g_clear_pointer(&kernel->last_words, json_decref);
        registry_announce(kernels, kernel);
    }
    g_mutex_unlock(&kernels->lock);
    return kernel != NULL && (!restarts || restart(kernels, id, error));
}

bool kernels_choose(Kernels *kernels, const char *id, const ToolChoice *choice, Error **error)
{
    g_autoptr(GMutexLocker) locker = lock_for(kernels, id);
    Kernel *kernel = require_steady(kernels, id, error);
    if (kernel == NULL) {
        return false;
    }
    kernel->changing = true;
    g_autoptr(json_t) spec = json_incref(kernel->spec);
    g_autoptr(Session) session = kernel->session != NULL ? session_ref(kernel->session) : NULL;
    g_clear_pointer(&locker, g_mutex_locker_free);

    bool applied = apply(kernels, spec, session, choice, error);
    if (session != NULL) {
        capture_unbar(session);
    }

    locker = g_mutex_locker_new(&kernels->lock);
    kernel = registry_find(kernels, id);
    if (kernel != NULL) {
        kernel->changing = false;
    }
    g_cond_broadcast(&kernels->changed);
    return applied;
}

/* With the lock held. Whether the kernel follows the settings, and those now have other flags. */
static bool lags_behind(const Kernel *kernel, const json_t *settings)
{
    if (kernel->wanted == TOOL_NONE || !kernel->follows_settings) {
        return false;
    }
    const json_t *section = json_object_get(settings, tool_name(kernel->wanted));
    g_auto(GStrv) args = flags_split(json_object_get(section, "args"), NULL);
    return args != NULL &&
           !g_strv_equal((const char *const *)args, (const char *const *)kernel->wanted_args);
}

void kernels_follow_settings(Kernels *kernels)
{
    g_autoptr(json_t) settings = settings_get(kernels->config.settings, NULL);
    g_autoptr(GHashTable) tools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_lock(&kernels->lock);
    for (unsigned i = 0; settings != NULL && i < kernels->order->len; i++) {
        const Kernel *kernel = kernels->order->pdata[i];
        if (lags_behind(kernel, settings)) {
            g_hash_table_insert(tools, g_strdup(kernel->id), (void *)tool_name(kernel->wanted));
        }
    }
    g_mutex_unlock(&kernels->lock);

    GHashTableIter each;
    void *id = NULL;
    void *tool = NULL;
    for (g_hash_table_iter_init(&each, tools); g_hash_table_iter_next(&each, &id, &tool);) {
        /* Flags that the tool refuses change nothing now; a restart then says what is wrong. */
        kernels_choose(kernels, id, &(ToolChoice){.tool = tool_from_name(tool)}, NULL);
    }
}
