/* Parts: ncu's raw page, its details page and a source page. The whole input is also read as a
 * report's framing, and the first part as a damaged index. */
#include <sys/mman.h>

#include "base/files.h"
#include "fuzz.h"
#include "report/ncu/lines.h"
#include "report/ncu/ncu.h"

#define LAUNCHES_TRIED 4

static NcuIndex *open_descriptor(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return ncu_open(path);
}

static void query_written_index(GBytes *raw, GBytes *details)
{
    g_auto(Fd) fd = memfd_create("index", 0);
    bool written = ncu_write_index(raw, details, fd);
    g_autoptr(NcuIndex) index = open_descriptor(fd);
    g_assert(written && index != NULL);
    g_autoptr(json_t) summary = ncu_summary(index);
    fuzz_check_json(summary);
    g_autoptr(json_t) launches = ncu_launches(index, LAUNCHES_TRIED);
    for (size_t i = 0; i < json_array_size(launches); i++) {
        int64_t id = json_get_int(json_array_get(launches, i), "id");
        g_autoptr(json_t) launch = ncu_launch(index, id, NULL);
        fuzz_check_json(launch);
    }
}

static void query_damaged_index(GBytes *bytes)
{
    g_auto(Fd) fd = memfd_create("index", 0);
    /* A line of JSON gets its checksum, which a fuzzer could not find. */
    Text rest = text_from_bytes(bytes);
    for (Text line; text_take_line(&rest, &line);) {
        g_autoptr(json_t) value = json_loadb(line.bytes, line.size, 0, NULL);
        if (value != NULL) {
            record_write(fd, value);
        } else {
            fd_write_all(fd, line.bytes, line.size);
        }
    }
    g_autoptr(NcuIndex) index = open_descriptor(fd);
    if (index != NULL) {
        ncu_verify(index);
        json_decref(ncu_summary(index));
        json_decref(ncu_launches(index, -1));
        g_autoptr(Error) error = NULL;
        g_autoptr(json_t) launch = ncu_launch(index, 1, &error);
        fuzz_check_outcome(launch != NULL, error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) parts = fuzz_split(data, size, 3);
    query_written_index(parts->pdata[0], parts->pdata[1]);
    query_damaged_index(parts->pdata[0]);
    g_autoptr(json_t) source = ncu_parse_source(parts->pdata[2]);
    fuzz_check_json(source);
    g_autoptr(GBytes) report = g_bytes_new_static(data, size);
    ncu_report_is_truncated(report);
    g_free(ncu_page_messages(report));
    return 0;
}
