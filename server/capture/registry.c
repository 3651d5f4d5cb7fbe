#include "capture/registry.h"

#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "capture/capture.h"
#include "capture/supervise.h"

static char *choice_file(const Kernels *kernels, const Kernel *kernel)
{
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, kernel->id, -1);
    return g_strdup_printf("%s/choice-%s.json", kernels->config.scratch, key);
}

Kernel *registry_find(Kernels *kernels, const char *id)
{
    return id != NULL ? g_hash_table_lookup(kernels->by_id, id) : NULL;
}

Kernel *registry_add(Kernels *kernels, json_t *spec)
{
    Kernel *kernel = registry_find(kernels, json_get_text(spec, "id"));
    if (kernel == NULL) {
        kernel = g_new0(Kernel, 1);
        kernel->id = g_strdup(json_get_text(spec, "id"));
        g_autofree char *file = choice_file(kernels, kernel);
        g_autoptr(json_t) choice = json_load_file(file, 0, NULL);
        kernel->wanted = tool_from_name(json_get_text(choice, "tool"));
        kernel->wanted_args = json_to_strv(json_object_get(choice, "args"));
        kernel->follows_settings = json_get_bool(choice, "follows_settings");
        g_hash_table_insert(kernels->by_id, kernel->id, kernel);
        g_ptr_array_add(kernels->order, kernel);
    }
    json_incref(spec);
    json_decref(kernel->spec);
    kernel->spec = spec;
    return kernel;
}

void registry_want(Kernels *kernels, Kernel *kernel, ToolKind tool, char *const *args,
                   bool follows_settings)
{
    g_autoptr(json_t) choice =
        json_pack("{s:s?, s:b, s:o}", "tool", tool_name(tool), "follows_settings", follows_settings,
                  "args", json_from_strv(tool != TOOL_NONE ? args : NULL));
    g_strfreev(kernel->wanted_args);
    kernel->wanted = tool;
    kernel->follows_settings = follows_settings;
    kernel->wanted_args = json_to_strv(json_object_get(choice, "args"));
    g_autofree char *file = choice_file(kernels, kernel);
    g_autofree char *text = json_to_text(choice);
    if (tool == TOOL_NONE || !file_replace(file, text, NULL)) {
        unlink(file);
    }
}

static void end_job(void *data)
{
    g_autoptr(Session) session = data;
    session_end(session, false);
}

static void end_but_kernel_job(void *data)
{
    g_autoptr(Session) session = data;
    session_end(session, true);
}

void registry_end_later(Session *session, bool keep_kernel)
{
    if (session != NULL) {
        workers_run(session->context->workers, keep_kernel ? end_but_kernel_job : end_job, session);
    }
}

void registry_retire(Kernel *kernel, bool keep_kernel)
{
    registry_end_later(g_steal_pointer(&kernel->session), keep_kernel);
    registry_end_later(g_steal_pointer(&kernel->pending), false);
}

void registry_remove(Kernels *kernels, Kernel *kernel)
{
    registry_retire(kernel, false);
    registry_want(kernels, kernel, TOOL_NONE, NULL, false);
    g_hash_table_remove(kernels->by_id, kernel->id);
    g_ptr_array_remove(kernels->order, kernel);
    const Host *host = &kernels->config.host;
    host->announce(host->data, json_pack("{s:s, s:s}", "type", "kernel_removed", "id", kernel->id));
    g_cond_broadcast(&kernels->changed);

    g_free(kernel->id);
    json_decref(kernel->spec);
    json_decref(kernel->error);
    json_decref(kernel->last_words);
    g_strfreev(kernel->wanted_args);
    g_free(kernel);
}

json_t *registry_describe(const Kernel *kernel)
{
    /* That a tool died is less than what its backend says of that. */
    bool fell_back = kernel->error != NULL && kernel->wanted == TOOL_NONE;
    json_t *error = fell_back || kernel->last_words == NULL ? kernel->error : kernel->last_words;
    /* A copy, since the view is written out after the lock is let go. */
    json_t *view = json_pack("{s:s, s:n, s:[], s:[], s:n, s:s, s:n, s:o?}", "id", kernel->id,
                             "tool", "args", "capture_args", "next", "state", "off", "report_id",
                             "error", json_deep_copy(error));
    Session *session = kernel->session;
    if (session != NULL) {
        json_object_update_new(view, capture_describe(session));
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
        json_object_update_new(view,
                               json_pack("{s:s, s:o, s:o}", "tool", tool_name(session->tool->kind),
                                         "args", json_from_strv(session->args), "capture_args",
                                         json_from_strv(session->capture_flags)));
    }
    g_autoptr(json_t) next = json_pack("{s:s?, s:o}", "tool", tool_name(kernel->wanted), "args",
                                       json_from_strv(kernel->wanted_args));
    if (!json_equal(json_object_get(next, "tool"), json_object_get(view, "tool")) ||
        !json_equal(json_object_get(next, "args"), json_object_get(view, "args"))) {
        json_object_set(view, "next", next);
    }
    return view;
}

void registry_announce(Kernels *kernels, const Kernel *kernel)
{
    const Host *host = &kernels->config.host;
    host->announce(host->data,
                   json_pack("{s:s, s:o}", "type", "kernel", "kernel", registry_describe(kernel)));
    g_cond_broadcast(&kernels->changed);
}
