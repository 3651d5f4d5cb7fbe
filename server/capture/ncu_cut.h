/* Cutting one capture out of ncu's growing report. */
#pragma once

#include "capture/session.h"

/* As in kernel/steps.py. A second range in this domain is named after the capture's report. */
#define NCU_DOMAIN "cellsight"
#define NCU_COLLECTING_RANGE "collecting"

/* A user's configuration file could bring in any flag that we refuse. */
#define NCU_NO_CONFIG "--config-file=off"

/* The report that ncu keeps adding to. */
char *ncu_growing_report(const Session *session);

/* The flag that makes ncu write to `file`. */
char *ncu_export_flag(const char *file);

/* Notes where in the session's log this capture begins. */
bool ncu_mark_start(const Session *session, Capture *capture, Error **error);

/* Writes the capture's own report, filtered and printed as its flags say, and returns the file.
 * Fails with ncu's cause, or with "no_kernels", if nothing was profiled. */
char *ncu_cut(const Session *session, Capture *capture, Error **error);
