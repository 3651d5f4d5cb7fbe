/* Where in its code a launch of a GPU kernel stalled. */
#pragma once

#include "report/index/ncu/ncu_index.h"

typedef struct {
    const char *file;
    int64_t samples;
    GArray *lines; /* Of CodeLine, in order; each one's stalls are in words, the largest first. */
} SourceFile;

typedef struct {
    const char *kind; /* "cuda", "sass" or "none". */
    const char *note; /* What is missing and how to record it, or NULL. */
    int64_t samples;
    GArray *files; /* Of SourceFile, the most sampled first. */
} LaunchSource;

/* Takes over the lines of `code`, and changes them. */
LaunchSource *launch_source(Pool *pool, const LaunchCode *code);
