/* What a capture's cells say of its work: how it ended, and how long each run of it took. */
#pragma once

#include "base/json.h"
#include "base/pool.h"
#include "report/window.h"

/* The worst that happened to any cell. */
typedef enum {
    ENDING_WHOLE,
    ENDING_STOPPED,
    ENDING_INTERRUPTED,
    ENDING_ERROR,
} Ending;

/* One pass through the cells. Without `--repeat`, a capture has one. */
typedef struct {
    ReportWindow clock; /* Since the epoch. */
    int64_t total_ns;   /* Of its cells, without the gaps between them. */
    size_t first_cell;
    size_t cell_count;
} Pass;

typedef struct {
    Ending ending;
    bool is_program;    /* Its cells are the runs of a command. */
    GArray *passes;     /* Of Pass; none if there are no cells. */
    guint warm_up;      /* How many of the first are set aside: one, if there are several. */
    int64_t typical_ns; /* The median of the others; 0 with none. */
    int64_t cells;      /* In a pass, less those that only start or stop the capture. */
    const char *code;   /* Equal for captures that ran the same source equally often. */
} Workload;

/* `cells` is a manifest's, or NULL. */
Workload workload_read(Pool *pool, const json_t *cells);

/* How many passes count, at least one. */
static inline guint workload_counted(const Workload *workload)
{
    return MAX(workload->passes->len - workload->warm_up, 1);
}

/* The times of the passes that count, the shortest first: an array of double. */
GArray *workload_times(Pool *pool, const Workload *workload);

/* Whether one of a manifest's cells stands for a run of a command. */
bool cell_is_program(const json_t *cell);

/* What follows "a cell" or "the program": "raised an error", and so on. NULL for ENDING_WHOLE. */
const char *ending_phrase(Ending ending, bool is_program);

/* Sorts an array of double, and gives its median; 0 if it is empty. */
double median_of(GArray *values);
