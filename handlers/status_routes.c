#include "handlers/status_routes.h"

#include <unistd.h>

#include "handlers/services.h"
#include "tools/help.h"

static json_t *describe_tool(ToolKind kind, const ToolPaths *paths)
{
    g_autoptr(Tool) tool = tool_find(kind, paths, NULL);
    return tool != NULL ? json_pack("{s:o, s:o}", "path", json_text(tool->path), "version",
                                    json_text(tool->version))
                        : json_null();
}

static bool get_status(Services *services, Request *request, Error **error G_GNUC_UNUSED)
{
    g_autoptr(Error) trouble = NULL;
    g_autoptr(json_t) settings = settings_get(services->settings, &trouble);
    json_t *warnings = settings_warnings(services->settings);
    if (trouble != NULL) {
        json_array_append_new(warnings, json_text(trouble->message));
    }
    ToolPaths paths = SETTINGS_TOOL_PATHS(settings);
    return request_reply(request, STATUS_OK,
                         json_pack("{s:s, s:i, s:{s:o, s:o}, s:o, s:b}", "version",
                                   CELLSIGHT_VERSION, "pid", (int)getpid(), "tools", "nsys",
                                   describe_tool(TOOL_NSYS, &paths), "ncu",
                                   describe_tool(TOOL_NCU, &paths), "warnings", warnings, "gui",
                                   json_get_bool(json_object_get(settings, "ui"), "enabled")));
}

static bool get_flags(Services *services, Request *request, Error **error)
{
    ToolKind kind = tool_from_name(request_param(request, "name"));
    if (kind == TOOL_NONE) {
        return error_set(error, ERROR_NOT_FOUND, "unknown_tool", "Use nsys or ncu.",
                         "There is no such tool.");
    }
    g_autoptr(json_t) settings = settings_get(services->settings, NULL);
    ToolPaths paths = SETTINGS_TOOL_PATHS(settings);
    g_autoptr(Tool) tool = tool_find(kind, &paths, error);
    g_autoptr(Help) help = tool ? help_load(tool, error) : NULL;
    if (help == NULL) {
        return false;
    }
    json_t *flags = json_array();
    for (guint i = 0; i < help->options->len; i++) {
        const Option *option = help->options->pdata[i];
        if (!option->withdrawn && help_find(help, option->name) == option) {
            json_array_append_new(flags, json_text(option->name));
        }
    }
    return request_reply(request, STATUS_OK, json_pack("{s:o}", "flags", flags));
}

const Route status_routes[] = {
    {"GET", "status", get_status, NEEDS_READ_KERNELS, false},
    {"GET", "tools/{name}/flags", get_flags, NEEDS_READ_KERNELS, false},
    {0},
};
