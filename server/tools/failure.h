/* What the tools' messages mean. */
#pragma once

#include "tools/tool.h"

/* If `output` tells of a failure that we know, sets `error` to its cause and fix, with the tool's
 * own words kept, and returns true. */
bool failure_recognise(const char *output, Error **error);

/* Sets `error` for a tool that failed while `doing` something ("start the capture"): as
 * failure_recognise would, else as "tool_failed" with its words. Always false. */
bool failure_explain(ToolKind kind, const char *doing, const char *output, Error **error);
