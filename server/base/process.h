/* Child processes, from argument arrays and with deadlines. Safe on any thread. */
#pragma once

#include <sys/types.h>

#include "base/cancel.h"

typedef struct {
    const char *const *argv; /* argv[0] is looked up on PATH unless it has a slash. */
    const char *const *env;  /* "NAME=value" entries laid over our environment, or NULL. */
    int64_t timeout_ms;      /* Required. */
    const Cancel *cancel;    /* Optional. */
    size_t output_bytes_max; /* Kept of each stream; 0 for LIMIT_TOOL_OUTPUT_BYTES. */
    /* Optional: sees standard output as it comes, in pieces of any size. */
    void (*on_output)(void *data, const char *bytes, size_t size);
    void *data;
    /* Stay in our process group, so that whoever kills us ends the child too. Otherwise it leads
     * a group of its own: signals meant for us miss it, and it is killed with all its children. */
    bool share_group;
} ProcessSpec;

typedef struct {
    int status; /* The exit code, or 128 plus the signal that ended it. */
    char *out;
    char *err;
    bool truncated;
} ProcessResult;

/* Runs a program to its end, with no input. True whatever its exit code; false if it could not
 * start ("program_failed"), ran out of time ("tool_timeout") or was cancelled, in which cases it
 * has been killed. Finish `result` either way: `g_auto(ProcessResult) result = {0};`. */
bool process_run(const ProcessSpec *spec, ProcessResult *result, Error **error);

/* Both streams of a result as one trimmed text, for a message. */
char *process_result_text(const ProcessResult *result);

void process_result_finish(ProcessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessResult, process_result_finish)

/* The path of our own executable. */
char *process_own_executable(void);
