/* Where one rank's time goes, by names that are the same in every file of a job. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

typedef enum {
    PURSUIT_GPU_WORK,        /* But for collectives. */
    PURSUIT_LAUNCHING_LINES, /* The GPU time of what each line of Python launches. */
    /* The rest are of its lead thread. */
    PURSUIT_LINES,
    PURSUIT_RANGES,
    PURSUIT_OS_CALLS,
    PURSUIT_CUDA_CALLS,
    PURSUIT_FUNCTIONS, /* Native ones, by the innermost frames of CPU samples. */
} Pursuit;

typedef struct {
    const char *name;
    int64_t ns;
    uint32_t label; /* Of a line. */
    uint32_t lane;  /* One that shows it, or NO_ID. */
} Spent;

typedef struct {
    GPtrArray *items; /* Of Spent. */
    GHashTable *by_name;
    int64_t total_ns;
} Spending;

/* In a window of the job; with `during`, only in those times of it, which launching lines ignore.
 */
Spending rank_time(Pool *pool, const Job *job, const Rank *rank, Pursuit pursuit,
                   ReportWindow window, const Cover *during);

int64_t spending_on(const Spending *spending, const char *name);

/* The thread that leads a rank to its collectives: the one that calls MPI, else the main one. NULL
 * if it has neither. */
const Thread *rank_lead_thread(const Job *job, const Rank *rank);

/* How long, in an array of spans of the job, that thread is neither on a core nor in a call that
 * blocks. Zero unless both its context switches and its OS calls are known. */
int64_t rank_coreless_ns(const Job *job, const Rank *rank, const GArray *times);
