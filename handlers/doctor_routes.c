#include "handlers/doctor_routes.h"

#include "handlers/services.h"
#include "library/output_folder.h"
#include "tools/doctor.h"

static bool get_doctor(Services *services, Request *request, Error **error)
{
    g_autoptr(json_t) settings = settings_get(services->settings, error);
    if (settings == NULL) {
        return false;
    }
    ToolPaths paths = SETTINGS_TOOL_PATHS(settings);
    g_autoptr(Error) refusal = NULL;
    g_autofree char *folder = library_output_folder(
        services->library, settings_text(settings, NULL, "outputDirectory"), &refusal);
    return request_reply(request, STATUS_OK, doctor_examine(&paths, folder, refusal));
}

const Route doctor_routes[] = {
    {"GET", "doctor", get_doctor, NEEDS_READ_KERNELS, false},
    {0},
};
