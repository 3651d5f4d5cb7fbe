/* What the timeline's lanes show in a window, at a given width. Lanes are painted one at a time,
 * so memory grows with the width alone. */
#pragma once

#include "report/analysis/lanes.h"

typedef struct Painter Painter;

/* An item is one event, unclipped, or several that start in one pixel. */
typedef enum {
    ITEM_START,
    ITEM_DURATION,
    ITEM_NAME, /* A position in TimelineNames. */
    ITEM_COUNT,
    ITEM_BUSY, /* A percentage. */
    ITEM_COLUMNS,
} ItemColumn;

typedef struct {
    LaneInfo lane;
    bool is_graph; /* Then it has only ITEM_BUSY, with an item for each pixel. */
    size_t item_count;
    const int64_t *columns[ITEM_COLUMNS];
} PaintedLane;

/* Two arrays of texts. */
typedef struct {
    GArray *names;
    GArray *kinds;
} TimelineNames;

/* An open side of `*window` becomes that of the events. `lanes` lists ids and inclusive ranges, as
 * "0-3,7", or is NULL for all. Fails with "invalid_window", "invalid_width" or "invalid_lanes". */
Painter *timeline_begin(Pool *pool, const NsysIndex *index, ReportWindow *window, int64_t width_px,
                        const char *lanes, Error **error);

/* Paints the next lane, whose columns are valid until the next call. False after the last. */
bool timeline_next_lane(Painter *painter, PaintedLane *painted);

/* The names that the lanes so far have used. */
TimelineNames timeline_names(const Painter *painter);

/* The parts of timeline_begin, for a timeline of several reports. */

/* An open side of `*window` becomes that of `all`. */
bool timeline_check_view(ReportWindow all, ReportWindow *window, int64_t width_px, Error **error);

/* Sets the flag of each of `count` lanes that `list` names. */
bool timeline_choose_lanes(const char *list, bool *chosen, size_t count, Error **error);

/* Where each pixel starts, and the last one ends. */
void timeline_place_pixels(ReportWindow window, size_t width_px, int64_t *edges_ns);
