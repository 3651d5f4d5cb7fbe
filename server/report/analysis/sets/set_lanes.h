/* The timeline of a set: for each rank a folded row, and under it the lanes of its own report. */
#pragma once

#include "report/analysis/lanes.h"
#include "report/analysis/sets/folded_row.h"

typedef struct {
    uint32_t rank; /* A position in the job. */
    uint32_t lane; /* In its member's index; NO_ID for the folded row. */
} LaneOrigin;

typedef struct {
    const Job *job;
    LaneLayout layout;
    GArray *origins;   /* Of LaneOrigin, by lane. */
    uint32_t *folded;  /* By rank: its folded row. */
    uint32_t **of_own; /* By member, then by shown lane: the set's lane. */
    RowGrids *grids;
} SetLanes;

SetLanes *set_lanes_lay_out(Pool *pool, const Job *job);

/* The set's id for a lane of a member; NO_NUMBER if there is no such lane. */
int64_t set_lane_of(const SetLanes *lanes, uint32_t member, int64_t lane);
