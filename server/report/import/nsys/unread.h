/* The tables of an export that no reader reads. */
#pragma once

#include "report/import/nsys/draft.h"

/* Patterns for `nsys export --tables`, so that such tables can be seen. They match only what a
 * report has when it was asked for, and so cost an ordinary capture nothing. */
#define UNREAD_TABLE_PATTERNS                                                                      \
    "^OPENGL_,^KHR_,^VULKAN_,^DX1,^D3D1,^WDDM_,^ETW_EVENTS,^NET_.*_METRIC,^NET_.*_EVENT,^PMU_"     \
    "EVENTS,"                                                                                      \
    "^UNCORE_,^PERF_EVENT_,^SOC_METRICS,^SYSCALL$,^GPU_CONTEXT_,^GPU_VIDEO_,^OPENMP_,^OSRT_FILE_," \
    "^MEMORY_TRANSFER_,^NV_LOAD_,^TRACE_PROCESS_,^TEGRA_,^CUDA_GRAPH_,^CUDA_HOST_,^CUDA_GPU_,"     \
    "^CUDA_UM_,^CUPTI_ACTIVITY_KIND_,^NCCL_"

/* Notes in the recording which of them have rows, but for those that only describe others. */
void draft_note_unread_tables(Draft *draft);
