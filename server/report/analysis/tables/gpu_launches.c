#include "report/analysis/tables/table_rows.h"
#include "report/order.h"

static double launch_weight(const void *launch)
{
    return (double)ncu_amount(((const GpuLaunch *)launch)->duration_ns);
}

GArray *table_gpu_launches(const TableQuery *query)
{
    const GArray *launches = ncu_launches(query->subject->ncu);
    GArray *rows = pool_list(query->pool, sizeof(GpuLaunch));
    order_by_weight(g_array_append_vals(rows, launches->data, launches->len), launch_weight);
    return rows;
}
