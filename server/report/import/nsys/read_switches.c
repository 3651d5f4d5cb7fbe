/* Reads context switches, and from them when each thread ran, could have run, or waited. */
#include "report/import/nsys/readers.h"

#define TABLE "SCHED_EVENTS"

/* What a switch leaves its thread in. */
typedef enum {
    RUNNING,
    RUNNABLE,
    WAITING,
    ENDED,
} State;

/* Ids of ENUM_SAMPLING_THREAD_STATE. */
enum {
    STATE_UNKNOWN = 0,
    STATE_RUNNING = 1,
    STATE_TERMINATED = 5,
    STATE_UNSCHEDULED = 6,
};

static State state_after(Draft *draft, bool arrives, int64_t state)
{
    if (arrives) {
        return RUNNING;
    }
    if (state == STATE_TERMINATED) {
        return ENDED;
    }
    draft->recording.has_thread_states |= state != STATE_UNKNOWN;
    return state == STATE_RUNNING || state == STATE_UNSCHEDULED ? RUNNABLE : WAITING;
}

/* A switch from before the capture is kept for now, as it tells the state at the start. */
static void visit_switch(void *data, const Value *row)
{
    Draft *draft = data;
    draft->index.overview.has_context_switches = true;
    Span span = {
        .label = state_after(draft, value_int(row[2], 0) != 0, value_int(row[3], STATE_UNKNOWN))};
    DraftThread *thread =
        draft_exported_times(draft, row[0], row[0], &span) ? draft_thread(draft, row[1]) : NULL;
    if (thread) {
        draft_add(draft, thread->on_cpu, span);
    }
}

static void read_switches(Draft *draft)
{
    draft_scan(draft, TABLE, "start globalTid isSchedIn threadState", visit_switch, draft);
}

const Reader switches_reader = {STAGE_ACTIVITY, TABLE, NULL, read_switches};

int64_t draft_pair_switches(const Draft *draft, DraftThread *thread)
{
    GArray *switches = thread->on_cpu;
    guint count = switches->len;
    if (count == 0) {
        return 0;
    }
    spans_sort(switches);
    int64_t first_ns = draft->recording.first_ns;
    Span first = *spans_at(switches, 0);
    Span last = *spans_at(switches, count - 1);
    int64_t end_ns = last.label == ENDED ? last.end_ns : MAX(last.end_ns, draft_end(draft));
    /* A thread whose first switch takes it off a core was on it when the recording started. */
    thread->observed = (ReportWindow){
        first.label == RUNNING ? MAX(first.start_ns, first_ns) : first_ns, MAX(end_ns, first_ns)};
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        Span span = *spans_at(switches, i);
        span.end_ns = i + 1 < count ? spans_at(switches, i + 1)->start_ns : end_ns;
        State state = span.label;
        span.label = 0;
        if (i == 0 && state != RUNNING && span.start_ns >= first_ns) {
            *spans_at(switches, kept++) = (Span){first_ns, span.start_ns, 0, 0};
        }
        if (state == RUNNING && draft_clip(draft, &span)) {
            *spans_at(switches, kept++) = span;
        } else if (state == RUNNABLE && draft_clip(draft, &span)) {
            spans_add(thread->runnable, span);
        }
    }
    g_array_set_size(switches, kept);
    return spans_unite(switches);
}
