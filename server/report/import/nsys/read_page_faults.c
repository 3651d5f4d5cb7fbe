/* Reads the page faults of unified memory. The migrations that answer them are among the copies. */
#include "report/import/nsys/readers.h"

#define GPU_TABLE "CUDA_UM_GPU_PAGE_FAULT_EVENTS"
#define CPU_TABLE "CUDA_UM_CPU_PAGE_FAULT_EVENTS"

typedef struct {
    Draft *draft;
    Memo *places; /* By device: a position in the draft's faults. */
    Memo *labels; /* By the kind of access, or -1 on the CPU, and the count. */
} FaultReader;

static void add_faults(const FaultReader *reader, int64_t device, Span span, int64_t access,
                       uint32_t count)
{
    /* By CUPTI's kind of access, plus one. */
    static const char *const names[] = {"CPU page fault",          "GPU page fault",
                                        "GPU page fault (read)",   "GPU page fault (write)",
                                        "GPU page fault (atomic)", "GPU page fault (prefetch)"};
    Draft *draft = reader->draft;
    uint32_t *label = memo_pair(reader->labels, access, count);
    if (*label == NO_ID) {
        const char *text = names[access < (int64_t)G_N_ELEMENTS(names) - 1 ? access + 1 : 1];
        *label = draft_label(draft, draft_name(draft, KIND_PAGE_FAULT, text, NULL, false),
                             &(Detail){.faults = {count, device != NO_DEVICE}});
    }
    span.label = *label;
    span.link = NO_ID;
    uint32_t *place = memo_pair(reader->places, device, 0);
    if (*place == NO_ID) {
        DraftFaults *made = g_new(DraftFaults, 1);
        *made = (DraftFaults){device, spans_create()};
        *place = draft->faults->len;
        g_ptr_array_add(draft->faults, made);
    }
    draft_add(draft, ((DraftFaults *)draft->faults->pdata[*place])->faults, span);
}

static void visit_gpu_faults(void *data, const Value *row)
{
    enum {
        START,
        END,
        DEVICE,
        ACCESS,
        COUNT
    };
    const FaultReader *reader = data;
    Span span = {0};
    if (draft_times(reader->draft, row[START], row[END], &span)) {
        add_faults(reader, MAX(value_int(row[DEVICE], 0), 0), span,
                   MAX(value_int(row[ACCESS], 0), 0),
                   (uint32_t)CLAMP(value_int(row[COUNT], 1), 1, INT32_MAX));
    }
}

static void visit_cpu_fault(void *data, const Value *row)
{
    const FaultReader *reader = data;
    Span span = {0};
    if (draft_times(reader->draft, row[0], row[0], &span)) {
        add_faults(reader, NO_DEVICE, span, -1, 1);
    }
}

static void read_page_faults(Draft *draft)
{
    g_autoptr(Memo) places = memo_create();
    g_autoptr(Memo) labels = memo_create();
    FaultReader reader = {draft, places, labels};
    draft_scan(draft, GPU_TABLE, "start end deviceId faultAccessType numberOfPageFaults",
               visit_gpu_faults, &reader);
    draft_scan(draft, CPU_TABLE, "start", visit_cpu_fault, &reader);
}

const Reader page_faults_reader = {STAGE_EVENTS, GPU_TABLE " " CPU_TABLE, NULL, read_page_faults};
