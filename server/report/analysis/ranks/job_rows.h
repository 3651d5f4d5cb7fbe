/* The tables of a job. schema/api/sets.yaml says what the columns mean. Each function gives the
 * rows for a window of the job, and none for a `job` of NULL. */
#pragma once

#include "report/analysis/ranks/job_parts.h"
#include "report/shape.h"

typedef struct {
    int64_t rank;
    const char *host;
    int64_t gpu_busy_ns;
    int64_t wait_ns;
    int64_t transfer_ns;
    int64_t late_ns;
    int64_t collectives;
    int64_t pid;
    int64_t offset_ns;
    int64_t error_ns;
    const char *file;
    const char *report_id;
    int64_t lane; /* The first of the rank's in its own report. */
} RankRow;
extern const Shape rank_columns;
GArray *job_rank_rows(Pool *pool, const Job *job, ReportWindow window);

typedef struct {
    const char *name;
    const char *library;
    int64_t count;
    int64_t total_ns;
    int64_t wait_ns;
    int64_t transfer_ns;
} CollectiveRow;
extern const Shape collective_columns;
GArray *job_collective_rows(Pool *pool, const Job *job, ReportWindow window);

extern const Shape collective_call_columns;
GArray *job_collective_call_rows(Pool *pool, const Job *job, ReportWindow window);

extern const Shape rank_step_columns;
GArray *job_rank_step_rows(Pool *pool, const Job *job, ReportWindow window);

/* The rank that waits least, and so sets the pace; or with `most`, the one that waits most. Ranks
 * that are cut short are passed over. */
const Rank *job_rank_by_wait(const Job *job, bool most);
