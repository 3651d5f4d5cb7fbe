/* What a capture's report is listed with, beside its file. */
#pragma once

#include "capture/session.h"

/* The columns that are known only once it has ended: `{cells, sources, synced, tool_output}`. */
json_t *outcome_describe(const Session *session, const Capture *capture);
