/* The timeline's layout. */
#pragma once

#include "base/pool.h"
#include "report/index/index.h"

typedef struct {
    int64_t id;
    int64_t parent; /* Or NO_NUMBER. */
    const char *kind;
    const char *label;
    bool idle;
} GroupInfo;

typedef struct {
    int64_t id;
    int64_t group;
    const char *kind;
    const char *label;
    int64_t depth;
    int64_t count;
} LaneInfo;

/* In display order. An id is a position in its array. */
typedef struct {
    GArray *groups; /* Of GroupInfo. */
    GArray *lanes;  /* Of LaneInfo. */
} LaneLayout;

LaneLayout lanes_lay_out(Pool *pool, const NsysIndex *index);

/* `id` must be that of a lane that is shown. */
LaneInfo lanes_describe(const NsysIndex *index, size_t id);
