/* Reads the ranges that nsys records for MPI, OpenMP, OpenACC and other libraries. */
#include <string.h>

#include "report/import/nsys/readers.h"

#define MPI_TABLES "MPI_P2P_EVENTS MPI_COLLECTIVES_EVENTS MPI_START_WAIT_EVENTS MPI_OTHER_EVENTS"
#define OPENMP_TABLES                                                                              \
    "OPENMP_EVENT_KIND_PARALLEL OPENMP_EVENT_KIND_SYNC_REGION OPENMP_EVENT_KIND_SYNC_REGION_WAIT " \
    "OPENMP_EVENT_KIND_TASK OPENMP_EVENT_KIND_MASTER OPENMP_EVENT_KIND_REDUCTION "                 \
    "OPENMP_EVENT_KIND_MUTEX_WAIT OPENMP_EVENT_KIND_CRITICAL_SECTION OPENMP_EVENT_KIND_WORKSHARE"
#define OPENACC_TABLES                                                                             \
    "CUPTI_ACTIVITY_KIND_OPENACC_OTHER CUPTI_ACTIVITY_KIND_OPENACC_DATA "                          \
    "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH"
#define LIBRARY_TABLES                                                                             \
    "CUBLAS_EVENTS CUDNN_EVENTS NVVIDEO_DECODER_API NVVIDEO_ENCODER_API NVVIDEO_JPEG_API "         \
    "UCP_SUBMIT_EVENTS UCP_PROGRESS_EVENTS UCP_EVENTS"

/* A table has its name in one of two columns. Only OpenACC's have the last two. */
#define COLUMNS "start end globalTid nameId textId srcFile lineNo"
enum {
    START,
    END,
    THREAD,
    NAME,
    TEXT,
    SOURCE_FILE,
    SOURCE_LINE
};

typedef struct {
    Draft *draft;
    EventKind kind;
    Memo *labels; /* By the name, the file and the line. */
    Span last;
    const DraftThread *last_thread;
} RangeReader;

static uint32_t label_range(const RangeReader *reader, const Value *row)
{
    Draft *draft = reader->draft;
    int64_t key[] = {value_int(row[NAME], value_int(row[TEXT], -1)),
                     value_int(row[SOURCE_FILE], -1), value_int(row[SOURCE_LINE], 0)};
    uint32_t *label = memo_slot(reader->labels, key, sizeof key);
    if (*label == NO_ID) {
        g_autoptr(GString) text = g_string_new(draft_string(draft, key[0]));
        const char *path = export_db_string(draft->db, key[1]);
        if (path && *path) {
            g_autofree char *file = g_path_get_basename(path);
            g_string_append_printf(text, "@%s:%" G_GINT64_FORMAT, file, key[2]);
        }
        *label = draft_label(draft, draft_name(draft, reader->kind, text->str, NULL, false), NULL);
    }
    return *label;
}

static void visit_range(void *data, const Value *row)
{
    RangeReader *reader = data;
    Draft *draft = reader->draft;
    Span span = {.link = NO_ID};
    DraftThread *thread =
        draft_times(draft, row[START], row[END], &span) ? draft_thread(draft, row[THREAD]) : NULL;
    if (!thread) {
        return;
    }
    span.label = label_range(reader, row);
    /* One call, such as MPI_Waitall, has a row for each of its requests. */
    if (thread != reader->last_thread || memcmp(&span, &reader->last, sizeof span) != 0) {
        draft_add(draft, thread->events[event_kind_lane(reader->kind)], span);
    }
    reader->last = span;
    reader->last_thread = thread;
}

static void read_tables(Draft *draft, EventKind kind)
{
    g_autoptr(Memo) labels = memo_create();
    RangeReader reader = {.draft = draft, .kind = kind, .labels = labels};
    for (char **table = draft->named_tables; *table; table++) {
        draft_scan(draft, *table, COLUMNS, visit_range, &reader);
    }
}

static void read_mpi(Draft *draft)
{
    read_tables(draft, KIND_MPI);
}

static void read_openmp(Draft *draft)
{
    read_tables(draft, KIND_OPENMP);
}

static void read_openacc(Draft *draft)
{
    read_tables(draft, KIND_OPENACC);
}

static void read_libraries(Draft *draft)
{
    read_tables(draft, KIND_LIBRARY);
}

const Reader mpi_reader = {STAGE_EVENTS, MPI_TABLES, NULL, read_mpi};
const Reader openmp_reader = {STAGE_EVENTS, OPENMP_TABLES, NULL, read_openmp};
const Reader openacc_reader = {STAGE_EVENTS, OPENACC_TABLES, NULL, read_openacc};
const Reader libraries_reader = {STAGE_EVENTS, LIBRARY_TABLES, NULL, read_libraries};
