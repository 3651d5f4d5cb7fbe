/* A picture of a window of the timeline, whose size does not grow with its events. */
#pragma once

#include "report/analysis/finding.h"
#include "report/present/share/markup.h"

typedef struct {
    const NsysIndex *index;
    ReportWindow window; /* On the report's clock. */
    int64_t offset_ns;   /* Added to the times that are shown. */
    size_t rows_max;     /* The lanes that say the most get them. */
    /* Optional: a place to mark, and a lane that must show, or NO_NUMBER. */
    const ReportWindow *mark;
    int64_t lane;
} Drawing;

void drawn_timeline_add(Markup *markup, const Drawing *drawing);

/* A window that shows a finding's place with some of what is around it, within `all`. */
ReportWindow drawn_timeline_around(ReportWindow place, ReportWindow all);

/* For a picture with rows of another kind. Its rows go between these two. */
#define DRAWING_WIDTH_PX 1000
void drawn_timeline_begin(Markup *markup, const Drawing *drawing);
void drawn_timeline_end(Markup *markup, const Drawing *drawing);

/* Appends an SVG path of class `tone` that fills each pixel up to its percentage. */
void drawn_timeline_levels(Markup *markup, const int64_t *levels, const char *tone);
