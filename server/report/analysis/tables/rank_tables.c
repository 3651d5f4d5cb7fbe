#include "report/analysis/tables/rank_tables.h"

#include "report/analysis/ranks/job.h"

/* A row's texts lie in the index or the manifest, so the job need not outlive this. */
static GArray *rows_of_job(const TableQuery *query,
                           GArray *(*rows)(Pool *, const Job *, ReportWindow))
{
    g_autoptr(Pool) scratch = pool_create();
    return rows(query->pool, job_of_report(scratch, query->subject), query->window);
}

GArray *table_ranks(const TableQuery *query)
{
    return rows_of_job(query, job_rank_rows);
}

GArray *table_collectives(const TableQuery *query)
{
    return rows_of_job(query, job_collective_rows);
}

GArray *table_collective_calls(const TableQuery *query)
{
    return rows_of_job(query, job_collective_call_rows);
}

GArray *table_rank_steps(const TableQuery *query)
{
    return rows_of_job(query, job_rank_step_rows);
}

bool has_ranks(const TableQuery *query)
{
    return report_has_ranks(query->subject);
}

bool has_collectives(const TableQuery *query)
{
    return table_collectives(query)->len > 0;
}
