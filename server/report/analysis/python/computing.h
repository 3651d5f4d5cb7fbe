/* What kind of code a line computes in: Python's stacks name the library, and the CPU's samples say
 * whether the interpreter or native code does the work. */
#pragma once

#include "report/analysis/python/python_time.h"

typedef enum {
    COMPUTES_UNKNOWN,
    COMPUTES_INTERPRETED,
    COMPUTES_SMALL_CALLS, /* The interpreter and a native library take turns. */
    COMPUTES_LIBRARY,     /* In a library's Python code, or in a library of either kind. */
    COMPUTES_NATIVE,
    COMPUTES_BUILT_IN, /* In one of the interpreter's own operations; the rest say which. */
    COMPUTES_SEARCH,
    COMPUTES_REGEX,
    COMPUTES_COPY,
} ComputeKind;

typedef struct {
    ComputeKind kind;
    bool is_certain;    /* There were enough of the CPU's samples. */
    const char *callee; /* The library function that takes most of the time, or NULL. */
    const char *symbol; /* The native function that takes the most, with its library; or NULL. */
} Computing;

/* `source` is the line's text, or NULL. */
Computing computing_examine(Pool *pool, const NsysIndex *index, const GArray *slices,
                            const char *source);

/* Where a thread that was in none of the user's lines computed during `cover`: a library's
 * function, else a native one, else NULL. */
const char *computing_place(Pool *pool, const NsysIndex *index, const Thread *thread,
                            const Cover *cover);
