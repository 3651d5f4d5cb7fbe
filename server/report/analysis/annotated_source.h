/* The code that a report's time went to, as one list of lines for either tool. */
#pragma once

#include "report/analysis/ncu/launch_source.h"
#include "report/analysis/subject.h"

/* What its tool does not measure is NO_NUMBER or NULL. */
typedef struct {
    const char *file;
    int64_t line;
    const char *text; /* NULL if it was not kept. */
    double share;     /* Of the sampled time; with ncu, of the launch's samples. */
    int64_t total_ns;
    int64_t waiting_ns;
    int64_t gpu_ns;
    const char *stall; /* Its commonest reason. */
} AnnotatedLine;

typedef struct {
    int64_t launch;     /* NO_NUMBER but for ncu. */
    const char *kernel; /* That launch's short name. */
    const char *note;   /* What is missing, or NULL. */
    GArray *lines;      /* Of AnnotatedLine: the costliest file first, and each file in order. */
} AnnotatedSource;

/* The user's own Python files and cells that were sampled in a sound window. */
AnnotatedSource annotate_python(Pool *pool, const Subject *subject, ReportWindow window);

AnnotatedSource annotate_launch(Pool *pool, const GpuLaunch *launch, const LaunchSource *source);

/* Moves to the front, in their order, the `count` lines that say the most: the costliest, and then
 * their neighbours. */
void annotated_source_bring_forward(AnnotatedSource *source, size_t count);

/* The same within each file of a launch's source. */
void launch_source_bring_forward(LaunchSource *source, size_t count);
