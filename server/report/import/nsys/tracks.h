/* Packs a draft's tracks into the index's columns. All events come before any bare interval. */
#pragma once

#include "report/import/nsys/draft.h"

/* Adds a group, and gives its id. `process` is that of a stream or a thread, or NO_ID. */
uint32_t draft_add_group(Draft *draft, Group group, const char *label, uint32_t process);

/* Adds a lane that is drawn, and gives its id. */
uint32_t draft_add_shown_lane(Draft *draft, Lane lane);

/* Moves a track's events into one lane for each depth, and frees it. The lanes that are too deep to
 * draw go to `hidden_lanes`. Gives the outermost run. */
Run draft_pack_events(Draft *draft, GArray **track, LaneKind kind, uint32_t group,
                      GArray *hidden_lanes);

/* Moves a track's intervals, which must not overlap, and frees it. Each has a span_value. */
Run draft_pack_intervals(Draft *draft, GArray **track);
