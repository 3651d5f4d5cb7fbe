#include "handlers/reports_routes.h"

#include <errno.h>
#include <fcntl.h>

#include "base/limits.h"
#include "handlers/services.h"

static bool list_reports(Services *services, Request *request, Error **error)
{
    int64_t limit = REPORTS_PAGE_DEFAULT;
    int64_t cursor = INT64_MAX;
    return request_query_int(request, "limit", 1, LIMIT_PAGE_REPORTS, &limit, error) &&
           request_query_int(request, "cursor", 0, INT64_MAX, &cursor, error) &&
           request_reply(
               request, STATUS_OK,
               library_list(services->library, cursor, limit, request_query(request, "q"), error));
}

static bool add_report(Services *services, Request *request, Error **error)
{
    const char *path = NULL;
    bool wait = true;
    return request_body_only(request, (const char *[]){"path", "wait", NULL}, error) &&
           request_body_text(request, "path", LIMIT_TEXT_BYTES, &path, error) &&
           request_require("path", path, error) &&
           request_body_bool(request, "wait", &wait, error) &&
           request_reply(request, wait ? STATUS_OK : STATUS_ACCEPTED,
                         library_add(services->library, path, wait, error));
}

static bool get_report(Services *services, Request *request, Error **error)
{
    return request_reply(request, STATUS_OK,
                         library_get(services->library, request_param(request, "id"), error));
}

static bool change_report(Services *services, Request *request, Error **error)
{
    bool pinned = false;
    return request_body_only(request, (const char *[]){"pinned", NULL}, error) &&
           request_body_bool(request, "pinned", &pinned, error) &&
           request_require(
               "pinned", json_is_boolean(json_object_get(request->body, "pinned")) ? &pinned : NULL,
               error) &&
           request_reply(
               request, STATUS_OK,
               library_pin(services->library, request_param(request, "id"), pinned, error));
}

static bool get_outputs(Services *services, Request *request, Error **error)
{
    return request_reply(request, STATUS_OK,
                         library_outputs(services->library, request_param(request, "id"), error));
}

static bool get_file(Services *services, Request *request, Error **error)
{
    g_autofree char *file =
        library_unserved_file(services->library, request_param(request, "id"), error);
    if (file == NULL) {
        return false;
    }
    g_autofree char *name = g_path_get_basename(file);
    Fd fd = open(file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return fd >= 0 ? request_reply_fd(request, "application/octet-stream", name, fd, error)
                   : error_set_errno(error, errno, "Cannot read %s", file);
}

static bool get_manifest(Services *services, Request *request, Error **error)
{
    g_autofree char *name = NULL;
    GBytes *text =
        library_manifest_text(services->library, request_param(request, "id"), &name, error);
    return request_reply_bytes(request, "application/json", name, text);
}

static bool delete_report(Services *services, Request *request, Error **error)
{
    bool with_file = false;
    return request_query_bool(request, "file", &with_file, error) &&
           library_delete(services->library, request_param(request, "id"), with_file, error) &&
           request_reply_empty(request);
}

const Route reports_routes[] = {
    {"GET", "reports", list_reports, NEEDS_READ_CONTENTS, false},
    {"POST", "reports", add_report, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}", get_report, NEEDS_READ_CONTENTS, true},
    {"PATCH", "reports/{id}", change_report, NEEDS_WRITE_CONTENTS, false},
    {"DELETE", "reports/{id}", delete_report, NEEDS_WRITE_CONTENTS, false},
    {"GET", "reports/{id}/outputs", get_outputs, NEEDS_READ_CONTENTS, true},
    {"GET", "reports/{id}/file", get_file, NEEDS_READ_CONTENTS, false},
    {"GET", "reports/{id}/manifest", get_manifest, NEEDS_READ_CONTENTS, false},
    {0},
};
