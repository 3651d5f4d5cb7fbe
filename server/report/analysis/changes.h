/* Pairing the rows of two reports' tables. */
#pragma once

#include "base/pool.h"
#include "report/analysis/noise.h"

typedef enum {
    CHANGE_KERNEL,
    CHANGE_GRAPH,
    CHANGE_MEMORY,
    CHANGE_NVTX,
    CHANGE_CUDA_API,
    CHANGE_LINE,
    CHANGE_KIND_COUNT,
} ChangeKind;

/* A table that takes part in comparisons. Its rows are GpuLaunch for TIMING_REPLAYED, LineRow for
 * TIMING_SAMPLED, and otherwise StatisticsRow. */
typedef struct {
    const char *table;
    ChangeKind kind;
    Timing timing;
} Compared;

typedef struct {
    ChangeKind kind;
    const char *name;
    const char *short_name;
    const char *base_name; /* NULL unless a kernel was paired with one of another name. */
    int64_t base_count;
    int64_t new_count;
    Difference difference;
} Change;

/* One version of a table. */
typedef struct {
    const GArray *rows;
    int64_t pieces; /* How many runs, steps or launches it covers. A change is given for one. */
} ComparedRows;

/* Appends to `changes` a Change for each thing in either of a table's two versions. `cpu_share` is
 * how much these captures' times on the CPU vary, where that is more than noise.h allows. */
void changes_add(Pool *pool, GArray *changes, const Compared *compared, ComparedRows base,
                 ComparedRows new, double cpu_share);

/* Puts the largest change first, and those within noise last. */
void changes_order(GArray *changes);
