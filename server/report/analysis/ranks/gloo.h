/* PyTorch's collectives on the CPU, for which nsys records no events of their own. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* For each call site, the collective of torch.distributed that it is in, or NULL. NULL if no stack
 * is in any. */
const char **gloo_name_call_sites(const NsysIndex *index);

/* These two append a process's collectives to an array of Arrival, and say whether it is a rank.
 * `sites` is from gloo_name_call_sites. */

/* From the times in which gloo's worker threads are not waiting for work. */
bool gloo_find_worked(const NsysIndex *index, uint32_t pid, const char *const *sites,
                      GArray *found);

/* From Python samples, which miss a call that is shorter than their period. */
bool gloo_find_sampled(const NsysIndex *index, uint32_t pid, const char *const *sites,
                       GArray *found);
