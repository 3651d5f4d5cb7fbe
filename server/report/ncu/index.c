/* An index is a record for each launch's details, in the report's order, and last an overview with
 * the summary and the launches. A query parses only the overview and the record that it needs. */
#include <inttypes.h>

#include "base/json.h"
#include "report/ncu/lines.h"
#include "report/ncu/ncu.h"
#include "report/ncu/parts.h"
#include "report/order.h"

#define INDEX_VERSION 2

struct NcuIndex {
    GBytes *bytes;
    json_t *overview;
    const json_t *launches;
};

bool ncu_write_index(GBytes *raw, GBytes *details, int fd)
{
    g_auto(Rows) raw_rows = {0};
    g_auto(Rows) detail_rows = {0};
    g_auto(Totals) totals = {0};
    rows_init(&raw_rows, raw);
    rows_init(&detail_rows, details);
    totals_init(&totals);

    /* Both pages go by ascending id, and a launch may have no details. */
    g_autoptr(json_t) launches = json_array();
    int64_t detail_id = 0;
    bool has_detail = rows_next(&detail_rows, &detail_id);
    for (int64_t id = 0; rows_next(&raw_rows, &id);) {
        g_autoptr(json_t) line = details_create();
        for (; has_detail && detail_id <= id; has_detail = rows_next(&detail_rows, &detail_id)) {
            if (detail_id == id) {
                details_add_row(line, &detail_rows);
            }
        }
        details_finish(line);
        json_object_set_new(line, "roofline", roofline_from_row(&raw_rows));
        json_t *launch = launch_from_row(&raw_rows, id);
        totals_add(&totals, launch, json_object_get(line, "advice"));
        json_array_append_new(launches, launch);
        if (!record_write(fd, line)) {
            return false;
        }
    }
    g_autoptr(json_t) overview = json_pack("{s:i, s:o, s:O}", "version", INDEX_VERSION, "summary",
                                           totals_summary(&totals), "launches", launches);
    return record_write(fd, overview);
}

GBytes *ncu_map_file(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

NcuIndex *ncu_open(const char *index_file)
{
    g_autoptr(GBytes) bytes = ncu_map_file(index_file);
    Text text = bytes ? text_from_bytes(bytes) : (Text){0};
    if (text.size == 0) {
        return NULL;
    }
    const char *newline = memrchr(text.bytes, '\n', text.size - 1);
    size_t start = newline ? (size_t)(newline - text.bytes) + 1 : 0;
    g_autoptr(json_t) overview = record_parse((Text){text.bytes + start, text.size - start});
    if (json_get_int(overview, "version") != INDEX_VERSION) {
        return NULL;
    }
    NcuIndex *index = g_new(NcuIndex, 1);
    index->bytes = g_steal_pointer(&bytes);
    index->launches = json_object_get(overview, "launches");
    index->overview = g_steal_pointer(&overview);
    return index;
}

bool ncu_verify(const NcuIndex *index)
{
    Text rest = text_from_bytes(index->bytes);
    for (Text line; text_take_line(&rest, &line);) {
        if (!record_is_sound(line)) {
            return false;
        }
    }
    return true;
}

void ncu_close(NcuIndex *index)
{
    if (index != NULL) {
        g_bytes_unref(index->bytes);
        json_decref(index->overview);
        g_free(index);
    }
}

json_t *ncu_summary(const NcuIndex *index)
{
    return json_deep_copy(json_object_get(index->overview, "summary"));
}

static double launch_weight(const json_t *launch)
{
    return (double)json_get_int(launch, "duration_ns");
}

json_t *ncu_launches(const NcuIndex *index, int64_t limit)
{
    json_t *launches = json_array();
    json_array_extend(launches, (json_t *)index->launches);
    order_by_weight(launches, launch_weight);
    while (limit >= 0 && json_array_size(launches) > (size_t)limit) {
        json_array_remove(launches, json_array_size(launches) - 1);
    }
    return launches;
}

int64_t ncu_position(const NcuIndex *index, int64_t id, Error **error)
{
    for (size_t i = 0; i < json_array_size(index->launches); i++) {
        if (json_get_int(json_array_get(index->launches, i), "id") == id) {
            return (int64_t)i;
        }
    }
    error_set(error, ERROR_NOT_FOUND, "launch_not_found", "The table `launches` lists the ids.",
              "The report has no launch %" PRId64 ".", id);
    return -1;
}

static json_t *read_record(const NcuIndex *index, int64_t position)
{
    Text rest = text_from_bytes(index->bytes);
    for (Text line; text_take_line(&rest, &line); position--) {
        if (position == 0) {
            return record_parse(line);
        }
    }
    return NULL;
}

json_t *ncu_launch(const NcuIndex *index, int64_t id, Error **error)
{
    int64_t position = ncu_position(index, id, error);
    if (position < 0) {
        return NULL;
    }
    g_autoptr(json_t) details = read_record(index, position);
    g_autoptr(json_t) launch = json_deep_copy(json_array_get(index->launches, (size_t)position));
    if (json_object_update(launch, details) != 0) {
        error_set(error, ERROR_INTERNAL, "stale_index",
                  "Remove the report from the list, keeping its file, and open it again.",
                  "The report's index is damaged.");
        return NULL;
    }
    return g_steal_pointer(&launch);
}

bool ncu_write_source(const json_t *source, int fd)
{
    return record_write(fd, source);
}

json_t *ncu_read_source(const char *file)
{
    g_autoptr(GBytes) bytes = ncu_map_file(file);
    return bytes ? record_parse(text_from_bytes(bytes)) : NULL;
}
