/* The table of operations. */
#pragma once

#include "operations/operation.h"

/* Until one with no name. */
extern const Operation operations[];

/* NULL if there is none of that name. */
const Operation *operations_find(const char *name);
