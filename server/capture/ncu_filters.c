#include "capture/ncu_filters.h"

#include "base/files.h"
#include "base/limits.h"
#include "capture/ncu_log.h"

#define DECIMAL 10

static const char *const filter_prefixes[] = {
    "--devices",      "--filter-mode", "--kernel-", "--launch-", "--nvtx-include",
    "--nvtx-exclude", "--native-",     "--python-", NULL,
};

bool ncu_is_filter(const char *flag)
{
    for (const char *const *prefix = filter_prefixes; *prefix != NULL; prefix++) {
        if (g_str_has_prefix(flag, *prefix)) {
            return true;
        }
    }
    return false;
}

static bool counts_launches(char *const *flags)
{
    return flags_value(flags, "--launch-count") || flags_value(flags, "--launch-skip") ||
           flags_value(flags, "--launch-skip-before-match") || flags_value(flags, "--kernel-id");
}

/* In the other modes, each GPU or launch size has a count of its own. */
static bool count_is_used_up(const Session *session)
{
    const char *count = flags_value(session->flags, "--launch-count");
    const char *mode = flags_value(session->flags, "--filter-mode");
    if (count == NULL || (mode != NULL && !g_str_equal(mode, "global"))) {
        return false;
    }
    g_autofree char *log = file_read_tail(session->log_file, LIMIT_TOOL_OUTPUT_BYTES);
    uint64_t allowed = g_ascii_strtoull(count, NULL, DECIMAL);
    return allowed > 0 && ncu_log_count_profiled(log) >= allowed;
}

char *ncu_describe_filters(const Session *session)
{
    g_autoptr(GString) filters = g_string_new(NULL);
    for (char **flag = session->flags; *flag != NULL; flag++) {
        if (ncu_is_filter(*flag)) {
            g_string_append_printf(filters, " %s", *flag);
        }
    }
    if (filters->len == 0) {
        return g_strdup("");
    }
    const char *counting = "";
    if (count_is_used_up(session)) {
        counting = " That count is used up: ncu measures nothing more until the kernel restarts.";
    } else if (counts_launches(session->flags)) {
        counting = " It counts launches from the kernel's start, not from each capture's.";
    }
    return g_strdup_printf("ncu was enabled with%s, and measures only the launches that match.%s",
                           filters->str, counting);
}
