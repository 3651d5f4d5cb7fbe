#include "handlers/streamers_routes.h"

#include "base/limits.h"
#include "handlers/services.h"
#include "streamer/streamers.h"

/* The GUI can run programs and shows all of a report, and every reply holds its password. */
#define NEEDS_GUI (NEEDS_EXECUTE | NEEDS_READ_CONTENTS)
#define LEASE_S_MAX 86400

static bool read_lease(const Request *request, int64_t *lease_s, Error **error)
{
    const json_t *value = json_object_get(request->body, "lease_s");
    *lease_s = json_integer_value(value);
    return value == NULL || json_is_null(value) || (*lease_s >= 1 && *lease_s <= LEASE_S_MAX) ||
           error_set(error, ERROR_INVALID, "invalid_field",
                     "Leave it out to keep the streamer until it is deleted.",
                     "lease_s must be a whole number of seconds from 1 to %d.", LEASE_S_MAX);
}

static bool list_streamers(Services *services, Request *request, G_GNUC_UNUSED Error **error)
{
    return request_reply(request, STATUS_OK,
                         json_pack("{s:o}", "streamers", streamers_list(services->streamers)));
}

static bool open_streamer(Services *services, Request *request, Error **error)
{
    static const char *const fields[] = {"report_id", "host", "lease_s", "wait", NULL};
    const char *report_id = NULL;
    StreamerRequest wanted = {.browser_host = request->host, .wait = true};
    if (!request_body_only(request, fields, error) ||
        !request_body_text(request, "report_id", LIMIT_TEXT_BYTES, &report_id, error) ||
        !request_require("report_id", report_id, error) ||
        !request_body_text(request, "host", LIMIT_TEXT_BYTES, &wanted.browser_host, error) ||
        !request_body_bool(request, "wait", &wanted.wait, error) ||
        !read_lease(request, &wanted.lease_s, error)) {
        return false;
    }
    /* Not library_open: the GUI may read a report that we cannot. */
    g_autoptr(json_t) report = library_wait(services->library, report_id, error);
    wanted.report = report;
    return report != NULL && request_reply(request, wanted.wait ? STATUS_OK : STATUS_ACCEPTED,
                                           streamers_open(services->streamers, &wanted, error));
}

static bool get_streamer(Services *services, Request *request, Error **error)
{
    return request_reply(request, STATUS_OK,
                         streamers_get(services->streamers, request_param(request, "id"), error));
}

static bool renew_streamer(Services *services, Request *request, Error **error)
{
    static const char *const fields[] = {"lease_s", NULL};
    const char *id = request_param(request, "id");
    int64_t lease_s = 0;
    return request_body_only(request, fields, error) &&
           request_require("lease_s", json_object_get(request->body, "lease_s"), error) &&
           read_lease(request, &lease_s, error) &&
           request_reply(request, STATUS_OK,
                         streamers_renew(services->streamers, id, lease_s, error));
}

static bool close_streamer(Services *services, Request *request, Error **error)
{
    return streamers_close(services->streamers, request_param(request, "id"), error) &&
           request_reply_empty(request);
}

const Route streamers_routes[] = {
    {"GET", "streamers", list_streamers, NEEDS_GUI, false},
    {"POST", "streamers", open_streamer, NEEDS_GUI, false},
    {"GET", "streamers/{id}", get_streamer, NEEDS_GUI, false},
    {"PATCH", "streamers/{id}", renew_streamer, NEEDS_GUI, false},
    {"DELETE", "streamers/{id}", close_streamer, NEEDS_GUI, false},
    {0},
};
