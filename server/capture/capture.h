/* A session's captures, one at a time. Each call blocks, and is safe on any thread. */
#pragma once

#include "capture/capture_order.h"
#include "capture/session.h"

/* Fails if no capture could start now, as when another is collecting. */
bool capture_check(Session *session, Error **error);

/* Starts collecting, once the last report is written. Returns the new report's id. */
char *capture_start(Session *session, const CaptureOrder *order, Error **error);

/* The same, for a caller that has read the order's flags. */
char *capture_start_with(Session *session, const CaptureOrder *order, const OrderFlags *read,
                         Error **error);

/* For a cell magic: whether the capture that is collecting was started for the cell in `order`, as
 * by the button. The magic then has nothing to do. */
bool capture_join(Session *session, const CaptureOrder *order);

/* What a magic, which does the steps itself, knows as it stops a capture. */
typedef struct {
    const char *status; /* Of its cell. */
    json_t *run_bounds; /* As Capture has them, or NULL. */
} MagicEnding;

/* Stops the capture of that report (NULL: whichever is collecting), and returns its id once the
 * kernel is free. Fails with "not_collecting" if there is none. `magic` is NULL for any other
 * caller. */
char *capture_stop(Session *session, const char *report_id, const MagicEnding *magic,
                   Error **error);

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
