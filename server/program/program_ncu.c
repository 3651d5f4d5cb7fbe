#include "program/program_ncu.h"

#include <stdio.h>

#include "base/files.h"
#include "base/limits.h"
#include "capture/ncu_cut.h"
#include "capture/ncu_log.h"
#include "tools/failure.h"

/* It has written most of its report by then, but waits for any child that the program has left. */
#define EXIT_MS 120000

bool program_ncu_is_for_kernels(const char *word)
{
    return g_str_equal(word, "--disable-profiler-start-stop") ||
           g_str_equal(word, "--nvtx-include=" NCU_DOMAIN "@" NCU_COLLECTING_RANGE);
}

char *program_ncu_finish(const Session *session, Capture *capture, Error **error)
{
    proc_wait(session->launcher, EXIT_MS);
    g_autofree char *log = file_read_tail(session->log_file, LIMIT_TOOL_OUTPUT_BYTES);
    /* That the program failed is no news, and no fault of ncu's. */
    g_autoptr(GRegex) known =
        g_regex_new("==ERROR== The application returned.*", G_REGEX_RAW, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(known, log, -1, 0, "", 0, NULL);
    g_autofree char *complaints = ncu_log_complaints(rest);
    g_autofree char *written = ncu_growing_report(session);
    g_autofree char *file = g_build_filename(capture->folder, "report.ncu-rep", NULL);
    if (file_size(written) > 0) {
        capture_tell_warning(capture, complaints);
        capture_tell(capture, complaints);
        return rename(written, file) == 0 ? g_steal_pointer(&file) : g_steal_pointer(&written);
    }
    if (strstr(complaints, "==ERROR==") != NULL) {
        g_autofree char *cause = ncu_log_cause(rest);
        failure_explain(TOOL_NCU, "profile the GPU kernels", cause, error);
        return NULL;
    }
    error_set(error, ERROR_UNPROCESSABLE, "no_kernels",
              "Check that the program launches GPU kernels, and that the filter flags match them.",
              "No GPU kernel was profiled, so there is no report.");
    return NULL;
}
