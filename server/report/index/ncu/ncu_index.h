/* The index of a Nsight Compute report. An open one never changes, so threads may share it. */
#pragma once

#include "base/pool.h"
#include "report/index/ncu/gpu_launch.h"

typedef struct NcuIndex NcuIndex;

/* A page, a report or an index as bytes. NULL if it cannot be read. */
GBytes *ncu_map_file(const char *path);

/* An index is written a launch at a time, and ends with the array of every GpuLaunch.
 * `rule_results` is an array of RuleResult. False, with errno set, if they cannot write. */
bool ncu_write_launch(int fd, GArray *rule_results, const LaunchMetrics *metrics);
bool ncu_write_ending(int fd, GArray *launches);

/* NULL if the index is missing or of another version, or its list of launches is damaged. */
NcuIndex *ncu_open(const char *index_file);

/* Whether the rest is undamaged too. Reads all of the index. */
bool ncu_verify(const NcuIndex *index);

void ncu_close(NcuIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NcuIndex, ncu_close)

/* Of GpuLaunch, in the report's order. A launch's place in it is its position. */
const GArray *ncu_launches(const NcuIndex *index);

/* A launch's array of RuleResult, and its metrics. Texts point into the index. NULL if damaged. */
GArray *ncu_rule_results(Pool *pool, const NcuIndex *index, size_t position);
LaunchMetrics *ncu_metrics(Pool *pool, const NcuIndex *index, size_t position);

/* A launch's code is imported on demand, so it has a file of its own. */

/* False, with errno set, if it cannot write. */
bool ncu_write_source(int fd, const LaunchCode *code);

/* That file's bytes. NULL if it is missing, damaged or of another version. */
GBytes *ncu_read_source(const char *file);

/* What those bytes hold. The pool keeps a reference to them. NULL if they are damaged. */
LaunchCode *ncu_code(Pool *pool, GBytes *source);
