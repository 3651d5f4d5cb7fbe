/* What the cell's time went to: its own thread's lines and, while that waits for workers, theirs.
 */
#pragma once

#include "report/analysis/python/python_time.h"

/* The processes and threads that used the CPU while the cell waited. */
typedef struct {
    int64_t processes; /* Other than the cell's. */
    int64_t threads;   /* Of the cell's process. */
    int64_t cpu_ns;    /* Of them all, added up. */
    const Thread *busiest;
} Workers;

typedef struct CriticalPath {
    PythonTime time;
    int64_t whole_ns; /* The cells' time; with no cells, the time in the user's lines. */
    GArray *slices;   /* Those that the time went to, by their starts. */

    GArray *waits;   /* The slices in which the lead thread waits for workers; often none. */
    GArray *awaited; /* The workers' slices meanwhile, which are among `slices` in their place. */
    Workers workers;
    bool has_native_workers; /* Its waits inside native code are for that library's threads. */

    GArray *gil_waits;  /* Of the threads of one process that take turns; often none. */
    bool waits_for_gil; /* That is what the workers mostly do. */
} CriticalPath;

const CriticalPath *critical_path_find(Pool *pool, const Subject *subject, ReportWindow window);

/* How many threads the slices belong to, and how many processes other than the lead's. */
Workers slices_count_owners(const CriticalPath *path, const GArray *slices);
