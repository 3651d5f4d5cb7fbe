/* ncu's filters. Given when enabling, they choose what is measured, and count launches over the
 * whole session. Given on a capture, they choose what is kept of it. */
#pragma once

#include "capture/session.h"

/* Whether a flag in its full spelling chooses among launches. */
bool ncu_is_filter(const char *flag);

/* Sentences on what the session's own filters leave out of its captures; "" if it has none. */
char *ncu_describe_filters(const Session *session);
