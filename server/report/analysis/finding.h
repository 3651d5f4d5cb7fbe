/* A finding: one reason why a run was slow, and what to do about it. */
#pragma once

#include <stdbool.h>

#include "base/pool.h"
#include "report/window.h"

typedef struct {
    const char *id;
    const char *title;
    const char *message;
    const char *fix;
    const char *file; /* With `line` and `function`, the user's line that it is about; or NULL. */
    int64_t line;
    const char *function;
    bool is_quiet;    /* It holds no news, so a summary gives it one line and no fix. */
    const char *code; /* A line to copy, which `fix` holds too; or NULL. */
    int64_t cost_ns;
    ReportWindow place; /* Where the timeline shows it best, */
    int64_t lane;       /* and on which lane, or NO_NUMBER. */
    int64_t rank;       /* The rank of a job that it is about, or NO_NUMBER. */
    int64_t launch;     /* In a Nsight Compute report, the launch where it costs most. */

    bool minor; /* Whether it matters little, in itself or beside the costliest. */

    /* The title and the message as they are shown, one after the other, with nothing said twice. */
    const char *lead;
    const char *detail;
} Finding;

/* Appends a finding to an array, with copies of its texts, and works out its lead and detail. */
void findings_add(Pool *pool, GArray *findings, Finding finding);

/* Sets `minor`, and says so in its lead. */
void finding_make_minor(Pool *pool, Finding *finding);
