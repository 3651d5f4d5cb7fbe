/* A capture around one cell that the daemon runs itself. */
#pragma once

#include "capture/capture.h"

/* Waits for the kernel's turn, and runs `order`'s source between a start and a stop. Returns
 * `{status, outputs}` once the kernel is free, and the report's id in `*report_id`. */
json_t *profile_run(Session *session, const CaptureOrder *order, char **report_id, Error **error);
