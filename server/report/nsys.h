/* The Nsight Systems engine: imports a SQLite export into an index file, and answers queries on it.
 * schema/api/nsys.yaml describes the replies. An open index never changes, so any number of
 * threads may query it.
 *
 * This folder holds the index and its queries. import/ builds one, starting in import.c, and runs
 * the rules of findings/ for its summary. */
#pragma once

#include <stdint.h>

#include "report/report_source.h"
#include "report/window.h"

typedef struct NsysIndex NsysIndex;

/* The flags that `nsys export` needs beside its input and output, NULL-terminated. */
const char *const *nsys_export_flags(void);

/* Reads the export at `export_file`, which is never written, and creates or overwrites
 * `index_file`, which is undefined after a failure. Of `source` it uses the cells, sources, cancel
 * and on_progress (from 0 to 1 over this call). Fails with "not_an_export", "damaged_export",
 * "too_many_events", "too_many_names", "cancelled" or the file system's reasons. */
bool nsys_import(const char *export_file, const char *index_file, const ReportSource *source,
                 Error **error);

/* Maps an index, in a time that does not grow with its events. Fails with "stale_index" if it is
 * damaged, cut short or of another version. Damage that goes unnoticed cannot make a query crash.
 */
NsysIndex *nsys_open(const char *index_file, Error **error);

/* The same for a copy of `size` bytes in memory, but with no checksums, so that a fuzzer gets in.
 */
NsysIndex *nsys_open_memory(const void *bytes, size_t size, Error **error);

/* nsys_open checks only the small sections. This reads all the file, so do it once for each file
 * rather than for each query. Fails with "stale_index". */
bool nsys_verify(const NsysIndex *index, Error **error);

void nsys_close(NsysIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsysIndex, nsys_close)

/* NsysSummary. */
json_t *nsys_summary(const NsysIndex *index);

/* Those of ReportSource's `sources` that the samples refer to: [text]. */
json_t *nsys_used_sources(const NsysIndex *index);

/* The names that nsys_table knows, NULL-terminated. */
const char *const *nsys_table_names(void);

/* A table's rows, as an array, the costliest first; a negative `limit` for all of them.
 * NULL for a name that it does not know. */
json_t *nsys_table(const NsysIndex *index, const char *name, ReportWindow window, int64_t limit);

/* NsysLanes: the timeline's layout. */
json_t *nsys_lanes(const NsysIndex *index);

/* NsysTimeline as JSON text, to be freed with g_free: a tree would cost more than the query.
 * An open side of `window` becomes that of the events. `lanes` lists ids and inclusive ranges, as
 * "0-3,7", or is NULL for all. Fails with "invalid_window", "invalid_width", "invalid_lanes", or
 * "too_many_items" if the lanes would need an outsize reply. */
char *nsys_timeline(const NsysIndex *index, ReportWindow window, int64_t width_px,
                    const char *lanes, Error **error);

/* NsysEvent, by its id. Fails with "event_not_found". */
json_t *nsys_event(const NsysIndex *index, int64_t id, Error **error);

/* NsysEvent: the longest event of a lane that overlaps `window`, such as one pixel.
 * Fails with "event_not_found". */
json_t *nsys_event_at(const NsysIndex *index, int64_t lane, ReportWindow window, Error **error);

typedef struct {
    const char *text;   /* A part of a name, in any case. */
    int64_t from_event; /* The match after (or before) this event; negative to use `from_ns`. */
    int64_t from_ns;    /* The first match that starts at or after this (or the last before it). */
    bool backward;
    bool exact; /* `text` is a whole name, as a table has it. */
} NsysSearch;

/* NsysSearch. Matches are ordered by start, then id, and the search wraps around. */
json_t *nsys_search(const NsysIndex *index, const NsysSearch *search);
