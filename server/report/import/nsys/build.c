/* From an export to an index file, step by step. */
#include "report/import/nsys/build.h"

#include <string.h>

#include "base/limits.h"
#include "report/import/nsys/draft.h"
#include "report/index/runs.h"
#include "report/index/stats.h"

/* The share of an import's time that goes into reading the export. */
#define READING_SHARE 0.7
/* No row of SQLite is smaller, so a small file need not be counted. */
#define ROW_BYTES_MIN 6

const char *const *nsys_export_flags(void)
{
    /* Only what the readers scan: GPU metrics and call stacks can be most of a report. */
    static const char *const flags[] = {
        "--type=sqlite",
        ("--tables=StringIds,ANALYSIS_DETAILS,TARGET_INFO_SESSION_START_TIME,TARGET_INFO_GPU,"
         "TARGET_INFO_CUDA_DEVICE,META_DATA_CAPTURE,DIAGNOSTIC_EVENT,PROCESSES,ThreadNames,"
         "NVTX_.*,OSRT_API,SCHED_EVENTS,COMPOSITE_EVENTS,CUPTI_ACTIVITY_KIND_RUNTIME,"
         "CUPTI_ACTIVITY_KIND_KERNEL,CUPTI_ACTIVITY_KIND_MEMCPY,CUPTI_ACTIVITY_KIND_MEMSET,"
         "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"),
        NULL,
    };
    return flags;
}

/* Refuses a report that is past the limit before any memory is spent on it. */
static void check_size(Draft *draft)
{
    static const char *const tables[] = {
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        "CUPTI_ACTIVITY_KIND_KERNEL",
        "CUPTI_ACTIVITY_KIND_MEMCPY",
        "CUPTI_ACTIVITY_KIND_MEMSET",
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        "NVTX_EVENTS",
        "OSRT_API",
        "SCHED_EVENTS",
        "COMPOSITE_EVENTS",
    };
    if (export_db_bytes(draft->db) / ROW_BYTES_MIN > LIMIT_REPORT_EVENTS) {
        int64_t count = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
            count += export_db_count(draft->db, tables[i], LIMIT_REPORT_EVENTS + 1 - count);
        }
        draft_check_count(draft, count);
    }
}

static void aggregate(Draft *draft)
{
    Overview *overview = &draft->index.overview;
    ReportWindow bounds = index_bounds(&draft->index, true);
    overview->recording = draft->recording;
    memcpy(overview->losses, draft->losses, sizeof overview->losses);
    overview->start_ns = bounds.start_ns;
    overview->end_ns = bounds.end_ns;
    overview->duration_ns =
        draft->recording.duration_ns ? draft->recording.duration_ns : MAX(bounds.end_ns, 0);
    draft_set_section(draft, SECTION_BUSY_BEFORE, index_compute_busy_before(&draft->index));
    draft_set_section(draft, SECTION_LONGEST, index_compute_longest(&draft->index));
}

static void tabulate(Draft *draft)
{
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        draft_set_section(draft, SECTION_ROWS + measure,
                          stats_compute(&draft->index, measure, ALL_KINDS, REPORT_WHOLE));
    }
}

bool nsys_import(const char *export_file, const char *index_file, const ReportSource *source,
                 Error **error)
{
    static void (*const steps[])(Draft *) = {draft_arrange, draft_link, aggregate, tabulate};
    g_autoptr(ExportDb) db = export_db_open(export_file, source, READING_SHARE, error);
    if (!db) {
        return false;
    }
    g_auto(Draft) draft;
    draft_init(&draft, db, source);
    check_size(&draft);
    draft_read_recording(&draft);
    draft_read_gpu_work(&draft);
    draft_read_devices(&draft);
    draft_read_threads(&draft);
    draft_read_nvtx(&draft);
    draft_read_cells(&draft);
    draft_read_owner_names(&draft);
    size_t step_count = G_N_ELEMENTS(steps);
    for (size_t i = 0; i < step_count; i++) {
        if (!export_db_check(db, error) || !cancel_check(source->cancel, error)) {
            return false;
        }
        if (source->on_progress) {
            double done = (double)i / (double)step_count;
            source->on_progress(source->data, "indexing",
                                READING_SHARE + ((1 - READING_SHARE) * done));
        }
        steps[i](&draft);
    }
    return index_write(&draft.index, index_file, error);
}
