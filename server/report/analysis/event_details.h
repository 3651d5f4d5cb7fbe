/* Single events, with their details and links. */
#pragma once

#include "base/pool.h"
#include "report/index/index.h"

typedef struct {
    int64_t id;
    int64_t lane;
    const char *kind;
    const char *name;
    const char *short_name;
    ReportWindow span;
} EventRef;

typedef struct {
    const char *label;
    const char *value;
} EventFact;

typedef struct {
    EventRef event;
    GArray *details; /* Of EventFact. */
    GArray *links;   /* Of EventRef: the call that launched it, or what it launched. */
} EventDetails;

EventRef event_ref(const NsysIndex *index, uint32_t event);

/* Fails with "event_not_found". */
EventDetails *event_details(Pool *pool, const NsysIndex *index, int64_t id, Error **error);

/* The id of a lane's longest event that overlaps `window`, such as one pixel; or -1. */
int64_t event_longest_at(const NsysIndex *index, int64_t lane, ReportWindow window);
