/* An index has two records for each launch, in the report's order, and last one that lists the
 * launches. A summary needs only the rules' results, which are far smaller than the metrics. */
#include "report/index/ncu/ncu_index.h"

#include "report/index/ncu/record.h"

enum {
    RECORD_RULES,
    RECORD_METRICS,
    RECORDS_A_LAUNCH
};

typedef struct {
    GArray *items;
} Listed;

static const Shape rules_shape =
    SHAPE(Listed, FIELD_OF(FIELD_LIST, Listed, items, rule_result_shape));
static const Shape ending_shape =
    SHAPE(Listed, FIELD_OF(FIELD_LIST, Listed, items, gpu_launch_shape));

struct NcuIndex {
    Pool *pool;
    GArray *records; /* Of Text. */
    Listed launches;
};

GBytes *ncu_map_file(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

bool ncu_write_launch(int fd, GArray *rule_results, const LaunchMetrics *metrics)
{
    return record_write(fd, &rules_shape, &(Listed){rule_results}) &&
           record_write(fd, &launch_metrics_shape, metrics);
}

bool ncu_write_ending(int fd, GArray *launches)
{
    return record_write(fd, &ending_shape, &(Listed){launches});
}

static Text record_at(const NcuIndex *index, size_t place)
{
    return g_array_index(index->records, Text, place);
}

NcuIndex *ncu_open(const char *index_file)
{
    g_autoptr(NcuIndex) index = g_new0(NcuIndex, 1);
    index->pool = pool_create();
    index->records = pool_list(index->pool, sizeof(Text));
    GBytes *bytes = pool_keep(index->pool, ncu_map_file(index_file), (GDestroyNotify)g_bytes_unref);
    Text rest = bytes ? text_from_bytes(bytes) : (Text){0};
    for (Text record; record_take(&rest, &record);) {
        g_array_append_val(index->records, record);
    }
    size_t count = index->records->len;
    bool is_sound =
        rest.size == 0 && count > 0 &&
        record_read(index->pool, record_at(index, count - 1), &ending_shape, &index->launches) &&
        count - 1 == (size_t)index->launches.items->len * RECORDS_A_LAUNCH;
    return is_sound ? g_steal_pointer(&index) : NULL;
}

bool ncu_verify(const NcuIndex *index)
{
    for (size_t i = 0; i < index->records->len; i++) {
        if (!record_is_sound(record_at(index, i))) {
            return false;
        }
    }
    return true;
}

void ncu_close(NcuIndex *index)
{
    if (index != NULL) {
        pool_destroy(index->pool);
        g_free(index);
    }
}

const GArray *ncu_launches(const NcuIndex *index)
{
    return index->launches.items;
}

GArray *ncu_rule_results(Pool *pool, const NcuIndex *index, size_t position)
{
    Listed results = {0};
    Text record = record_at(index, (position * RECORDS_A_LAUNCH) + RECORD_RULES);
    return record_read(pool, record, &rules_shape, &results) ? results.items : NULL;
}

LaunchMetrics *ncu_metrics(Pool *pool, const NcuIndex *index, size_t position)
{
    LaunchMetrics *metrics = pool_new(pool, LaunchMetrics);
    Text record = record_at(index, (position * RECORDS_A_LAUNCH) + RECORD_METRICS);
    return record_read(pool, record, &launch_metrics_shape, metrics) ? metrics : NULL;
}

bool ncu_write_source(int fd, const LaunchCode *code)
{
    return record_write(fd, &launch_code_shape, code);
}

GBytes *ncu_read_source(const char *file)
{
    g_autoptr(GBytes) bytes = ncu_map_file(file);
    Text rest = bytes ? text_from_bytes(bytes) : (Text){0};
    Text record;
    return record_take(&rest, &record) && record_is_sound(record) ? g_steal_pointer(&bytes) : NULL;
}

LaunchCode *ncu_code(Pool *pool, GBytes *source)
{
    Text rest =
        text_from_bytes(pool_keep(pool, g_bytes_ref(source), (GDestroyNotify)g_bytes_unref));
    Text record;
    LaunchCode *code = pool_new(pool, LaunchCode);
    bool is_sound =
        record_take(&rest, &record) && record_read(pool, record, &launch_code_shape, code);
    return is_sound ? code : NULL;
}
