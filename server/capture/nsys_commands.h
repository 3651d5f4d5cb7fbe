/* The commands of a session's nsys session. */
#pragma once

#include "base/process.h"
#include "capture/session.h"

/* Writing or reading a report takes minutes for gigabytes of events. */
#define NSYS_REPORT_MS (30 * 60 * INT64_C(1000))

/* Runs nsys with `words`, then `more` (or NULL). `spec` gives the deadline. */
bool nsys_run(const Session *session, const char *const *words, char *const *more, ProcessSpec spec,
              ProcessResult *result, Error **error);

/* Starts collecting into the capture's folder, with `flags`. Returns nsys's words. */
char *nsys_start(const Session *session, const Capture *capture, char *const *flags, Error **error);

/* Ends collection, releases the capture, and waits until nsys has written what it will. Returns its
 * words; NULL if it hangs. Only the files tell how it went. */
char *nsys_stop(Session *session, Capture *capture, Error **error);
