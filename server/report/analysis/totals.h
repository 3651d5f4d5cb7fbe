/* The totals that two captures are compared by, each with the range that noise leaves open. */
#pragma once

#include "report/analysis/measurement.h"

typedef struct {
    const char *id;
    const char *label;
    Difference difference;
    /* The true speed-up lies between these. It is a change if 1 does not. */
    double speedup_low;
    double speedup_high;
    /* Unless NAN: like calls on files took so many times as long as before, which the range does
     * not put down to the edit. */
    double disk_drift;
    /* Unless NAN: a fixed loop took so many times as long as before, which the range allows for. */
    double core_drift;
} Total;

typedef enum {
    WALL_RUN,
    WALL_STEADY, /* A run less its one-time costs. */
    WALL_STEP,
} WallKind;

/* A time that the user waits, as two captures measured it. */
typedef struct {
    int64_t base_ns;
    int64_t new_ns;
    WallKind kind;
} WallTimes;

/* Each of these needs positive times. */
Total total_of_wall(const char *id, const char *label, WallTimes times, const Measurement *base,
                    const Measurement *new);
Total total_of_gpu(const char *id, const char *label, Timing timing, Cost base, Cost new);

/* Narrows the range of a wall time that moved along with the GPU's, to what the GPU's steadier
 * clock allows. */
void total_follow_gpu(Total *wall, const Total *gpu);

static inline bool total_has_changed(const Total *total)
{
    return total != NULL && total->difference.change != TREND_SAME;
}
