#include "report/analysis/tables/table_rows.h"
#include "report/index/stats.h"

/* clang-format off */
#define STATISTICS_IN(unit)                                                                        \
    FIELD(StatisticsRow, name),                                                                    \
    FIELD(StatisticsRow, count),                                                                   \
    FIELD_AS("total_" unit, StatisticsRow, total),                                                 \
    FIELD_AS("mean_" unit, StatisticsRow, mean),                                                   \
    FIELD_AS("median_" unit, StatisticsRow, median),                                               \
    FIELD_AS("min_" unit, StatisticsRow, min),                                                     \
    FIELD_AS("max_" unit, StatisticsRow, max),                                                     \
    FIELD_AS("stddev_" unit, StatisticsRow, stddev)
/* clang-format on */

const Shape time_columns = SHAPE(StatisticsRow, STATISTICS_IN("ns"));
const Shape size_columns = SHAPE(StatisticsRow, STATISTICS_IN("bytes"));
const Shape kernel_columns =
    SHAPE(StatisticsRow, STATISTICS_IN("ns"), FIELD(StatisticsRow, short_name));
const Shape range_columns = SHAPE(StatisticsRow, STATISTICS_IN("ns"), FIELD(StatisticsRow, style),
                                  FIELD(StatisticsRow, gpu_ns));

Rows statistics_within(Pool *pool, const NsysIndex *index, Measure measure, unsigned int kinds,
                       ReportWindow window)
{
    if (window.start_ns <= index->overview.start_ns && window.end_ns > index->overview.end_ns) {
        return index_rows(index, measure);
    }
    const GArray *rows = pool_keep(pool, stats_compute(index, measure, kinds, window),
                                   (GDestroyNotify)g_array_unref);
    return (Rows){(const Row *)rows->data, rows->len};
}

static StatisticsRow describe_row(const NsysIndex *index, const Row *row)
{
    const Name *name = index_name(index, row->name);
    int64_t count = MAX(row->count, 1);
    const char *style = name->start_end ? "StartEnd" : "PushPop";
    return (StatisticsRow){
        .name = index_text(index, name->text),
        .count = row->count,
        .total = row->total,
        .mean = sum_capped(row->total, count / 2) / count,
        .median = row->median,
        .min = row->min,
        .max = row->max,
        .stddev = row->stddev,
        .short_name = name->kind == KIND_KERNEL ? index_text(index, name->short_text) : NULL,
        .style = name->kind == KIND_NVTX ? style : NULL,
        .gpu_ns = row->gpu_ns,
    };
}

GArray *table_statistics(const TableQuery *query)
{
    const NsysIndex *index = query->subject->nsys;
    g_autoptr(Pool) scratch = pool_create();
    Rows found = statistics_within(scratch, index, query->measure, query->kinds, query->window);
    GArray *rows = pool_list(query->pool, sizeof(StatisticsRow));
    for (size_t i = 0; i < found.count && rows->len < query->limit; i++) {
        if (query->kinds & KIND_BIT(name_kind(index, found.items[i].name))) {
            StatisticsRow row = describe_row(index, &found.items[i]);
            g_array_append_val(rows, row);
        }
    }
    return rows;
}
