/* A session's captures, one at a time. Each call blocks, and is safe on any thread. */
#pragma once

#include "capture/session.h"

/* What `start` is asked for. */
typedef struct {
    GStrv args;
    /* Each of these may be NULL. */
    const char *name;
    const char *notebook;
    const char *cell_id;
    const char *source;
    const char *shell; /* The subshell that runs the magic. */
    bool from_kernel;  /* The caller is the busy kernel itself, and does the steps. */
} CaptureOrder;

/* Refuses a capture that could not start for its flags, or because another is collecting. */
bool capture_check(Session *session, const CaptureOrder *order, Error **error);

/* Starts collecting, once the last report is written. Returns the new report's id. */
char *capture_start(Session *session, const CaptureOrder *order, Error **error);

/* For a cell magic: whether the capture that is collecting was started for the cell in `order`, as
 * by the button. The magic then has nothing to do. */
bool capture_join(Session *session, const CaptureOrder *order);

/* Stops the capture of that report (NULL: whichever is collecting), and returns its id once the
 * kernel is free. Fails with "not_collecting" if there is none. A magic, which does the steps
 * itself, gives the status of its cell; anybody else gives NULL. */
char *capture_stop(Session *session, const char *report_id, const char *cell_status, Error **error);

/* Whether that capture is still collecting after `wait_ms`. Returns as soon as it is not. */
bool capture_goes_on(Session *session, const char *report_id, int64_t wait_ms);

/* Stops that capture unasked, if it is collecting, with `why` in its `tool_output`. The next
 * capture_stop gives its report as if it had stopped it. */
void capture_cut_short(Session *session, const char *report_id, const char *why);

/* Waits while that report (NULL: any) is being written. */
void capture_await_report(Session *session, const char *report_id);

/* `{state, report_id}` as the API shows them. */
json_t *capture_describe(Session *session);

/* For a restart: waits for the last report, and refuses new captures until capture_unbar. Fails if
 * one is collecting. */
bool capture_bar(Session *session, Error **error);
void capture_unbar(Session *session);

/* Refuses further captures, finishes the current one, and waits for its report. */
void capture_close_all(Session *session);

/* Goes on with the capture that session_restore found. */
void capture_resume(Session *session, const json_t *saved);
