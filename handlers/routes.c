#include "handlers/routes.h"

#include "capture/kernels.h"
#include "handlers/analysis_routes.h"
#include "handlers/doctor_routes.h"
#include "handlers/kernels_routes.h"
#include "handlers/reports_routes.h"
#include "handlers/services.h"
#include "handlers/sets_routes.h"
#include "handlers/settings_routes.h"
#include "handlers/status_routes.h"
#include "handlers/streamers_routes.h"

/* The mount asks this before it upgrades a connection, so that the rule is written here alone. */
static bool get_events(Services *services G_GNUC_UNUSED, Request *request G_GNUC_UNUSED,
                       Error **error)
{
    return error_set(error, ERROR_INVALID, "websocket_required",
                     "Connect to it with a WebSocket client.", "`events` is a WebSocket.");
}

static const Route events_routes[] = {
    {"GET", "events", get_events, NEEDS_READ_KERNELS | NEEDS_READ_CONTENTS, false},
    {0},
};

static void *list_tables(void *unused G_GNUC_UNUSED)
{
    const Route *const tables[] = {
        status_routes, doctor_routes,     settings_routes,  kernels_routes, reports_routes,
        sets_routes,   analysis_routes(), streamers_routes, events_routes,  NULL,
    };
    return g_memdup2((const void *)tables, sizeof tables);
}

static bool admit_kernel(Services *services, const Route *route, const Request *request)
{
    const char *id = request_param(request, "id");
    if (g_str_has_prefix(route->pattern, "kernels/")) {
        return g_strcmp0(id, request->kernel) == 0;
    }
    g_autoptr(json_t) report = id != NULL ? library_get(services->library, id, NULL) : NULL;
    return g_strcmp0(json_get_text(report, "kernel_id"), request->kernel) == 0;
}

Router routes_router(Services *services)
{
    static GOnce once = G_ONCE_INIT;
    const Route *const *tables = (const Route *const *)g_once(&once, list_tables, NULL);
    return (Router){.tables = tables, .services = services, .admit_kernel = admit_kernel};
}

json_t *routes_snapshot(Services *services)
{
    g_autoptr(json_t) page =
        library_list(services->library, INT64_MAX, REPORTS_PAGE_DEFAULT, NULL, NULL);
    json_t *settings = page != NULL ? settings_get_public(services->settings, NULL) : NULL;
    if (settings == NULL) {
        return NULL;
    }
    return json_pack("{s:s, s:o, s:O, s:o}", "type", "snapshot", "kernels",
                     kernels_list(services->kernels, false), "reports",
                     json_object_get(page, "reports"), "settings", settings);
}
