#include "report/import/nsys/build.h"

#include <string.h>

#include "base/limits.h"
#include "report/import/nsys/parallel.h"
#include "report/import/nsys/readers.h"
#include "report/import/nsys/unread.h"
#include "report/index/index_file.h"
#include "report/index/runs.h"
#include "report/index/stats.h"

/* The share of an import's time that goes into reading the export. */
#define READING_SHARE 0.7
/* No row of SQLite is smaller, so a small file need not be counted. */
#define ROW_BYTES_MIN 6

char *nsys_export_tables(void)
{
    g_auto(GStrv) tables = readers_tables(false);
    g_autofree char *list = g_strjoinv(",", tables);
    return g_strconcat(EXPORT_STRINGS_TABLE "," UNREAD_TABLE_PATTERNS ",", list, NULL);
}

/* Refuses a report that is past the limit before any memory is spent on it. */
static void check_size(Draft *draft)
{
    if (export_db_bytes(draft->db) / ROW_BYTES_MIN > LIMIT_REPORT_EVENTS) {
        g_auto(GStrv) tables = readers_tables(true);
        int64_t count = 0;
        for (char **table = tables; *table && count <= LIMIT_REPORT_EVENTS; table++) {
            count += export_db_count(draft->db, *table, LIMIT_REPORT_EVENTS + 1 - count);
        }
        draft_check_count(draft, count);
    }
}

static void pack_links(Draft *draft)
{
    g_autofree uint32_t *links = g_steal_pointer(&draft->links);
    for (size_t event = 0; event < index_event_count(&draft->index); event++) {
        column_builder_add(&draft->columns[COLUMN_LINKS], (uint32_t)(links[event] + 1));
    }
    draft_publish(draft);
}

static void describe(Draft *draft)
{
    Overview *overview = &draft->index.overview;
    ReportWindow bounds = index_bounds(&draft->index, true);
    overview->recording = draft->recording;
    memcpy(overview->losses, draft->losses, sizeof overview->losses);
    overview->start_ns = bounds.start_ns;
    overview->end_ns = bounds.end_ns;
    overview->duration_ns =
        draft->recording.duration_ns ? draft->recording.duration_ns : MAX(bounds.end_ns, 0);
}

/* What is worked out from the events, in parts that run side by side, the dearest first. */
static const struct {
    SectionId section;
    unsigned int kinds;
    GArray *(*compute)(const NsysIndex *index); /* NULL for statistics. */
} aggregates[] = {
    {SECTION_ROWS + MEASURE_TIME, KIND_BIT(KIND_CUDA_API), NULL},
    {SECTION_ROWS + MEASURE_TIME, ALL_KINDS & ~KIND_BIT(KIND_CUDA_API), NULL},
    {SECTION_LONGEST, 0, index_compute_longest},
    {SECTION_ROWS + MEASURE_PROJECTION, ALL_KINDS, NULL},
    {SECTION_BUSY_BEFORE, 0, index_compute_busy_before},
    {SECTION_ROWS + MEASURE_BYTES, ALL_KINDS, NULL},
};

typedef struct {
    const NsysIndex *index;
    GArray *results[G_N_ELEMENTS(aggregates)];
} Aggregation;

static void compute_aggregate(void *data, size_t part, size_t thread G_GNUC_UNUSED)
{
    Aggregation *all = data;
    Measure measure = aggregates[part].section - SECTION_ROWS;
    all->results[part] =
        aggregates[part].compute
            ? aggregates[part].compute(all->index)
            : stats_compute(all->index, measure, aggregates[part].kinds, REPORT_WHOLE);
}

static void aggregate(Draft *draft)
{
    Aggregation all = {.index = &draft->index};
    parallel_run(G_N_ELEMENTS(aggregates), compute_aggregate, &all);
    for (size_t part = 0; part < G_N_ELEMENTS(aggregates); part++) {
        g_autoptr(GArray) result = all.results[part];
        g_array_append_vals(draft->sections[aggregates[part].section], result->data, result->len);
    }
    stats_sort(draft->sections[SECTION_ROWS + MEASURE_TIME]);
    draft_publish(draft);
}

bool nsys_import(const char *export_file, const char *index_file, const ReportSource *source,
                 Error **error)
{
    static void (*const steps[])(Draft *) = {
        draft_arrange, draft_link_launches, draft_link_ranges, pack_links, describe, aggregate};
    g_autoptr(ExportDb) db = export_db_open(export_file, source, READING_SHARE, error);
    if (!db) {
        return false;
    }
    g_auto(Draft) draft;
    draft_init(&draft, db, source);
    check_size(&draft);
    readers_run(&draft);
    draft_note_unread_tables(&draft);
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
