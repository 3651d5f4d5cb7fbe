/* The timeline as JSON. It has a writer of its own because a view has thousands of numbers, and
 * panning asks for many views a second. */
#pragma once

#include "report/analysis/timeline.h"
#include "report/present/document.h"

/* Paints and writes all the lanes. Fails with "too_many_items" if they need an outsize reply. */
bool timeline_write_json(Document *document, Painter *painter, ReportWindow window,
                         int64_t width_px, Error **error);

/* Its parts, for a timeline of several reports. The first gives the text to put lanes in. */
GString *timeline_open_json(Document *document, ReportWindow window, int64_t width_px);
void timeline_put_lane(GString *out, const PaintedLane *painted);
void timeline_open_lane(GString *out, const LaneInfo *lane); /* Without its closing brace. */
bool timeline_check_size(const GString *out, Error **error);
void timeline_close_json(Document *document, TimelineNames names);
