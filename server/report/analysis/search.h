/* Finding events by name. */
#pragma once

#include "report/analysis/event_details.h"

typedef struct {
    const char *text;   /* A part of a name in any case or, if no name has it, words of one. */
    int64_t from_event; /* The match after (or before) this event; negative to use `from_ns`. */
    int64_t from_ns;    /* The first match that starts at or after this (or the last before it). */
    bool backward;
    bool exact;  /* `text` is a whole name, as a table has it. */
    bool folded; /* `text` names a family of ranges, as the tables of ranges and operators do. */
} Search;

typedef struct {
    int64_t count;
    int64_t position;      /* From 1, or NO_NUMBER with no match. */
    const EventRef *event; /* Or NULL. */
} SearchResult;

/* The matches that overlap `window` are ordered by start, then id, and the search wraps around. */
SearchResult search_events(Pool *pool, const NsysIndex *index, const Search *search,
                           ReportWindow window);

typedef struct {
    int64_t count;
    GArray *events; /* Of EventRef: the longest of them first. */
} Matches;

/* The matches that overlap `window`, of which it lists up to `limit`. Only the search's `text`,
 * `exact` and `folded` count. */
Matches search_longest(Pool *pool, const NsysIndex *index, const Search *search,
                       ReportWindow window, size_t limit);
