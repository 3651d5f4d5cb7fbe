/* What the API shows of a set, as schema/api/sets.yaml describes it. */
#pragma once

#include "report/analysis/sets/set_summary.h"
#include "report/analysis/sets/set_timeline.h"
#include "report/present/document.h"

/* Of a SetSummary: all of it, or all but its `tables`. */
extern const Shape set_summary_shape;
extern const Shape set_summary_shape_without_tables;

/* Like timeline_write_json. */
bool set_timeline_write_json(Document *document, SetPainter *painter, ReportWindow window,
                             int64_t width_px, Error **error);
