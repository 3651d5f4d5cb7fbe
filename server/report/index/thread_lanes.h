/* The lanes of one thread, and what is open on them at a time. */
#pragma once

#include "report/index/index.h"

/* Consecutive lanes, the outermost first. */
typedef struct {
    const Lane *items;
    size_t count;
} Lanes;

/* The shown lanes of `kind` in a thread's group; none for NO_ID. */
Lanes thread_lanes(const NsysIndex *index, uint32_t group, LaneKind kind);

/* The thread that a group stands for. If none, one that has no lanes and serves no other. */
const Thread *thread_of_group(const NsysIndex *index, uint32_t group);

/* The event of `run` that has begun and not ended at `time_ns`, or NO_ID. */
uint32_t run_event_at(const NsysIndex *index, Run run, int64_t time_ns);

/* The position of the GPU that ran a piece of work, and the group of its stream. */
typedef struct {
    size_t gpu;
    uint32_t stream;
} WorkPlace;
WorkPlace work_place(const NsysIndex *index, uint32_t work);
