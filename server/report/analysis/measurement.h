/* What one capture measured, and how far a second capture of the same code might differ from it.
 * docs/verdicts.md gives the figures and their reasons. */
#pragma once

#include "report/analysis/io_use.h"
#include "report/analysis/noise.h"
#include "report/analysis/summary.h"
#include "report/workload.h"

/* A repeated piece of work: a step, or a launch. */
typedef struct {
    int64_t count; /* In one run; 0 if there is no such piece. */
    int64_t each_ns;
} Pace;

/* Times are those of one run, and not positive where the report lacks them. */
typedef struct {
    ToolKind tool;
    Ending ending;
    int64_t cells;       /* As in Workload. */
    int64_t runs;        /* How many the times are the median of, */
    ReportWindow window; /* and where those lie. */
    bool is_repeated;
    bool is_program; /* Its "cell" is a run of a command. */
    bool is_slice;   /* Nothing says that it holds a whole piece of work. */

    int64_t cell_ns;
    int64_t elapsed_ns;
    Cost gpu; /* Busy time; for ncu, the time of its launches. */
    int64_t one_time_ns;
    Pace steps;
    const char *step_name; /* NULL unless a range marks the steps. */

    /* Of the cells' time, or without cells of the elapsed time. */
    double margin;       /* The natural logarithm of the factor by which it may be off. */
    double paced_margin; /* The same, were the disk's speed known. */
    IoUse io;
    double queued_share;  /* Spent waiting for a core, */
    double doubt_share;   /* and how much more may have been. */
    double running_share; /* Of what is left: spent computing. */
    int64_t probe_ns;     /* What a fixed loop took on the same core; not positive if unknown. */
} Measurement;

/* `history` is a manifest's, from this capture or the one that it is compared with; or NULL. */
Measurement measurement_take(Pool *pool, const Subject *subject, const Summary *summary,
                             const json_t *history);
