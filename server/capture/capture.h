/* A session's captures, one at a time. Each call blocks, and is safe on any thread. */
#pragma once

#include "capture/session.h"

typedef enum {
    CAPTURE_STARTING,
    CAPTURE_COLLECTING,
    CAPTURE_CLOSING,  /* The closing step runs; if that is refused, collection goes on. */
    CAPTURE_STOPPING, /* The tool has yet to end collection. */
    CAPTURE_WRITING,  /* The kernel is free. */
} CapturePhase;

struct Capture {
    char *id;     /* Its report's. */
    char *folder; /* Private, and removed once the report is delivered. */
    GStrv flags;
    GString *tool_output; /* What a backend has to tell the user. */
    json_t *entry;        /* From library_reserve. */
    bool resumed;         /* An earlier daemon began it. */
    /* Under the session's lock. */
    CapturePhase phase;
    int64_t started_ns;
    int64_t ended_ns;
    bool synced;
};

/* What `start` is asked for. */
typedef struct {
    GStrv args;
    /* Each of these may be NULL. */
    const char *name;
    const char *notebook;
    const char *cell_id;
    const char *source;
    bool from_kernel; /* The caller is the busy kernel itself, and does the steps. */
} CaptureOrder;

/* Refuses a capture that could not start for its flags, or because another is collecting. */
bool capture_check(Session *session, const CaptureOrder *order, Error **error);

/* Starts collecting, once the last report is written. Returns the new report's id. */
char *capture_start(Session *session, const CaptureOrder *order, Error **error);

/* Stops the capture of that report (NULL: whichever is collecting), and returns its id once the
 * kernel is free. Fails with "not_collecting" if there is none. */
char *capture_stop(Session *session, const char *report_id, bool from_kernel, Error **error);

/* Whether that capture is still collecting after `wait_ms`. Returns as soon as it is not. */
bool capture_goes_on(Session *session, const char *report_id, int64_t wait_ms);

/* Stops that capture unasked, if it is collecting, with `why` in its `tool_output`. The next
 * capture_stop gives its report as if it had stopped it. */
void capture_cut_short(Session *session, const char *report_id, const char *why);

/* Waits while that report (NULL: any) is being written. */
void capture_await_report(Session *session, const char *report_id);

/* `{state, report_id}` as the API shows them. */
json_t *capture_describe(Session *session);

/* For backends: collection has ended. */
void capture_release(Session *session, Capture *capture);

/* For backends: adds a paragraph to `tool_output`. */
void capture_tell(Capture *capture, const char *text);

/* For backends: if a tool's output warns of something that we know, tells its cause and fix. */
void capture_tell_warning(Capture *capture, const char *output);

/* For a restart: waits for the last report, and refuses new captures until capture_unbar. Fails if
 * one is collecting. */
bool capture_bar(Session *session, Error **error);
void capture_unbar(Session *session);

/* Refuses further captures, finishes the current one, and waits for its report. */
void capture_close_all(Session *session);

/* For session_save, and its reverse. */
json_t *capture_to_json(const Capture *capture);
void capture_resume(Session *session, const json_t *saved);
