/* The reports that were asked for last, kept open, so that the next request for one needs neither
 * the catalogue nor the settings. Safe on any thread. */
#pragma once

#include "report/report.h"

typedef struct Shelf Shelf;

/* A report is closed once nobody has asked for it for `open_ms`. For a while longer the shelf still
 * knows how to open it. */
Shelf *shelf_create(ReportCache *cache, int64_t open_ms);
void shelf_destroy(Shelf *shelf);

/* Keeps a report that was opened from `source`. `state` is what report_describe_files said before
 * that. */
void shelf_put(Shelf *shelf, const char *id, Report *report, const ReportSource *source,
               const char *state);

/* The report, to be closed; NULL if it is not kept, or if its file, manifest or index has changed.
 */
Report *shelf_take(Shelf *shelf, const char *id);

/* Forgets one report, or all for NULL. */
void shelf_drop(Shelf *shelf, const char *id);
