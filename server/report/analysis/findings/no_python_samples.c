/* Why a report has no Python lines, where that is known. */
#include "base/json.h"
#include "report/analysis/findings/finding_rules.h"
#include "tools/flags.h"

#define DECIMAL 10

static bool has_samples(const NsysIndex *index)
{
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        if (index_thread(index, i)->python_samples.count > 0) {
            return true;
        }
    }
    return false;
}

/* nsys names only the oldest Python that it takes, even when it refuses a newer one. */
static bool report_version(Evidence *evidence, Claim *claim, const char *diagnostic)
{
    g_autoptr(GRegex) regex =
        g_regex_new("Unsupported Python version\\D*3\\.(\\d+).*version 3\\.(\\d+) or later",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, diagnostic, 0, &match)) {
        return false;
    }
    g_autofree char *minor = g_match_info_fetch(match, 1);
    g_autofree char *oldest = g_match_info_fetch(match, 2);
    bool is_new = g_ascii_strtoll(minor, NULL, DECIMAL) >= g_ascii_strtoll(oldest, NULL, DECIMAL);
    claim->fix = is_new ? "Use a newer Nsight Systems, or an older Python." : "Use a newer Python.";
    add_finding(evidence, claim, "Python 3.%s is too %s for this nsys to sample.", minor,
                is_new ? "new" : "old");
    return true;
}

void find_no_python_samples(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    if (has_samples(index)) {
        return;
    }
    Claim claim = {.id = "no_python_samples",
                   .title = "No Python lines",
                   .tally.place = index_bounds(index, true)};
    for (size_t i = 0; i < index_count(index, SECTION_DIAGNOSTICS); i++) {
        if (report_version(evidence, &claim, index_text(index, index_diagnostic(index, i)->text))) {
            return;
        }
    }
    const Manifest *manifest = evidence->subject->manifest;
    g_auto(GStrv) flags = manifest && manifest->args ? json_to_strv(manifest->args) : NULL;
    bool is_off = flags && g_strcmp0(flags_value(flags, "--python-sampling"), "false") == 0;
    /* Who turns it off and still gets events needs no telling. */
    if (is_off && index_event_count(index) == index_cells(index).count) {
        claim.fix = "Profile again without `--python-sampling=false`.";
        add_finding(evidence, &claim,
                    "The flags record nothing of this code: Python sampling is off, and the code "
                    "did nothing that --trace covers.");
    }
}
