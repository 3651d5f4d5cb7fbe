/* A tool's answers that never change: its version and its help. Safe on any thread. */
#pragma once

#include "base/error.h"

/* What the program `argv[0]`, an absolute path, prints for these arguments. It is run again only
 * once its file has changed. A failure is not remembered. */
char *ask_tool(const char *const *argv, Error **error);
