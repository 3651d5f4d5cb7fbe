#include "handlers/kernels_routes.h"

#include "base/limits.h"
#include "capture/kernels.h"
#include "capture/profile.h"
#include "handlers/services.h"
#include "report/cell_status.h"

#define START_FIELDS "args", "name", "notebook", "cell_id"

static bool list_kernels(Services *services, Request *request, Error **error G_GNUC_UNUSED)
{
    return request_reply(request, STATUS_OK,
                         json_pack("{s:o}", "kernels", kernels_list(services->kernels, true)));
}

static bool get_kernel(Services *services, Request *request, Error **error)
{
    return request_reply(request, STATUS_OK,
                         kernels_get(services->kernels, request_param(request, "id"), error));
}

static bool choose(Services *services, Request *request, ToolKind tool, GStrv args, Error **error)
{
    ToolChoice choice = {.tool = tool, .args = args, .restart = true};
    if (!request_body_bool(request, "restart", &choice.restart, error)) {
        return false;
    }
    /* A kernel cannot wait for its own restart. */
    choice.restart &= request->kernel == NULL;
    return kernels_choose(services->kernels, request_param(request, "id"), &choice, error) &&
           get_kernel(services, request, error);
}

static bool enable(Services *services, Request *request, Error **error)
{
    const char *name = NULL;
    if (!request_body_only(request, (const char *[]){"tool", "args", "restart", NULL}, error) ||
        !request_body_text(request, "tool", LIMIT_TEXT_BYTES, &name, error) ||
        !request_require("tool", name, error)) {
        return false;
    }
    if (tool_from_name(name) == TOOL_NONE) {
        return error_set(error, ERROR_INVALID, "invalid_field", "Give \"nsys\" or \"ncu\".",
                         "There is no tool called %.100s.", name);
    }
    const json_t *given = json_object_get(request->body, "args");
    bool has_args = given != NULL && !json_is_null(given);
    g_auto(GStrv) args = has_args ? flags_split(given, error) : NULL;
    return has_args == (args != NULL) &&
           choose(services, request, tool_from_name(name), args, error);
}

static bool disable(Services *services, Request *request, Error **error)
{
    return request_body_only(request, (const char *[]){"restart", NULL}, error) &&
           choose(services, request, TOOL_NONE, NULL, error);
}

static void order_finish(CaptureOrder *order)
{
    g_strfreev(order->args);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaptureOrder, order_finish)

static bool read_order(const Request *request, const char *source_field, CaptureOrder *order,
                       Error **error)
{
    order->from_kernel = request->kernel != NULL;
    order->args = flags_split(json_object_get(request->body, "args"), error);
    return order->args != NULL &&
           request_body_text(request, "name", LIMIT_TEXT_BYTES, &order->name, error) &&
           request_body_text(request, "notebook", LIMIT_TEXT_BYTES, &order->notebook, error) &&
           request_body_text(request, "cell_id", LIMIT_TEXT_BYTES, &order->cell_id, error) &&
           request_body_text(request, source_field, LIMIT_BODY_BYTES, &order->source, error);
}

static bool start(Services *services, Request *request, Error **error)
{
    g_auto(CaptureOrder) order = {0};
    static const char *const fields[] = {START_FIELDS, "source", NULL};
    static const char *const magic_fields[] = {START_FIELDS, "source", "shell", "is_cell_magic",
                                               NULL};
    if (!request_body_only(request, request->kernel != NULL ? magic_fields : fields, error) ||
        !read_order(request, "source", &order, error) ||
        !request_body_text(request, "shell", LIMIT_TEXT_BYTES, &order.shell, error) ||
        !request_body_bool(request, "is_cell_magic", &order.is_cell_magic, error)) {
        return false;
    }
    const char *id = request_param(request, "id");
    g_autoptr(json_t) notebook = NULL;
    if (order.from_kernel && order.notebook == NULL) {
        /* A kernel does not know which notebook it serves. */
        const Host *host = &services->host;
        notebook = host->call(host->data, "find_notebook", json_pack("{s:s}", "id", id), NULL);
        order.notebook = json_get_text(notebook, "path");
    }
    g_autoptr(Session) session = kernels_session(services->kernels, id, error);
    if (session != NULL && order.is_cell_magic && capture_join(session, &order)) {
        return request_reply(request, STATUS_OK, json_pack("{s:n}", "report_id"));
    }
    g_autofree char *report_id = session != NULL ? capture_start(session, &order, error) : NULL;
    return report_id != NULL && get_kernel(services, request, error);
}

/* Replies with `reply`, which it takes, and the report. `launch` may be NULL. */
static bool reply_report(Services *services, Request *request, Session *session, const char *id,
                         bool wait, json_t *reply, Error **error)
{
    g_autoptr(json_t) owned = reply;
    if (wait && session != NULL) {
        /* So that the kernel, too, is `ready` by the time we answer. */
        capture_await_report(session, id);
    }
    json_t *report = (wait ? library_wait : library_get)(services->library, id, error);
    if (report == NULL) {
        return false;
    }
    json_object_set_new(owned, "report", report);
    json_object_set(owned, "tool_output", json_object_get(report, "tool_output"));
    return request_reply(request, wait ? STATUS_OK : STATUS_ACCEPTED, g_steal_pointer(&owned));
}

