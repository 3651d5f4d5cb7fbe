/* The time that goes into communication, between GPUs and between processes. */
#pragma once

#include "report/index/index.h"
#include "report/index/spans.h"

/* The names of kernels that communicate with other GPUs. */
#define COLLECTIVE_PATTERN "^(nccl|msccl|nvshmem)"

/* When, in `window`, the GPU at a position communicates and computes nothing. The spans are united,
 * and have a lane as their label. */
GArray *communication_exposed(const NsysIndex *index, size_t gpu, ReportWindow window);

/* The lane of a stream on which the GPU at a position has most of its communication in `window`
 * and most of its computation too, so that the two take turns; or NO_ID. */
uint32_t communication_shared_stream(const NsysIndex *index, size_t gpu, ReportWindow window);

/* All calls of MPI but those that start and end it, as spans_add_named gives them. */
GArray *communication_in_mpi(const NsysIndex *index);
