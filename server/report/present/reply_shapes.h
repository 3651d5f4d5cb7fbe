/* What the API shows of each struct, as schema/api/ describes it. */
#pragma once

#include "report/analysis/summary_parts.h"

/* For the tool that `summary` is of: all of it, or all but its `tables`. */
const Shape *summary_shape(const Summary *summary);
const Shape *summary_shape_without_tables(const Summary *summary);

extern const Shape window_shape;
extern const Shape traced_finding_shape;
extern const Shape comparison_shape;
extern const Shape lane_layout_shape;
extern const Shape event_ref_shape;
extern const Shape event_details_shape;
extern const Shape search_result_shape;
extern const Shape call_tree_shape;
extern const Shape frame_source_shape;
extern const Shape launch_details_shape;
extern const Shape launch_source_shape;
