/* Reads the CPU's samples and their native stacks. */
#include "report/import/nsys/readers.h"
#include "report/index/sort.h"

#define STACKS_TABLE "SAMPLING_CALLCHAINS"
#define SAMPLES_TABLE "COMPOSITE_EVENTS"

/* A row of a sample's stack. Once the stacks are made, one is left for each sample. */
typedef struct {
    int64_t sample;
    uint32_t depth; /* The innermost frame's is zero. */
    uint32_t id;    /* Of its frame; in the end, of the sample's call site. */
} StackRow;

typedef struct {
    Draft *draft;
    Memo *frames; /* By the ids of symbol and module. */
} StackReader;

static void visit_stack_row(void *data, const Value *row)
{
    enum {
        SAMPLE,
        DEPTH,
        SYMBOL,
        MODULE,
        UNRESOLVED
    };
    StackReader *reader = data;
    Draft *draft = reader->draft;
    /* What has no symbol is named by its address, which tells nothing and never repeats. */
    int64_t symbol = value_int(row[UNRESOLVED], 0) ? -1 : value_int(row[SYMBOL], -1);
    int64_t module = value_int(row[MODULE], -1);
    uint32_t *id = memo_pair(reader->frames, symbol, module);
    if (*id == NO_ID) {
        Frame frame = {.path = NO_ID, .file = NO_ID, .source = NO_ID, .owner = OWNER_LIBRARY};
        frame.function = draft_text(draft, export_db_string(draft->db, symbol));
        frame.module = draft_text(draft, export_db_string(draft->db, module));
        *id = draft_frame(draft, &frame);
    }
    StackRow item = {value_int(row[SAMPLE], -1), (uint32_t)value_int(row[DEPTH], 0), *id};
    if (draft_check_count(draft, draft->sample_stacks->len)) {
        g_array_append_val(draft->sample_stacks, item);
    }
}

static bool precedes(const void *left, const void *right)
{
    const StackRow *a = left;
    const StackRow *b = right;
    return a->sample < b->sample || (a->sample == b->sample && a->depth < b->depth);
}

/* This runs before any event is read, so that the rows are gone by then. */
static void read_stacks(Draft *draft)
{
    g_autoptr(Memo) frames = memo_create();
    draft->sample_stacks = g_array_new(FALSE, FALSE, sizeof(StackRow));
    draft_scan(draft, STACKS_TABLE, "id stackDepth symbol module unresolved", visit_stack_row,
               &(StackReader){draft, frames});
    g_autoptr(GArray) all = draft->sample_stacks;
    draft->sample_stacks = g_array_new(FALSE, FALSE, sizeof(StackRow));
    sort_items(all->data, all->len, sizeof(StackRow), precedes);
    const StackRow *rows = (const StackRow *)all->data;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && rows[end].sample == rows[first].sample) {
            end++;
        }
        StackRow stack = {.sample = rows[first].sample, .id = NO_ID};
        for (guint i = end; i > first; i--) {
            stack.id = draft_call_site(draft, stack.id, rows[i - 1].id);
        }
        g_array_append_val(draft->sample_stacks, stack);
    }
}

const Reader native_stacks_reader = {STAGE_RECORDING, NULL, STACKS_TABLE, read_stacks};

static int compare_samples(const void *left, const void *right)
{
    return compare_numbers(((const StackRow *)left)->sample, ((const StackRow *)right)->sample);
}

static void visit_sample(void *data, const Value *row)
{
    enum {
        START,
        THREAD,
        CYCLES,
        ID
    };
    Draft *draft = data;
    Span span = {0};
    /* Rows with no cycles hold a backtrace taken at a context switch, not a periodic sample. */
    if (value_int(row[CYCLES], 1) == 0 || !draft_times(draft, row[START], row[START], &span)) {
        return;
    }
    DraftThread *thread = draft_thread(draft, row[THREAD]);
    if (thread) {
        StackRow key = {.sample = value_int(row[ID], INT64_MIN)};
        guint position = 0;
        bool found = g_array_binary_search(draft->sample_stacks, &key, compare_samples, &position);
        span_set_site(&span,
                      found ? g_array_index(draft->sample_stacks, StackRow, position).id : NO_ID);
        draft_add(draft, thread->samples, span);
    }
}

static void read_samples(Draft *draft)
{
    draft_scan(draft, SAMPLES_TABLE, "start globalTid cpuCycles id", visit_sample, draft);
    g_clear_pointer(&draft->sample_stacks, g_array_unref);
}

const Reader samples_reader = {STAGE_ACTIVITY, SAMPLES_TABLE, NULL, read_samples};
