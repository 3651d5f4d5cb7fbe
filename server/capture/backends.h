/* The backend of each tool. */
#pragma once

#include "capture/backend.h"

/* `kind` is not TOOL_NONE. */
const Backend *backend_of(ToolKind kind);

/* What the session's backend has to say of its end, or NULL. */
Error *backend_explain_end(const Session *session, bool tool_was_killed);
