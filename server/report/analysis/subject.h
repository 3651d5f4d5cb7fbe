/* What an analysis is about. */
#pragma once

#include "report/index/index.h"
#include "report/index/ncu/ncu_index.h"
#include "report/manifest.h"

/* One of the two indexes is set. Answers point into it, so it must outlive them. */
typedef struct {
    const NsysIndex *nsys;
    const NcuIndex *ncu;
    const Manifest *manifest; /* Optional. */
} Subject;

ToolKind subject_tool(const Subject *subject);

/* Appends to an array of texts why its manifest was not used, if there is a reason. */
void subject_add_warning(const Subject *subject, GArray *warnings);

/* Fails with "wrong_tool" unless `tool` recorded it. `what` names what was asked for. */
bool subject_require_tool(const Subject *subject, ToolKind tool, const char *what, Error **error);

/* Fails with "invalid_window" if it is reversed, or if the subject has no windows. */
bool subject_check_window(const Subject *subject, ReportWindow window, Error **error);

static inline bool window_is_open(ReportWindow window)
{
    return window.start_ns == REPORT_WHOLE.start_ns && window.end_ns == REPORT_WHOLE.end_ns;
}

/* The part of `span` in `window`; with none, an instant at the window's nearer edge. */
static inline ReportWindow window_clip(ReportWindow window, ReportWindow span)
{
    return (ReportWindow){time_clamp(CLAMP(span.start_ns, window.start_ns, window.end_ns)),
                          time_clamp(CLAMP(span.end_ns, window.start_ns, window.end_ns))};
}
