#include "report/queries.h"

#include "base/json.h"
#include "report/ncu/ncu.h"
#include "report/nsys.h"

json_t *report_summary(const Report *report)
{
    g_autoptr(json_t) fields =
        report_nsys(report) ? nsys_summary(report_nsys(report)) : ncu_summary(report_ncu(report));
    json_t *summary = json_pack("{s:s}", "tool", tool_name(report_tool(report)));
    json_object_update(summary, fields);
    return summary;
}

const char *const *report_table_names(const Report *report)
{
    static const char *const ncu_names[] = {NCU_TABLE, NULL};
    return report_nsys(report) ? nsys_table_names() : ncu_names;
}

json_t *report_table(const Report *report, const char *name, ReportWindow window, int64_t limit,
                     Error **error)
{
    if (!g_strv_contains(report_table_names(report), name)) {
        g_autofree char *names = g_strjoinv(", ", (char **)report_table_names(report));
        g_autofree char *hint = g_strdup_printf("Its tables are: %s.", names);
        error_set(error, ERROR_NOT_FOUND, "unknown_table", hint,
                  "A %s report has no table named \"%s\".", tool_title(report_tool(report)), name);
        return NULL;
    }
    if (window.start_ns > window.end_ns) {
        error_set(error, ERROR_INVALID, "invalid_window", "Swap start_ns and end_ns.",
                  "The window ends before it starts.");
        return NULL;
    }
    if (report_nsys(report) != NULL) {
        return nsys_table(report_nsys(report), name, window, limit);
    }
    if (window.start_ns != REPORT_WHOLE.start_ns || window.end_ns != REPORT_WHOLE.end_ns) {
        error_set(error, ERROR_INVALID, "invalid_window", "Leave out start_ns and end_ns.",
                  "Nsight Compute replays launches one by one, so its reports have no windows.");
        return NULL;
    }
    return ncu_launches(report_ncu(report), limit);
}

static bool require_tool(const Report *report, ToolKind tool, const char *what, Error **error)
{
    if (report_tool(report) == tool) {
        return true;
    }
    g_autofree char *hint = g_strdup_printf("Profile the code with %s.", tool_title(tool));
    return error_set(error, ERROR_UNPROCESSABLE, "wrong_tool", hint, "A %s report has no %s.",
                     tool_title(report_tool(report)), what);
}

const NsysIndex *report_timeline(const Report *report, Error **error)
{
    return require_tool(report, TOOL_NSYS, "timeline", error) ? report_nsys(report) : NULL;
}

json_t *report_launch(const Report *report, int64_t id, Error **error)
{
    bool is_ncu = require_tool(report, TOOL_NCU, "metrics of launches", error);
    return is_ncu ? ncu_launch(report_ncu(report), id, error) : NULL;
}

json_t *report_launch_source(const Report *report, int64_t id, Error **error)
{
    if (!require_tool(report, TOOL_NCU, "source of launches", error)) {
        return NULL;
    }
    int64_t position = ncu_position(report_ncu(report), id, error);
    return position >= 0 ? report_import_launch(report, position, error) : NULL;
}
