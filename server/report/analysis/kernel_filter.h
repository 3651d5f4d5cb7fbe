/* The arguments that make ncu measure one kernel of a Nsight Systems report. */
#pragma once

#include "report/index/index.h"

/* They need no quoting, and cannot carry other arguments. Sets `*others` to the number of the
 * report's other kernels that they match too, which is zero if the mangled name was recorded. */
char *kernel_filter(const NsysIndex *index, uint32_t name, size_t *others);
