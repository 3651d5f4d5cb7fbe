/* Opening a report: its file is imported once into an index, which is cached. Everything here
 * blocks, and is safe on any thread. */
#pragma once

#include "base/cancel.h"
#include "tools/tool.h"

typedef struct ReportCache ReportCache;
typedef struct Report Report;

/* What to open. */
typedef struct {
    const char *file; /* Absolute. */
    ToolPaths tools;
    /* The cells that ran during the capture, or NULL:
     * [{source, execution_count, cell_id, started, ended}], with RFC 3339 times.
     * All but `source` and `started` may be null. */
    const json_t *cells;
    /* The sources of the kernel's earlier cells, whose functions may have run: [text], or NULL. */
    const json_t *sources;
    /* Optional: called during an import, with a fraction of the whole from 0 to 1. */
    void (*on_progress)(void *data, const char *stage, double fraction);
    void *data;
    const Cancel *cancel;
} ReportSource;

/* A cache in `folder`, or in the user's cache folder for NULL. Several processes may share it. */
ReportCache *report_cache_create(const char *folder);
void report_cache_destroy(ReportCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportCache, report_cache_destroy)

/* Drops what is cached of `file`. */
void report_cache_forget(ReportCache *cache, const char *file);

/* The tool whose report `file` is, from a quick look at it. TOOL_NONE with an error that names
 * the cause for a missing, empty or foreign file. */
ToolKind report_identify(const char *file, Error **error);

/* Opens a report, importing it first if its index is missing, stale or damaged. Cheap otherwise. */
Report *report_open(ReportCache *cache, const ReportSource *source, Error **error);
void report_close(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_close)

/* Those of ReportSource's `sources` that the report's samples refer to: [text]. */
json_t *report_used_sources(const Report *report);

/* Queries. schema/api/analysis.yaml describes the replies. An open report never changes, whatever
 * happens to its file. */

ToolKind report_tool(const Report *report);

/* Summary. */
json_t *report_summary(const Report *report);

/* The tables that report_table knows for this report, NULL-terminated. */
const char *const *report_table_names(const Report *report);

/* Half-open. Each bound of REPORT_WHOLE also stands alone, for a side that is left open. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} ReportWindow;
#define REPORT_WHOLE ((ReportWindow){INT64_MIN, INT64_MAX})
#define REPORT_ALL_ROWS (-1)

/* A table's rows, the costliest first. Fails with "unknown_table" or "invalid_window". */
json_t *report_table(const Report *report, const char *name, ReportWindow window, int64_t limit,
                     Error **error);

/* The index behind a Nsight Systems report, for its timeline. Fails with "wrong_tool". */
const struct NsysIndex *report_timeline(const Report *report, Error **error);

/* LaunchDetails. Fails with "wrong_tool" or "launch_not_found". */
json_t *report_launch(const Report *report, int64_t id, Error **error);

/* A launch's Source. The first call for a launch imports it from the file, which takes seconds. */
json_t *report_launch_source(const Report *report, int64_t id, Error **error);
