/* Reads the time that CUDA and nsys took for themselves on the program's threads. */
#include "report/import/nsys/readers.h"

#define CUDA_TABLE "CUPTI_ACTIVITY_KIND_OVERHEAD"
#define PROFILER_TABLE "PROFILER_OVERHEAD"

#define COLUMNS "start end globalTid nameId overheadType"
enum {
    START,
    END,
    THREAD,
    NAME,
    TYPE
};

typedef struct {
    Draft *draft;
    EventKind kind;
    Memo *labels; /* By the name and the type. */
} OverheadReader;

/* The thread, if the program did anything on it. On nsys's own threads, overhead holds nothing up.
 */
static DraftThread *find_thread(const Draft *draft, Value global_id)
{
    uint32_t position = *memo_pair(draft->thread_ids, value_int(global_id, 0), 0);
    DraftThread *thread = position == NO_ID ? NULL : draft->threads->pdata[position];
    for (LaneKind lane = LANE_FIRST_OF_THREAD; thread && lane < LANE_KIND_COUNT; lane++) {
        if (thread->events[lane]->len > 0) {
            return thread;
        }
    }
    return NULL;
}

/* Either table can hold both kinds, and nsys lists the program's own dlopen as its overhead. */
static EventKind classify(EventKind of_table, const char *name, int64_t type)
{
    if (type == OVERHEAD_JIT ||
        (type >= OVERHEAD_MODULE_LOADING && type <= OVERHEAD_COMMAND_BUFFER_FULL)) {
        return KIND_CUDA_OVERHEAD;
    }
    if (g_str_has_prefix(name, "dlopen") || g_str_has_prefix(name, "dlclose")) {
        return KIND_LIBRARY;
    }
    return type > OVERHEAD_JIT && type < OVERHEAD_MODULE_LOADING ? KIND_PROFILER_OVERHEAD
                                                                 : of_table;
}

static void visit_overhead(void *data, const Value *row)
{
    const OverheadReader *reader = data;
    Draft *draft = reader->draft;
    Span span = {.link = NO_ID};
    DraftThread *thread = find_thread(draft, row[THREAD]);
    if (!thread || !draft_times(draft, row[START], row[END], &span)) {
        return;
    }
    int64_t type = value_int(row[TYPE], 0);
    uint32_t *label = memo_pair(reader->labels, value_int(row[NAME], -1), type);
    if (*label == NO_ID) {
        const char *text = draft_string(draft, value_int(row[NAME], -1));
        uint32_t name = draft_name(draft, classify(reader->kind, text, type), text, NULL, false);
        *label = draft_label(draft, name, &(Detail){.overhead.type = (uint32_t)type});
    }
    span.label = *label;
    uint32_t name = g_array_index(draft->sections[SECTION_LABELS], Label, *label).name;
    EventKind kind = g_array_index(draft->sections[SECTION_NAMES], Name, name).kind;
    draft_add(draft, thread->events[event_kind_lane(kind)], span);
}

static void read_table(Draft *draft, const char *table, EventKind kind)
{
    g_autoptr(Memo) labels = memo_create();
    draft_scan(draft, table, COLUMNS, visit_overhead, &(OverheadReader){draft, kind, labels});
}

static void read_overhead(Draft *draft)
{
    read_table(draft, CUDA_TABLE, KIND_CUDA_OVERHEAD);
    read_table(draft, PROFILER_TABLE, KIND_PROFILER_OVERHEAD);
}

const Reader overhead_reader = {STAGE_LAST, CUDA_TABLE " " PROFILER_TABLE, NULL, read_overhead};
