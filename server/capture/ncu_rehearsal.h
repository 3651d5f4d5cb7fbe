/* ncu kills its program on any profiling error. So before a kernel is restarted under it, it
 * profiles one empty GPU kernel in a throwaway process, with the same flags. */
#pragma once

#include "tools/flags.h"

/* Fails with ncu's cause if that goes wrong. `flags` is Flags.launch, `env` is as in ProcessSpec,
 * and `kernel` is the mount's description. Passes if the process can reach no GPU, since that shows
 * nothing of ncu. */
bool ncu_rehearse(const Tool *ncu, char *const *flags, const json_t *kernel, char *const *env,
                  Error **error);
