/* What a summary holds. schema/api/nsys.yaml and ncu.yaml say what each member means. What a report
 * does not record is NULL or NO_NUMBER, and its lists are empty. */
#pragma once

#include "report/analysis/finding.h"
#include "report/analysis/gpu/steps_summary.h"
#include "report/shape.h"

typedef struct {
    int64_t device;
    const char *name;
    int64_t busy_ns;
    int64_t span_ns;
    ReportWindow span;
    int64_t whole_ns; /* What `busy_ns` is a share of. */
    double busy_share;
} GpuUse;

typedef struct {
    const char *file;
    int64_t execution_count;
    const char *source;
} SampledSource;

typedef struct {
    const char *reason;
    int64_t count;
    const char *message;
} Dropped;

typedef struct {
    const char *severity;
    const char *message;
} ToolMessage;

/* The runs of a capture with `--repeat`. The last three leave the warm-up aside. */
typedef struct {
    int64_t runs;
    int64_t warm_up_ns;
    int64_t median_ns;
    int64_t min_ns;
    int64_t max_ns;
} Repeats;

typedef struct {
    const char *tool;
    const char *unfinished; /* A sentence, if the run did not finish. */
    int64_t duration_ns;
    GArray *gpus;     /* Of GpuUse. */
    GArray *findings; /* Of Finding, the costliest first. */
    GArray *warnings; /* Of texts. */
    GArray *tables;   /* The names of those that have rows. */

    /* Nsight Systems. */
    ReportWindow events;
    const ReportWindow *focus;
    int64_t collected_ns;
    int64_t event_count;
    int64_t gpu_busy_ns;
    int64_t cell_time_ns;
    int64_t one_time_ns;
    const StepsSummary *steps;
    const Repeats *repeats;
    GArray *cells;         /* Of CellRow, in the order in which they ran. */
    GArray *sources;       /* Of SampledSource. */
    GArray *dropped;       /* Of Dropped. */
    GArray *unread_tables; /* Of texts. */
    GArray *diagnostics;   /* Of ToolMessage. */

    /* Nsight Compute. */
    int64_t launches;
    GArray *kernels; /* Of KernelTotal. */
} Summary;
