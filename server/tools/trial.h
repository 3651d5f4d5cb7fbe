/* Letting the tool judge the values of flags, without profiling anything. Its help cannot: it omits
 * values that work, and says nothing of this machine's GPUs. */
#pragma once

#include "tools/help.h"

/* Fails with "invalid_flag_value" and the tool's words if it would reject those lists of Flags.
 * Runs the tool only where the help leaves a doubt. */
bool trial_run(const Tool *tool, const Help *help, char *const *launch, char *const *capture,
               Error **error);
