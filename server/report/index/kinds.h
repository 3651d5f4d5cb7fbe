/* The kinds of events, and of the lanes that hold them. */
#pragma once

#include <stdbool.h>

/* One row for each kind of event:
 *
 *   ON_THREAD(NAME, word, timed, reader, title)  has lanes of its own on each thread, in this order
 *   IN_LANE(NAME, word, timed, reader, LANE)     lies in lanes that are defined elsewhere
 *
 * `word` is the API's, and `timed` says whether its durations get statistics by name. `reader`
 * names the Reader that imports it, and means nothing to the index. */
#define FOR_EACH_EVENT_KIND(ON_THREAD, IN_LANE)                                                    \
    IN_LANE(CELL, "cell", false, cells_reader, CELL)                                               \
    IN_LANE(KERNEL, "kernel", true, gpu_work_reader, GPU)                                          \
    IN_LANE(COPY, "copy", true, gpu_work_reader, GPU)                                              \
    IN_LANE(FILL, "fill", true, gpu_work_reader, GPU)                                              \
    IN_LANE(GRAPH, "graph", true, gpu_work_reader, GPU)                                            \
    IN_LANE(PAGE_FAULT, "page_fault", true, page_faults_reader, PAGE_FAULT)                        \
    ON_THREAD(PYTHON, "python", false, nvtx_reader, "Python")                                      \
    ON_THREAD(NVTX, "nvtx", true, nvtx_reader, "NVTX")                                             \
    IN_LANE(MARK, "mark", false, nvtx_reader, NVTX)                                                \
    ON_THREAD(MPI, "mpi", true, mpi_reader, "MPI")                                                 \
    ON_THREAD(OPENMP, "openmp", true, openmp_reader, "OpenMP")                                     \
    ON_THREAD(OPENACC, "openacc", true, openacc_reader, "OpenACC")                                 \
    ON_THREAD(LIBRARY, "library", true, libraries_reader, "Libraries")                             \
    ON_THREAD(CUDA_API, "cuda_api", true, cuda_api_reader, "CUDA API")                             \
    ON_THREAD(CUDA_OVERHEAD, "cuda_overhead", true, overhead_reader, "CUDA overhead")              \
    ON_THREAD(OS_RUNTIME, "os_runtime", true, os_runtime_reader, "OS runtime")                     \
    ON_THREAD(PROFILER_OVERHEAD, "profiler_overhead", true, overhead_reader, "Profiler overhead")

#define AS_EVENT_KIND(name, ...) KIND_##name,
#define AS_LANE_KIND(name, ...) LANE_##name,
#define AS_NOTHING(...)

typedef enum {
    FOR_EACH_EVENT_KIND(AS_EVENT_KIND, AS_EVENT_KIND) KIND_COUNT,
} EventKind;

typedef enum {
    LANE_CELL,
    LANE_GPU_BUSY,
    LANE_GPU,
    LANE_PAGE_FAULT,
    LANE_COUNTER,
    LANE_CPU_BUSY,
    FOR_EACH_EVENT_KIND(AS_LANE_KIND, AS_NOTHING) LANE_KIND_COUNT,
} LaneKind;

/* The kinds from this one on hold a thread's events. */
#define LANE_FIRST_OF_THREAD (LANE_CPU_BUSY + 1)

/* Overhead is not the program's own doing, so it neither counts as events nor widens their span. */
static inline bool lane_kind_is_overhead(LaneKind kind)
{
    return kind == LANE_CUDA_OVERHEAD || kind == LANE_PROFILER_OVERHEAD;
}

const char *event_kind_word(EventKind kind);
bool event_kind_is_timed(EventKind kind);
LaneKind event_kind_lane(EventKind kind);

const char *lane_kind_word(LaneKind kind);
const char *lane_kind_title(LaneKind kind);
