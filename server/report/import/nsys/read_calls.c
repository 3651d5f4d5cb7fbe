/* Reads the calls that threads made. */
#include <string.h>

#include "report/import/nsys/readers.h"

#define CUDA_API_TABLE "CUPTI_ACTIVITY_KIND_RUNTIME"
#define OS_RUNTIME_TABLE "OSRT_API"

#define COMMON_COLUMNS "start end globalTid nameId"
enum {
    START,
    END,
    THREAD,
    NAME,
    OWN_COLUMN
};

typedef struct {
    Draft *draft;
    EventKind kind;
    LaneKind lane;
    Memo *labels; /* By the name's id and the result. */
} CallReader;

/* Without a version such as "_v3020". Like `nsys stats`, this keeps versions of other lengths. */
static char *api_name(const char *text)
{
    size_t length = strlen(text);
    size_t suffix = strlen("_v3020");
    bool versioned = length >= suffix && g_str_has_prefix(text + length - suffix, "_v");
    return g_strndup(text, versioned ? length - suffix : length);
}

static uint32_t label_call(const CallReader *reader, int64_t name_id, uint32_t result)
{
    Draft *draft = reader->draft;
    uint32_t *label = memo_pair(reader->labels, name_id, result);
    if (*label == NO_ID) {
        const char *raw = draft_string(draft, name_id);
        g_autofree char *text = reader->kind == KIND_CUDA_API ? api_name(raw) : g_strdup(raw);
        *label = draft_label(draft, draft_name(draft, reader->kind, text, NULL, false),
                             result ? &(Detail){.call.result = result} : NULL);
    }
    return *label;
}

static void add_call(const CallReader *reader, const Value *row, uint32_t link, uint32_t result)
{
    Draft *draft = reader->draft;
    Span span = {.link = link};
    DraftThread *thread =
        draft_times(draft, row[START], row[END], &span) ? draft_thread(draft, row[THREAD]) : NULL;
    if (thread) {
        span.label = label_call(reader, value_int(row[NAME], -1), result);
        draft_add(draft, thread->events[reader->lane], span);
    }
}

static void visit_cuda_call(void *data, const Value *row)
{
    add_call(data, row, (uint32_t)value_int(row[OWN_COLUMN], NO_ID),
             (uint32_t)value_int(row[OWN_COLUMN + 1], 0));
}

/* Two classes of rows are not calls: they mark where tracing starts and ends. */
static void visit_os_call(void *data, const Value *row)
{
    enum {
        TRACING_STARTS = 31,
        TRACING_ENDS = 32
    };
    int64_t class = value_int(row[OWN_COLUMN], 0);
    if (class != TRACING_STARTS && class != TRACING_ENDS) {
        add_call(data, row, NO_ID, 0);
    }
}

static void scan_calls(Draft *draft, const char *table, const char *columns, EventKind kind,
                       RowVisitor visit)
{
    g_autoptr(Memo) labels = memo_create();
    draft_scan(draft, table, columns, visit,
               &(CallReader){draft, kind, event_kind_lane(kind), labels});
}

static void read_cuda_api(Draft *draft)
{
    scan_calls(draft, CUDA_API_TABLE, COMMON_COLUMNS " correlationId returnValue", KIND_CUDA_API,
               visit_cuda_call);
}

static void read_os_runtime(Draft *draft)
{
    scan_calls(draft, OS_RUNTIME_TABLE, COMMON_COLUMNS " eventClass", KIND_OS_RUNTIME,
               visit_os_call);
}

const Reader cuda_api_reader = {STAGE_EVENTS, CUDA_API_TABLE, NULL, read_cuda_api};
const Reader os_runtime_reader = {STAGE_EVENTS, OS_RUNTIME_TABLE, NULL, read_os_runtime};
