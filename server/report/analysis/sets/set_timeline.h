/* What a set's lanes show in a window, on the job's clock. See timeline.h. */
#pragma once

#include "report/analysis/sets/folded_row.h"
#include "report/analysis/sets/set_lanes.h"
#include "report/analysis/timeline.h"

typedef struct SetPainter SetPainter;

typedef struct {
    PaintedLane painted; /* Of a folded row, only `lane` and `item_count` are set. */
    bool is_folded;
    FoldedRow folded;
} PaintedSetLane;

/* Like timeline_begin, but with no `list` it paints only the folded rows. */
SetPainter *set_timeline_begin(Pool *pool, const SetLanes *lanes, ReportWindow *window,
                               int64_t width_px, const char *list, Error **error);

bool set_timeline_next_lane(SetPainter *painter, PaintedSetLane *lane);

/* After the last lane. */
TimelineNames set_timeline_names(SetPainter *painter);
