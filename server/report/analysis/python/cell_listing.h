/* The captured cells' own source, with the time of each line. */
#pragma once

#include "report/analysis/subject.h"

typedef struct {
    int64_t line; /* Zero for awaits that could not be told apart. */
    const char *text;
    int64_t total_ns; /* With all that the line calls. */
    int64_t waiting_ns;
} ListedLine;

typedef struct {
    const char *title;
    int64_t total_ns;
    GArray *lines; /* Of ListedLine: all of the cell's, in order. */
} CellListing;

/* A CellListing for each captured cell in which a line was sampled, the slowest first. */
GArray *cell_listings(Pool *pool, const Subject *subject);

/* How long the kernel waited, once the cells' lines had run, for the GPU work that they queued. */
int64_t cells_closing_gpu_wait(const NsysIndex *index);
