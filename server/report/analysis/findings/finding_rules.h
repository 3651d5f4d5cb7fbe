/* The rules that say why a run was slow. Each has a file of its own, and docs/findings.md states
 * its thresholds. They run in this order, on reports with GPU work, without it, or on any. */
#pragma once

#include "report/analysis/findings/evidence.h"

#define FOR_EACH_RULE(RULE)                                                                        \
    RULE(find_missing_kernels, WITH_OR_WITHOUT_GPU)                                                \
    RULE(find_profiler_overhead, WITH_OR_WITHOUT_GPU)                                              \
    RULE(find_page_faults, WITH_GPU)                                                               \
    RULE(find_one_time_cost, WITH_OR_WITHOUT_GPU)                                                  \
    RULE(find_slow_steps, WITH_GPU)                                                                \
    RULE(find_straggler, WITH_OR_WITHOUT_GPU)                                                      \
    RULE(find_mpi_wait, WITH_GPU)                                                                  \
    RULE(find_tiny_kernels, WITH_GPU)                                                              \
    RULE(find_blocking_sync, WITH_GPU)                                                             \
    RULE(find_allocation_loop, WITH_GPU)                                                           \
    RULE(find_pageable_copies, WITH_GPU)                                                           \
    RULE(find_exposed_communication, WITH_GPU)                                                     \
    RULE(find_dominant_kernel, WITH_GPU)                                                           \
    RULE(find_opaque_graphs, WITH_GPU)                                                             \
    RULE(find_outside_gpu_work, WITH_GPU)                                                          \
    RULE(find_gpu_idle, WITH_GPU)                                                                  \
    RULE(find_waiting_workers, WITH_OR_WITHOUT_GPU)                                                \
    RULE(find_gil_contention, WITH_OR_WITHOUT_GPU)                                                 \
    RULE(find_imports, WITH_OR_WITHOUT_GPU)                                                        \
    RULE(find_waiting_io, WITH_OR_WITHOUT_GPU)                                                     \
    RULE(find_hot_line, WITH_OR_WITHOUT_GPU)                                                       \
    RULE(find_no_python_samples, WITH_OR_WITHOUT_GPU)                                              \
    RULE(find_no_gpu_data, WITHOUT_GPU)

#define DECLARE_RULE(function, reports) void function(Evidence *evidence);
FOR_EACH_RULE(DECLARE_RULE)

/* Runs the rules, and leaves `evidence->findings` with the costliest first. */
void finding_rules_run(Evidence *evidence);
