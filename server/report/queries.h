/* What can be asked of an open report. schema/api/analysis.yaml describes the replies. */
#pragma once

#include "report/report.h"
#include "report/window.h"

/* Summary. */
json_t *report_summary(const Report *report);

/* The tables that report_table knows for this report, NULL-terminated. */
const char *const *report_table_names(const Report *report);

/* A table's rows, the costliest first. Fails with "unknown_table" or "invalid_window". */
json_t *report_table(const Report *report, const char *name, ReportWindow window, int64_t limit,
                     Error **error);

/* The index behind a Nsight Systems report, for its timeline. Fails with "wrong_tool". */
const struct NsysIndex *report_timeline(const Report *report, Error **error);

/* LaunchDetails. Fails with "wrong_tool" or "launch_not_found". */
json_t *report_launch(const Report *report, int64_t id, Error **error);

/* A launch's Source. The first call for a launch imports it from the file, which takes seconds. */
json_t *report_launch_source(const Report *report, int64_t id, Error **error);
