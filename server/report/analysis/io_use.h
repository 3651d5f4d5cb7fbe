/* What one run asked of disks and networks. Their speed changes from one minute to the next, so a
 * verdict must tell how much was asked from how fast it was done. */
#pragma once

#include "report/analysis/subject.h"

typedef struct {
    double share;      /* Of the run's time, in calls on files and the network. */
    double file_share; /* On files alone. */
    double file_calls;
    double file_bytes; /* 0 if unknown. */
} IoUse;

/* Of a thread that ran the code `runs` times in `window`, for `whole_ns` in all. */
IoUse io_use_read(const Subject *subject, const Thread *thread, ReportWindow window,
                  double whole_ns, int64_t runs);

/* How many times as much the new run asked of the disk. NAN unless both spent much time on files,
 * with as many bytes in each call. */
double io_use_growth(const IoUse *base, const IoUse *new);
