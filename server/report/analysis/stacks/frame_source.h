/* The source that a frame is in, with the time of each line. It comes from the index or the
 * manifest: no file is ever opened for it. */
#pragma once

#include "report/analysis/stacks/timed_stacks.h"
#include "report/analysis/subject.h"

typedef struct {
    int64_t line;
    int64_t self_ns;
    int64_t total_ns;
} SourceLineTime;

typedef struct {
    FunctionName name;
    int64_t line;
    const char *source; /* NULL if it was not kept. */
    GArray *lines;      /* Of SourceLineTime: the file's sampled lines, in order. */
    int64_t total_ns;   /* Of all Python stacks in the window. */
} FrameSource;

/* A frame's line. Where nsys gave none, the one that loop_end.h finds, or else zero. NO_NUMBER for
 * native code. */
int64_t frame_line(const Subject *subject, const Frame *frame);

/* The subject must be a Nsight Systems report. Fails with "unknown_frame". */
FrameSource *frame_source(Pool *pool, const Subject *subject, int64_t id, ReportWindow window,
                          Error **error);
