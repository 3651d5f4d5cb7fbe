/* A program under Nsight Compute. Unlike a kernel, it is profiled whole, and ncu's own report is
 * the capture's. */
#pragma once

#include "capture/session.h"

/* Whether a word of a kernel's command line is there only to mark off its captures. */
bool program_ncu_is_for_kernels(const char *word);

/* Once the runner has been told to exit: waits for ncu's end, and returns its report. */
char *program_ncu_finish(const Session *session, Capture *capture, Error **error);
