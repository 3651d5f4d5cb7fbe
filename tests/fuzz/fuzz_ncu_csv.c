/* Parts: ncu's raw page, its details page and a source page. The whole input is also read as a
 * report's framing, and its parts as the records of a damaged index. */
#include <sys/mman.h>

#include "base/files.h"
#include "fuzz.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/analysis/ncu/launch_source.h"
#include "report/import/ncu/ncu_pages.h"
#include "tests/unit/report/as_json.h"
#include "tools/ncu_framing.h"

#define LAUNCHES_TRIED 4

static NcuIndex *open_descriptor(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return ncu_open(path);
}

static void query(const NcuIndex *index, bool is_sound)
{
    const Subject subject = {.ncu = index};
    g_autoptr(json_t) summary = summary_json(subject, REPORT_WHOLE);
    fuzz_check_json(summary);
    g_autoptr(Pool) pool = pool_create();
    const GArray *launches =
        table_compute(pool, &subject, "launches", REPORT_WHOLE, LAUNCHES_TRIED, NULL)->rows;
    for (guint i = 0; i < launches->len; i++) {
        g_autoptr(Error) error = NULL;
        const LaunchDetails *details =
            launch_details(pool, index, g_array_index(launches, GpuLaunch, i).id, &error);
        fuzz_check_outcome(details != NULL, error);
        g_assert(details != NULL || !is_sound);
        json_decref(struct_json(&launch_details_shape, details));
    }
}

static void query_written_index(GBytes *raw, GBytes *details)
{
    g_auto(Fd) fd = memfd_create("index", 0);
    bool written = ncu_write_index(raw, details, fd);
    g_autoptr(NcuIndex) index = open_descriptor(fd);
    g_assert(written && index != NULL);
    query(index, true);
}

static void query_damaged_index(const GPtrArray *parts)
{
    g_auto(Fd) fd = memfd_create("index", 0);
    /* Each part gets its checksum, which a fuzzer could not find. */
    for (guint i = 0; i < parts->len; i++) {
        record_write_fields(fd, text_from_bytes(parts->pdata[i]));
    }
    g_autoptr(NcuIndex) index = open_descriptor(fd);
    if (index != NULL) {
        ncu_verify(index);
        query(index, false);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, 3);
    query_written_index(parts->pdata[0], parts->pdata[1]);
    query_damaged_index(parts);
    g_autoptr(Pool) pool = pool_create();
    LaunchCode code = ncu_parse_source(pool, parts->pdata[2]);
    g_autoptr(json_t) source = struct_json(&launch_source_shape, launch_source(pool, &code));
    fuzz_check_json(source);
    g_autoptr(GBytes) report = g_bytes_new_static(data, size);
    g_assert(ncu_report_whole_bytes(report) <= size);
    g_free(ncu_page_messages(report));
    return 0;
}
