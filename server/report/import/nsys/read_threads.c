/* Reads what threads did, apart from NVTX: their calls, context switches and CPU samples. */
#include <string.h>

#include "report/import/nsys/draft.h"

typedef struct {
    Draft *draft;
    EventKind kind;
    Track track;
    Memo *labels; /* By the name's id. */
} CallReader;

/* Without a version such as "_v3020". Like `nsys stats`, this keeps versions of other lengths. */
static char *api_name(const char *text)
{
    size_t length = strlen(text);
    size_t suffix = strlen("_v3020");
    bool versioned = length >= suffix && g_str_has_prefix(text + length - suffix, "_v");
    return g_strndup(text, versioned ? length - suffix : length);
}

static void visit_call(void *data, sqlite3_value **row)
{
    enum {
        START,
        END,
        THREAD,
        NAME,
        CORRELATION
    };
    CallReader *reader = data;
    Draft *draft = reader->draft;
    bool cuda = reader->kind == KIND_CUDA_API;
    Span span = {.link = cuda ? (uint32_t)value_int(row[CORRELATION], NO_ID) : NO_ID};
    if (!draft_times(draft, row[START], row[END], &span)) {
        return;
    }
    int64_t name_id = value_int(row[NAME], -1);
    uint32_t *label = memo_slot(reader->labels, &name_id, sizeof name_id);
    if (*label == NO_ID) {
        const char *raw = draft_string(draft, name_id);
        g_autofree char *text = cuda ? api_name(raw) : g_strdup(raw);
        *label = draft_label(draft, draft_name(draft, reader->kind, text, NULL, false), NULL);
    }
    span.label = *label;
    draft_add(draft, draft_thread(draft, value_int(row[THREAD], 0))->tracks[reader->track], span);
}

/* Two classes of rows are not calls: they mark where tracing starts and ends. */
static void visit_os_call(void *data, sqlite3_value **row)
{
    enum {
        CLASS = 4,
        TRACING_STARTS = 31,
        TRACING_ENDS = 32
    };
    int64_t class = value_int(row[CLASS], 0);
    if (class != TRACING_STARTS && class != TRACING_ENDS) {
        visit_call(data, row);
    }
}

static void read_calls(Draft *draft)
{
    g_autoptr(GHashTable) cuda_labels = memo_create();
    export_db_scan(draft->db, "CUPTI_ACTIVITY_KIND_RUNTIME",
                   "start end globalTid nameId correlationId", visit_call,
                   &(CallReader){draft, KIND_CUDA_API, TRACK_CUDA_API, cuda_labels});
    g_autoptr(GHashTable) os_labels = memo_create();
    export_db_scan(draft->db, "OSRT_API", "start end globalTid nameId eventClass", visit_os_call,
                   &(CallReader){draft, KIND_OS_RUNTIME, TRACK_OS_RUNTIME, os_labels});
}

/* `row` starts with a time and a thread. */
static void add_instant(Draft *draft, sqlite3_value **row, Track track, uint32_t label)
{
    Span span = {.label = label};
    if (draft_times(draft, row[0], row[0], &span)) {
        draft_add(draft, draft_thread(draft, value_int(row[1], 0))->tracks[track], span);
    }
}

static void visit_switch(void *data, sqlite3_value **row)
{
    Draft *draft = data;
    draft->index.overview.has_context_switches = true;
    add_instant(draft, row, TRACK_SWITCHES, value_int(row[2], 0) != 0);
}

static void visit_sample(void *data, sqlite3_value **row)
{
    /* Rows with no cycles hold a backtrace taken at a context switch, not a periodic sample. */
    if (value_int(row[2], 1) != 0) {
        add_instant(data, row, TRACK_SAMPLES, 0);
    }
}

void draft_read_threads(Draft *draft)
{
    read_calls(draft);
    export_db_scan(draft->db, "SCHED_EVENTS", "start globalTid isSchedIn", visit_switch, draft);
    export_db_scan(draft->db, "COMPOSITE_EVENTS", "start globalTid cpuCycles", visit_sample, draft);
}
