/* What differs between the tools in a capture. Every function may block; none holds a lock. */
#pragma once

#include "capture/session.h"

typedef struct {
    /* Whether a capture is refused when its steps cannot run in the kernel. */
    bool needs_steps;

    /* Optional. Before a restart: can this kernel (see session_create) run under the tool? */
    bool (*check)(const Tool *tool, const Flags *flags, const json_t *kernel, Error **error);

    /* Adds the words that go in front of the kernel's command, and changes to its environment. */
    void (*wrap)(const Session *session, const json_t *kernel, json_t *argv, json_t *env);

    /* Of a session's processes, the kernel is the oldest that may be it and is not the tool's. */
    bool (*is_part_of_tool)(const Session *session, Proc proc);
    bool (*may_be_kernel)(Proc proc);

    /* Python expressions for the kernel to evaluate as a capture opens and closes. */
    char *(*opening_step)(const Session *session, const char *report_id);
    char *(*closing_step)(const Session *session, const char *report_id);

    /* Begins collecting; the opening step has run, unless a magic does it afterwards. */
    bool (*start)(const Session *session, Capture *capture, Error **error);

    /* Ends collection, calls capture_release as soon as the kernel may go on, and writes the report
     * in the capture's folder. Returns that file. The kernel or the tool may have died, and an
     * earlier daemon may have begun this. */
    char *(*finish)(Session *session, Capture *capture, Error **error);

    /* Optional. The kernel or the tool has ended: sets `error` if the user must hear why, or must
     * do something about it. It may be asked more than once. */
    bool (*explain_end)(const Session *session, bool tool_was_killed, Error **error);
} Backend;
