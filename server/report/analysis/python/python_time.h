/* The time that threads spent in the user's lines, and what they did there. Threads run side by
 * side, so a time here is one in which any of them did something, never their sum. */
#pragma once

#include "report/analysis/python/activity.h"
#include "report/index/spans.h"

/* Consecutive samples of one thread with one stack and one activity. */
typedef struct {
    ReportWindow span;
    uint32_t thread;
    uint32_t label;
    uint32_t site;
    uint32_t samples;
    Activity activity;
} Slice;

typedef struct {
    const Subject *subject;
    GArray *slices;     /* By their starts. Threads that only slept have none. */
    uint32_t lead;      /* The thread that runs the cells, or the program's main one; or NO_ID. */
    const Lane **lanes; /* By thread: its Python lane, or NULL. */
} PythonTime;

PythonTime python_time_measure(Pool *pool, const Subject *subject, ReportWindow window);

static inline const Slice *slice_at(const GArray *slices, size_t position)
{
    return &g_array_index(slices, Slice, position);
}

static inline int64_t slice_ns(const Slice *slice)
{
    return slice->span.end_ns - slice->span.start_ns;
}

void slices_sort(GArray *slices);

/* Those of `slices` with one of `activities`, and in the line `label` unless that is NO_ID. */
GArray *slices_select(Pool *pool, const GArray *slices, unsigned int activities, uint32_t label);

/* The time that sorted slices cover, of those with one of `activities`. */
int64_t slices_time(const GArray *slices, unsigned int activities);

/* The same for each label, of which there are as many as SECTION_LABELS has. */
int64_t *slices_time_by_line(const NsysIndex *index, const GArray *slices, unsigned int activities);

/* Those of the line that takes longest in `activities`, with only these. */
GArray *slices_of_top_line(Pool *pool, const NsysIndex *index, const GArray *slices,
                           unsigned int activities);

/* The activity, and the stack, with the most time in slices, of which there must be some. */
Activity slices_top_activity(const GArray *slices);
uint32_t slices_top_site(const NsysIndex *index, const GArray *slices);

/* The times that they cover. */
const Cover *slices_cover(Pool *pool, const GArray *slices);

/* Counts spans that come in the order of their starts, each moment once. */
typedef struct {
    int64_t total_ns;
    int64_t until_ns;
} WallTime;

static inline void wall_time_add(WallTime *time, ReportWindow span)
{
    int64_t start_ns = time->total_ns > 0 ? MAX(span.start_ns, time->until_ns) : span.start_ns;
    if (span.end_ns > start_ns) {
        *time = (WallTime){sum_capped(time->total_ns, span.end_ns - start_ns), span.end_ns};
    }
}
