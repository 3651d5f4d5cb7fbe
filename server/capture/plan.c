#include "capture/plan.h"

#include "base/json.h"
#include "capture/backends.h"
#include "capture/room.h"

#define ON_ITS_OWN                                                                                 \
    "Install Cellsight where the kernel runs. Then run `%load_ext cellsight` and `%nsys enable` "  \
    "(or `%ncu enable`) in a cell, and the kernel does it itself."

static bool check_wrappable(const json_t *kernel, Error **error)
{
    static const char *const elsewhere[] = {"docker", "kubectl", "podman", "srun", "ssh", NULL};
    const char *obstacle = json_get_text(kernel, "obstacle");
    if (obstacle != NULL) {
        return error_set(error, ERROR_UNPROCESSABLE, "kernel_not_wrappable", ON_ITS_OWN,
                         "This server cannot put the kernel under a tool: %s.", obstacle);
    }
    const char *first = json_string_value(json_array_get(json_object_get(kernel, "argv"), 0));
    g_autofree char *program = g_path_get_basename(first != NULL ? first : "");
    if (tool_from_name(program) != TOOL_NONE) {
        return error_set(error, ERROR_UNPROCESSABLE, "kernel_not_wrappable",
                         "Choose the plain kernel; Cellsight puts it under the tool.",
                         "This kernel's own command already runs it under %s.", program);
    }
    return !g_strv_contains(elsewhere, program) ||
           error_set(error, ERROR_UNPROCESSABLE, "kernel_not_wrappable", ON_ITS_OWN,
                     "This kernel is started through %s, so a profiler here would not see it.",
                     program);
}

bool plan_init(Plan *plan, const PlanRequest *request, Error **error)
{
    g_autoptr(json_t) settings =
        check_wrappable(request->kernel, error) ? settings_get(request->settings, error) : NULL;
    if (settings == NULL) {
        return false;
    }
    ToolPaths paths = SETTINGS_TOOL_PATHS(settings);
    plan->tool = tool_find(request->tool, &paths, error);
    if (plan->tool == NULL || !tool_check_version(plan->tool, error)) {
        return false;
    }
    const char *name = tool_name(request->tool);
    plan->args = request->args != NULL
                     ? g_strdupv((char **)request->args)
                     : flags_split(json_object_get(json_object_get(settings, name), "args"), error);
    if (plan->args == NULL ||
        !flags_parse(&plan->flags, plan->tool, FLAGS_FOR_ENABLE, plan->args, error)) {
        return request->args == NULL && error_prefix(error, "In the setting %s.args: ", name);
    }
    const Backend *backend = backend_of(request->tool);
    return room_check(request->scratch, error) &&
           (backend->check == NULL ||
            backend->check(plan->tool, &plan->flags, request->kernel, error));
}

void plan_finish(Plan *plan)
{
    tool_destroy(plan->tool);
    g_strfreev(plan->args);
    flags_finish(&plan->flags);
}
