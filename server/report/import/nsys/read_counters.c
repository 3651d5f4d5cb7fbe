/* Reads counter tracks: the GPUs' sampled metrics, and the memory that processes have in use. */
#include "report/import/nsys/readers.h"

#define METRICS_TABLE "GPU_METRICS"
#define METRIC_NAMES_TABLE "TARGET_INFO_GPU_METRICS"
#define MEMORY_TABLE "CUDA_GPU_MEMORY_USAGE_EVENTS"

/* The low byte of a metric's typeId is the machine's number for its GPU. */
#define TYPE_GPU_MASK 0xFF
#define OPERATION_ALLOCATE 0
#define OPERATION_FREE 1

typedef struct {
    Draft *draft;
    Memo *names;    /* By a metric's type and id. */
    Memo *metrics;  /* Likewise: a position in the draft's counters, like the next. */
    Memo *memories; /* By process, device and kind of memory. */
} CounterReader;

static uint32_t add_counter(Draft *draft, Counter counter)
{
    g_array_append_val(draft->sections[SECTION_COUNTERS], counter);
    g_ptr_array_add(draft->counters, spans_create());
    return draft->counters->len - 1;
}

/* A point from before the capture is kept for now, as it tells the value at the start. */
static void add_point(Draft *draft, uint32_t counter, Span span, int64_t value)
{
    span_set_value(&span, time_clamp(value));
    if (draft_check_count(draft, ++draft->event_count)) {
        spans_add(draft->counters->pdata[counter], span);
    }
}

static void visit_metric_name(void *data, const Value *row)
{
    CounterReader *reader = data;
    *memo_pair(reader->names, value_int(row[0], 0), value_int(row[1], 0)) =
        draft_text(reader->draft, value_text(row[2]));
}

static void visit_metric(void *data, const Value *row)
{
    enum {
        TIME,
        TYPE,
        METRIC,
        VALUE
    };
    CounterReader *reader = data;
    Draft *draft = reader->draft;
    Span span = {0};
    if (row[VALUE].type != VALUE_INTEGER ||
        !draft_exported_times(draft, row[TIME], row[TIME], &span)) {
        return;
    }
    int64_t type = value_int(row[TYPE], 0);
    int64_t metric = value_int(row[METRIC], 0);
    uint32_t *counter = memo_pair(reader->metrics, type, metric);
    if (*counter == NO_ID) {
        *counter = add_counter(draft, (Counter){.machine_device = type & TYPE_GPU_MASK,
                                                .kind = COUNTER_GPU_METRIC,
                                                .name = *memo_pair(reader->names, type, metric),
                                                .pid = NO_ID,
                                                .memory_kind = NO_ID});
    }
    add_point(draft, *counter, span, row[VALUE].number);
}

static void visit_memory(void *data, const Value *row)
{
    enum {
        TIME,
        PROCESS,
        DEVICE,
        KIND,
        OPERATION,
        BYTES
    };
    CounterReader *reader = data;
    Draft *draft = reader->draft;
    int64_t operation = value_int(row[OPERATION], -1);
    Span span = {0};
    if ((operation != OPERATION_ALLOCATE && operation != OPERATION_FREE) ||
        !draft_exported_times(draft, row[TIME], row[TIME], &span)) {
        return;
    }
    int64_t key[] = {value_int(row[PROCESS], 0), value_int(row[DEVICE], 0),
                     value_int(row[KIND], NO_ID)};
    uint32_t *counter = memo_slot(reader->memories, key, sizeof key);
    if (*counter == NO_ID) {
        uint32_t pid = ((uint64_t)key[0] >> ID_FIELD_BITS) & ID_FIELD_MASK;
        *counter =
            add_counter(draft, (Counter){.machine_device = draft_machine_device(draft, pid, key[1]),
                                         .kind = COUNTER_MEMORY,
                                         .name = NO_ID,
                                         .pid = pid,
                                         .memory_kind = (uint32_t)key[2]});
    }
    int64_t bytes = MAX(value_int(row[BYTES], 0), 0);
    add_point(draft, *counter, span, operation == OPERATION_FREE ? -bytes : bytes);
}

/* Turns sorted points into steps, the last of which lasts until `end_ns`. If `adds_up`, each point
 * is a change to the value before it. */
static void make_steps(const Draft *draft, GArray *points, int64_t end_ns, bool adds_up)
{
    guint kept = 0;
    int64_t value = 0;
    for (guint i = 0; i < points->len; i++) {
        Span step = *spans_at(points, i);
        value = time_clamp((adds_up ? value : 0) + span_value(&step));
        span_set_value(&step, value);
        step.end_ns = i + 1 < points->len ? spans_at(points, i + 1)->start_ns : end_ns;
        if (step.end_ns <= step.start_ns || !draft_clip(draft, &step)) {
            continue;
        }
        if (kept > 0 && span_value(spans_at(points, kept - 1)) == value) {
            spans_at(points, kept - 1)->end_ns = step.end_ns;
        } else {
            *spans_at(points, kept++) = step;
        }
    }
    g_array_set_size(points, kept);
}

static void read_counters(Draft *draft)
{
    g_autoptr(Memo) names = memo_create();
    g_autoptr(Memo) metrics = memo_create();
    g_autoptr(Memo) memories = memo_create();
    CounterReader reader = {draft, names, metrics, memories};
    draft_scan(draft, METRIC_NAMES_TABLE, "typeId metricId metricName", visit_metric_name, &reader);
    draft_scan(draft, METRICS_TABLE, "timestamp typeId metricId value", visit_metric, &reader);
    draft_scan(draft, MEMORY_TABLE, "start globalPid deviceId memKind memoryOperationType bytes",
               visit_memory, &reader);
    for (guint i = 0; i < draft->counters->len; i++) {
        GArray *points = draft->counters->pdata[i];
        spans_sort(points);
        ReportWindow bounds = spans_bounds(points);
        if (g_array_index(draft->sections[SECTION_COUNTERS], Counter, i).kind == COUNTER_MEMORY) {
            make_steps(draft, points, MAX(draft_end(draft), time_clamp(bounds.end_ns + 1)), true);
        } else {
            /* The last sample holds for as long as the others do. */
            int64_t period_ns =
                (bounds.end_ns - bounds.start_ns) / MAX((int64_t)points->len - 1, 1);
            make_steps(draft, points, time_clamp(bounds.end_ns + MAX(period_ns, 1)), false);
        }
    }
}

const Reader counters_reader = {STAGE_LAST, METRICS_TABLE " " MEMORY_TABLE, METRIC_NAMES_TABLE,
                                read_counters};