static bool check_report_of(Services *services, const char *kernel_id, const char *report_id,
                            Error **error)
{
    g_autoptr(json_t) report = library_get(services->library, report_id, error);
    return report != NULL && (g_strcmp0(json_get_text(report, "kernel_id"), kernel_id) == 0 ||
                              error_set(error, ERROR_NOT_FOUND, "report_not_found",
                                        "Stop the capture from the kernel that started it.",
                                        "That report is not a capture of this kernel."));
}

/* How the cell of a magic went. Leaves `*status` as it is if the body does not say. */
static bool read_status(const Request *request, const char **status, Error **error)
{
    static const char *const statuses[] = {CELL_OWN_STATUSES, NULL};
    return request_body_text(request, "status", LIMIT_TEXT_BYTES, status, error) &&
           (g_strv_contains(statuses, *status) ||
            error_set(error, ERROR_INVALID, "invalid_field", "Give ok, error or interrupted.",
                      "There is no status called %.100s.", *status));
}

static bool stop(Services *services, Request *request, Error **error)
{
    const char *kernel_id = request_param(request, "id");
    const char *named = NULL;
    bool wait = true;
    static const char *const fields[] = {"report_id", "wait", NULL};
    static const char *const magic_fields[] = {"report_id", "wait", "status", "run_bounds", NULL};
    MagicEnding magic = {.status = CELL_STATUS_OK,
                         .run_bounds = json_object_get(request->body, "run_bounds")};
    if (!request_body_only(request, request->kernel != NULL ? magic_fields : fields, error) ||
        !read_status(request, &magic.status, error) ||
        !request_body_text(request, "report_id", LIMIT_TEXT_BYTES, &named, error) ||
        !request_body_bool(request, "wait", &wait, error)) {
        return false;
    }
    g_autoptr(Error) failure = NULL;
    g_autoptr(Session) session = kernels_session(services->kernels, kernel_id, &failure);
    g_autofree char *stopped =
        session != NULL
            ? capture_stop(session, named, request->kernel != NULL ? &magic : NULL, &failure)
            : NULL;
    if (stopped != NULL) {
        return reply_report(services, request, session, stopped, wait, json_object(), error);
    }
    /* A capture that is named may have ended already, even with its kernel. */
    if (named == NULL || g_str_equal(failure->reason, "kernel_busy")) {
        return error_propagate(error, failure);
    }
    return check_report_of(services, kernel_id, named, error) &&
           reply_report(services, request, session, named, wait, json_object(), error);
}

/* The field `repeat` is the flag by another name, and is checked with it. */
static void add_repeat_flag(CaptureOrder *order, const json_t *repeat)
{
    if (repeat != NULL && !json_is_null(repeat)) {
        guint count = g_strv_length(order->args);
        order->args = g_renew(char *, order->args, count + 2);
        order->args[count] =
            g_strdup_printf("--repeat=%" JSON_INTEGER_FORMAT, json_integer_value(repeat));
        order->args[count + 1] = NULL;
    }
}

static bool profile(Services *services, Request *request, Error **error)
{
    g_auto(CaptureOrder) order = {0};
    bool wait = true;
    if (!request_body_only(request, (const char *[]){START_FIELDS, "code", "repeat", "wait", NULL},
                           error) ||
        !read_order(request, "code", &order, error) ||
        !request_require("code", order.source, error) ||
        !request_body_bool(request, "wait", &wait, error)) {
        return false;
    }
    add_repeat_flag(&order, json_object_get(request->body, "repeat"));
    g_autoptr(Session) session =
        kernels_session(services->kernels, request_param(request, "id"), error);
    g_autofree char *report_id = NULL;
    json_t *result = session != NULL ? profile_run(session, &order, &report_id, error) : NULL;
    if (result == NULL) {
        return false;
    }
    g_autofree char *status = g_strdup(json_get_text(result, "status"));
    return reply_report(services, request, session, report_id, wait, result, error) ||
           error_prefix(error, "The cell ran (%s; see reports/%s/outputs). ", status, report_id);
}

const Route kernels_routes[] = {
    {"GET", "kernels", list_kernels, NEEDS_READ_KERNELS, false},
    {"GET", "kernels/{id}", get_kernel, NEEDS_READ_KERNELS, true},
    {"POST", "kernels/{id}/enable", enable, NEEDS_EXECUTE, true},
    {"POST", "kernels/{id}/disable", disable, NEEDS_EXECUTE, true},
    {"POST", "kernels/{id}/start", start, NEEDS_EXECUTE, true},
    {"POST", "kernels/{id}/stop", stop, NEEDS_EXECUTE, true},
    {"POST", "kernels/{id}/profile", profile, NEEDS_EXECUTE, false},
    {0},
};
