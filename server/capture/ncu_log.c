#include "capture/ncu_log.h"

#include <string.h>

#include "base/files.h"
#include "base/limits.h"
#include "tools/failure.h"

#define COMPLAINTS_MAX 20
#define PROFILING "==PROF== Profiling"
#define KILLING "Trying to shutdown target application"
#define FAREWELL "==PROF== (Disconnected|Report:)|==ERROR== The application returned"

static GPtrArray *find_all(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_ptr_array_add(found, g_match_info_fetch(match, 0));
    }
    return found;
}

unsigned ncu_log_count_profiled(const char *log)
{
    g_autoptr(GPtrArray) found = find_all(PROFILING " .*100%", log);
    return found->len;
}

unsigned ncu_log_count_exported(const char *output)
{
    g_autoptr(GPtrArray) found = find_all("Exported launch", output);
    return found->len;
}

char *ncu_log_complaints(const char *log)
{
    g_autoptr(GPtrArray) lines = find_all("==(ERROR|WARNING)==.*", log);
    g_ptr_array_set_size(lines, (int)MIN(lines->len, COMPLAINTS_MAX));
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

char *ncu_log_cause(const char *log)
{
    const char *killing = strstr(log, KILLING);
    g_autofree char *before = g_strndup(log, killing ? (size_t)(killing - log) : strlen(log));
    const char *last_launch = g_strrstr(before, PROFILING);
    g_autofree char *complaints = ncu_log_complaints(last_launch ? last_launch : before);
    return *complaints ? g_steal_pointer(&complaints) : g_steal_pointer(&before);
}

bool ncu_locks_clocks(char *const *flags)
{
    return g_strcmp0(flags_value(flags, "--clock-control"), "none") != 0;
}

char *ncu_clocks_fix(const Tool *ncu)
{
    g_autofree char *program = g_shell_quote(ncu->path);
    return g_strdup_printf(
        "To free the GPU's clocks, run `%s --clock-control reset` in a terminal.", program);
}

/* Nothing shows when ncu lets go of the clocks, but it has no use for them before a launch. When
 * someone else kills it, the kernel may end too, and only the log's sudden end shows which was
 * first. */
static bool may_have_left_clocks(const Session *session, bool tool_was_killed, const char *log)
{
    const char *last_launch = g_strrstr(log, PROFILING);
    if (last_launch == NULL || !ncu_locks_clocks(session->flags)) {
        return false;
    }
    return tool_was_killed || (!proc_is_alive(session->launcher) &&
                               !g_regex_match_simple(FAREWELL, last_launch, G_REGEX_RAW, 0));
}

bool ncu_explain_end(const Session *session, bool tool_was_killed, Error **error)
{
    g_autofree char *log = file_read_tail(session->log_file, LIMIT_TOOL_OUTPUT_BYTES);
    bool may_hold_clocks = may_have_left_clocks(session, tool_was_killed, log);
    g_autofree char *fix = ncu_clocks_fix(session->tool);
    if (strstr(log, KILLING) == NULL) {
        return !may_hold_clocks ||
               error_set(error, ERROR_CONFLICT, "clocks_locked", fix,
                         "ncu was killed, and may have left the GPU's clocks locked, which slows "
                         "every program on that GPU.");
    }
    g_autofree char *words = ncu_log_cause(log);
    g_autoptr(Error) cause = NULL;
    failure_explain(TOOL_NCU, "profile a GPU kernel", words, &cause);
    g_autofree char *hint = g_strjoin(" ", cause->hint, may_hold_clocks ? fix : NULL, NULL);
    return error_set(error, cause->kind, cause->reason, hint,
                     "ncu killed the kernel, as it does after any profiling error. %s",
                     cause->message);
}
