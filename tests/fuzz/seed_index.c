/* Prints a small index with every kind of section, in today's format, for fuzz_index. */
#include <unistd.h>

#include "base/files.h"
#include "tests/unit/nsys/sample_index.h"

#define COUNTED WITH_NUMBERS(40)

int main(void)
{
    static const char *const statements[] = {
        COUNTED ADD_KERNELS "SELECT n * 100 + 50, n * 100 + 170, n % 2, n FROM numbers",
        COUNTED ADD_CALLS "SELECT n * 100, n * 100 + 20, n FROM numbers",
        COUNTED "INSERT INTO SCHED_EVENTS SELECT n * 400, n % 2 FROM numbers WHERE n < 8",
        "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (600, 900, 1, 4096)",
        "CREATE TABLE GPU_METRICS AS SELECT start AS timestamp, start AS value FROM SCHED_EVENTS",
        "CREATE TABLE OSRT_API AS SELECT 800 AS start, 950 AS end, 1 AS nameId",
        "INSERT INTO NVTX_EVENTS VALUES (0, 3000, 59, 'step', NULL), (90, 990, 59, 'load', NULL)",
        ("INSERT INTO NVTX_EVENTS VALUES (700, NULL, 34, NULL,"
         " '{\"Python Periodic Sampling\": {\"Frames\": [{\"File\": \"a.py\"}]}}')"),
        NULL,
    };
    g_autofree char *sql = g_strjoinv(";", (char **)statements);
    g_autoptr(json_t) cells = json_pack("[{ss ss}]", "source", "f()", "started", SAMPLE_START "Z");
    g_autoptr(GBytes) index = sample_import(sql, &(ReportSource){.cells = cells}, NULL);
    return index == NULL ||
           !fd_write_all(STDOUT_FILENO, g_bytes_get_data(index, NULL), g_bytes_get_size(index));
}
