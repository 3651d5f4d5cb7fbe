/* The questions that an Nsight Systems index answers. schema/api/nsys.yaml describes the replies.
 */
#pragma once

#include "report/index/index_file.h"
#include "report/window.h"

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
