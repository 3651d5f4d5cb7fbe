/* The time that a window's samples give each stack. docs/stacks.md has the rules. */
#pragma once

#include "report/analysis/stacks/stack_map.h"

typedef enum {
    FRAMES_PYTHON,
    FRAMES_NATIVE, /* On a thread with Python samples, only those below the interpreter. */
    FRAMES_ALL,    /* Python's stacks, continued by the native ones sampled at the same time. */
} FrameChoice;

typedef struct {
    size_t first; /* In `frames`. */
    size_t depth; /* From 1 to LIMIT_STACK_DEPTH. */
    int64_t time_ns;
} TimedStack;

typedef struct {
    GArray *stacks; /* Of TimedStack. Several may have the same frames. */
    GArray *frames; /* Ids, each stack's innermost first. */
    int64_t total_ns;
    int64_t threads; /* How many have a part in it. */
} TimedStacks;

TimedStacks timed_stacks(Pool *pool, const NsysIndex *index, const StackMap *map,
                         ReportWindow window, FrameChoice choice);

/* Whether the report has any sample with Python frames, or else with native ones. */
bool index_has_frames(const NsysIndex *index, bool python);

/* The frame `nth` places out from a stack's innermost. */
static inline uint32_t timed_stack_frame(const TimedStacks *all, const TimedStack *stack,
                                         size_t nth)
{
    return g_array_index(all->frames, uint32_t, stack->first + nth);
}
