/* One step, and all the steps of a report. */
#pragma once

#include "report/analysis/gpu/range_names.h"

/* The last three parts add up to the first. All are about one GPU: the one that the steps use. */
typedef struct {
    int64_t total_ns;
    int64_t gpu_ns;           /* The GPU works, on anything but exposed communication. */
    int64_t communication_ns; /* It only communicates, or is idle while the CPU is in MPI. */
    int64_t idle_ns;
} StepTime;

typedef struct {
    int64_t index;    /* From zero. */
    const char *name; /* That of its range, or NULL. */
    int64_t start_ns;
    int64_t end_ns;
    StepTime time;
    bool warm_up;
    bool slow; /* Never of a warm-up step. */
} Step;

typedef struct {
    GArray *all;       /* Of Step, in time order; empty if nothing repeats. */
    const char *range; /* The folded name of the range that marks a step; NULL if launches do. */
    uint32_t family;   /* That range's, or NO_ID. */
    uint32_t group;    /* Of the thread that runs the steps, or NO_ID. */
    guint warm_up;     /* How many of the first are warm-up. */
    guint slow_every;  /* If slow steps come at a fixed distance, that distance; else zero. */
    StepTime typical;  /* The mean of the middle half of the steps after the warm-up. */
} Steps;

static inline Step *step_at(const Steps *steps, size_t position)
{
    return &g_array_index(steps->all, Step, position);
}
