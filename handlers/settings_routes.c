#include "handlers/settings_routes.h"

#include "base/files.h"
#include "capture/kernels.h"
#include "handlers/services.h"
#include "library/output_folder.h"
#include "tools/flags.h"

static bool get_settings(Services *services, Request *request, Error **error)
{
    return request_reply(request, STATUS_OK, settings_get_public(services->settings, error));
}

static bool get_schema(Services *services, Request *request, Error **error G_GNUC_UNUSED)
{
    return request_reply(request, STATUS_OK, json_incref(settings_schema(services->settings)));
}

/* Only their quoting: the flags themselves depend on the tool that is found at `enable`. */
static bool check_args(const json_t *patch, const char *tool, Error **error)
{
    const json_t *args = json_object_get(json_object_get(patch, tool), "args");
    g_auto(GStrv) words = flags_split(json_is_string(args) ? args : NULL, error);
    return words != NULL || error_prefix(error, "In the setting %s.args: ", tool);
}

static bool patch_settings(Services *services, Request *request, Error **error)
{
    if (!check_args(request->body, "nsys", error) || !check_args(request->body, "ncu", error) ||
        !settings_patch(services->settings, request->body, error)) {
        return false;
    }
    library_close_all(services->library);
    kernels_follow_settings(services->kernels);
    json_t *settings = settings_get_public(services->settings, error);
    if (settings != NULL) {
        services->host.announce(services->host.data,
                                json_pack("{s:s, s:O}", "type", "settings", "settings", settings));
    }
    return request_reply(request, STATUS_OK, settings);
}

static void add_warning(json_t *warnings, const char *section, const char *key, const Error *error)
{
    json_t *warning = error_to_json(error);
    json_object_set_new(warning, "setting",
                        section ? json_sprintf("%s.%s", section, key) : json_string(key));
    json_array_append_new(warnings, warning);
}

static void examine_folder(Services *services, const json_t *settings, json_t *warnings)
{
    const char *configured = settings_text(settings, NULL, "outputDirectory");
    if (configured == NULL) {
        return;
    }
    g_autoptr(Error) error = NULL;
    g_autofree char *folder = library_output_folder(services->library, configured, &error);
    if (folder == NULL || !output_folder_check(folder, &error)) {
        add_warning(warnings, NULL, "outputDirectory", error);
    }
}

/* A tool that is missing is no fault until a setting asks for it. */
static void examine_tool(ToolKind kind, const json_t *typed, const ToolPaths *paths,
                         json_t *warnings)
{
    const char *name = tool_name(kind);
    const char *path = settings_text(typed, name, "installationPath");
    bool has_args = settings_text(typed, name, "args") != NULL;
    if (path == NULL && !has_args &&
        tool_from_name(settings_text(typed, NULL, "enableOnStart")) != kind) {
        return;
    }
    g_autoptr(Error) error = NULL;
    g_autofree char *expanded = path_expand(path != NULL ? path : "", &error);
    g_autoptr(Tool) tool = expanded != NULL ? tool_find(kind, paths, &error) : NULL;
    if (tool == NULL || !tool_check_version(tool, &error)) {
        add_warning(warnings, name, "installationPath", error);
        return;
    }
    g_auto(GStrv) words =
        flags_split(json_object_get(json_object_get(typed, name), "args"), &error);
    g_auto(Flags) flags = {0};
    if (has_args &&
        (words == NULL || !flags_parse(&flags, tool, FLAGS_FOR_ENABLE, words, &error))) {
        add_warning(warnings, name, "args", error);
    }
}

static bool get_warnings(Services *services, Request *request, Error **error)
{
    g_autoptr(json_t) typed = settings_get_public(services->settings, error);
    g_autoptr(json_t) settings = typed ? settings_get(services->settings, error) : NULL;
    if (settings == NULL) {
        return false;
    }
    const ToolPaths paths = SETTINGS_TOOL_PATHS(settings);
    json_t *warnings = json_array();
    examine_folder(services, typed, warnings);
    examine_tool(TOOL_NSYS, typed, &paths, warnings);
    examine_tool(TOOL_NCU, typed, &paths, warnings);
    return request_reply(request, STATUS_OK, json_pack("{s:o}", "warnings", warnings));
}

const Route settings_routes[] = {
    {"GET", "settings", get_settings, NEEDS_READ_KERNELS, false},
    {"PATCH", "settings", patch_settings, NEEDS_READ_KERNELS | NEEDS_EXECUTE, false},
    {"GET", "settings/schema", get_schema, NEEDS_READ_KERNELS, false},
    {"GET", "settings/warnings", get_warnings, NEEDS_READ_KERNELS | NEEDS_EXECUTE, false},
    {0},
};
