/* Single events of a set, with the set's ids and lanes, on the job's clock. */
#pragma once

#include "report/analysis/search.h"
#include "report/analysis/sets/set_lanes.h"

/* A collective's details include its wait and its transfer. Fails with "event_not_found". */
EventDetails *set_event_details(Pool *pool, const SetLanes *lanes, int64_t id, Error **error);

/* The id of a lane's longest event in `window`; on a folded row, its longest collective. Or -1. */
int64_t set_event_longest_at(const SetLanes *lanes, int64_t lane, ReportWindow window);

/* Like search_events. Matches are ordered by start, then id. */
SearchResult set_search_events(Pool *pool, const SetLanes *lanes, const Search *search,
                               ReportWindow window);
