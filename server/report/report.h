/* Opening a report: its file is imported once into an index, which is cached. Everything here
 * blocks, and is safe on any thread. */
#pragma once

#include "report/cache.h"
#include "report/manifest.h"
#include "report/report_source.h"

/* An open report never changes, whatever happens to its file. Threads may share one. */
typedef struct Report Report;

/* The tool whose report `file` is, from a quick look at it. TOOL_NONE with an error that names
 * the cause for a missing, empty or foreign file. */
ToolKind report_identify(const char *file, Error **error);

/* Opens a report with its manifest, importing it first if its index is missing, stale or damaged.
 * An import that the file or the tool made fail is not tried again until one of them changes. */
Report *report_open(ReportCache *cache, const ReportSource *source, Error **error);

/* Another reference to an open report. Each is given up with report_close. */
Report *report_share(Report *report);
void report_close(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_close)

/* Never NULL: a report without a manifest has an empty one. */
const Manifest *report_manifest(const Report *report);

/* A text that changes whenever a report's file or its manifest's does. */
char *report_describe_files(const char *file);

/* Whether the file of an open report's index is as it was, and so still safe to read. */
bool report_index_is_intact(const Report *report);

/* Those of ReportSource's `sources` that the report's samples refer to: [text]. */
json_t *report_used_sources(const Report *report);

/* The user's own files that any frame of a Python stack names. NULL unless the import read stacks,
 * and could read them all. */
GStrv report_sampled_files(const Report *report);

ToolKind report_tool(const Report *report);

/* The index behind a report, which lives as long as it does. NULL for the other tool's report. */
const struct NsysIndex *report_nsys(const Report *report);
const struct NcuIndex *report_ncu(const Report *report);

/* For ncu_code: the lines of the GPU launch at `position` of an ncu report. The first call for a
 * launch imports them from the file, which takes seconds. */
GBytes *report_import_source(const Report *report, int64_t position, Error **error);

/* What `compute` returns for this report. It runs once for each open report, while others who ask
 * for the same wait, and may itself ask for other results. The report owns the result and frees it
 * with `destroy`. Threads share it, so nobody may change it; and it should be small. */
typedef void *ReportCompute(const Report *report);
const void *report_memo(const Report *report, ReportCompute *compute, GDestroyNotify destroy);
