#include "handlers/settings.h"

#include "handlers/services.h"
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
    g_autofree char *folder = library_output_folder(
        services->library, settings_text(request->body, NULL, "outputDirectory"), error);
    if (folder == NULL || !check_args(request->body, "nsys", error) ||
        !check_args(request->body, "ncu", error) ||
        !settings_patch(services->settings, request->body, error)) {
        return false;
    }
    json_t *settings = settings_get_public(services->settings, error);
    if (settings != NULL) {
        services->host.announce(services->host.data,
                                json_pack("{s:s, s:O}", "type", "settings", "settings", settings));
    }
    return request_reply(request, STATUS_OK, settings);
}

const Route settings_routes[] = {
    {"GET", "settings", get_settings, NEEDS_READ_KERNELS, false},
    {"PATCH", "settings", patch_settings, NEEDS_READ_KERNELS | NEEDS_EXECUTE, false},
    {"GET", "settings/schema", get_schema, NEEDS_READ_KERNELS, false},
    {0},
};
