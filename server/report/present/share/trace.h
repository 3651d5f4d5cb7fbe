/* Nsight Systems reports as one Perfetto trace, written as it is read. Its memory grows with the
 * reports' names and lanes, and not with their events. */
#pragma once

#include "report/analysis/subject.h"

typedef struct {
    const Subject *subject;
    const char *title; /* Put before the names of its processes and GPUs; or NULL. */
    int64_t offset_ns; /* From its clock to that of the trace. */
} TracedReport;

typedef struct Trace Trace;

/* `reports` is an array of TracedReport, and `findings` one of Finding on the trace's clock. Both
 * must last as long as `pool`, in which the trace lives. */
Trace *trace_create(Pool *pool, const GArray *reports, const GArray *findings, bool with_source);

/* Appends the next bytes to `piece`, which is empty. It stays so at the end. */
void trace_read(Trace *trace, GString *piece);
