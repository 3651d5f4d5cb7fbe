#include "report/analysis/subject.h"

ToolKind subject_tool(const Subject *subject)
{
    return subject->nsys ? TOOL_NSYS : TOOL_NCU;
}

void subject_add_warning(const Subject *subject, GArray *warnings)
{
    if (subject->manifest != NULL && subject->manifest->warning != NULL) {
        g_array_append_vals(warnings, (const void *)&subject->manifest->warning, 1);
    }
}

bool subject_require_tool(const Subject *subject, ToolKind tool, const char *what, Error **error)
{
    if (subject_tool(subject) == tool) {
        return true;
    }
    g_autofree char *hint = g_strdup_printf("Profile the code with %s.", tool_title(tool));
    return error_set(error, ERROR_UNPROCESSABLE, "wrong_tool", hint, "A %s report has no %s.",
                     tool_title(subject_tool(subject)), what);
}

bool subject_check_window(const Subject *subject, ReportWindow window, Error **error)
{
    if (window.start_ns > window.end_ns) {
        return error_set(error, ERROR_INVALID, "invalid_window", "Swap its start and its end.",
                         "The window ends before it starts.");
    }
    return subject->nsys != NULL || window_is_open(window) ||
           error_set(error, ERROR_INVALID, "invalid_window", "Leave out the start and the end.",
                     "Nsight Compute replays launches one by one, so its reports have no windows.");
}
