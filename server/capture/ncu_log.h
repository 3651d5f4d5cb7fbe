/* What ncu's own words say of a session. */
#pragma once

#include "capture/session.h"

/* How many launches `log` shows as profiled to their end. */
unsigned ncu_log_count_profiled(const char *log);

/* How many launches a filtered export says that it wrote. */
unsigned ncu_log_count_exported(const char *output);

/* The errors and warnings in `log`, without its progress. */
char *ncu_log_complaints(const char *log);

/* The words that tell why ncu failed: not those about earlier launches, nor those about the program
 * that it then killed. */
char *ncu_log_cause(const char *log);

/* Whether ncu, run with `flags` (Flags.launch), locks the GPU's clocks. */
bool ncu_locks_clocks(char *const *flags);

/* How to free the clocks that this ncu may have left locked. */
char *ncu_clocks_fix(const Tool *ncu);

/* Sets `error` and returns false if ncu has killed the kernel, or has itself been killed and may
 * have left the clocks locked. */
bool ncu_explain_end(const Session *session, bool tool_was_killed, Error **error);
