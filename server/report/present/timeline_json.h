/* The timeline as JSON. It has a writer of its own because a view has thousands of numbers, and
 * panning asks for many views a second. */
#pragma once

#include "report/analysis/timeline.h"
#include "report/present/document.h"

/* Paints and writes all the lanes. Fails with "too_many_items" if they need an outsize reply. */
bool timeline_write_json(Document *document, Painter *painter, ReportWindow window,
                         int64_t width_px, Error **error);
