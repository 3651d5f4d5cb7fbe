/* Questions about a run of events that do not overlap, answered in logarithmic time. */
#pragma once

#include "report/index/index.h"

/* The events of `run` that count in `window`. */
Run run_within(const NsysIndex *index, Run run, ReportWindow window);

/* The first event of `run` that starts at or after `time_ns`, or the run's end. The search begins
 * `guess` events into the run, and is the quicker the better that is. */
uint32_t run_seek(const NsysIndex *index, Run run, int64_t time_ns, uint32_t guess);

/* run_seek for each of `count` ascending times at once, into `found`. */
void run_seek_all(const NsysIndex *index, Run run, const int64_t *times_ns, size_t count,
                  uint32_t *found);

/* Starts loading what the questions below need for a run that begins or ends at `position`. */
void index_prefetch(const NsysIndex *index, uint32_t position);

/* The sum, modulo 2^64, of the durations of all intervals before `position`. */
uint64_t index_busy_before(const NsysIndex *index, uint32_t position);

/* The sum, modulo 2^64, of a run's durations. */
uint64_t run_total(const NsysIndex *index, Run run);

/* How much of `window` the run covers. */
int64_t run_busy(const NsysIndex *index, Run run, ReportWindow window);

/* The longest event of a run that is not empty; the first among equals. */
Longest run_longest(const NsysIndex *index, Run run);

/* The contents of SECTION_BUSY_BEFORE and SECTION_LONGEST, from the index's columns. */
GArray *index_compute_busy_before(const NsysIndex *index);
GArray *index_compute_longest(const NsysIndex *index);

/* How a thread spent the part of a window in which it was observed. Where the recording has no
 * thread states, the time in which it was runnable counts as waiting. */
typedef struct {
    int64_t running_ns;
    int64_t runnable_ns;
    int64_t waiting_ns;
} ThreadTimes;
ThreadTimes thread_times(const NsysIndex *index, const Thread *thread, ReportWindow window);

/* The bounds of all events but overhead, with or without the cells. A report with no events has
 * those of its CPU activity, or else zeros. */
ReportWindow index_bounds(const NsysIndex *index, bool with_cells);
