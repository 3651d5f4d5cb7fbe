#include "report/present/share/trace.h"

#include "report/index/counters.h"
#include "report/index/thread_lanes.h"
#include "report/present/share/trace_packets.h"
#include "report/shape.h"

#define PIECE_BYTES 65536

/* What is left to write of a lane. */
typedef struct {
    Run rest;
    uint64_t own_track; /* For those of its events that do not nest; zero until there is one. */
} Strand;

/* The lanes that become one track: those of one kind in one group. */
typedef struct {
    const Lane *lane; /* The first. */
    TraceTrack description;
    uint64_t track;
    Strand strands[DEPTH_SHOWN];
    size_t strand_count;
    int64_t open_ends_ns[DEPTH_SHOWN]; /* Of the slices that have begun, the outermost first. */
    size_t open_count;
} Bundle;

struct Trace {
    Pool *pool;
    const GArray *reports;
    const GArray *findings;
    const Censor *censor;
    int64_t shift_ns; /* Perfetto has no times before zero. */
    GHashTable *pids; /* Those in use, each with whether a track has it yet. */
    unsigned int spare_pid;

    size_t next_report;
    Sequence sequence;
    uint64_t *group_tracks; /* By group: the track that its lanes go under. */
    size_t next_lane;
    Bundle bundle;
};

Trace *trace_create(Pool *pool, const GArray *reports, const GArray *findings, bool with_source)
{
    Trace *trace = pool_new(pool, Trace);
    *trace = (Trace){
        .pool = pool,
        .reports = reports,
        .findings = findings,
        .pids = pool_keep(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
    };
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    for (guint i = 0; i < reports->len; i++) {
        const TracedReport *report = list_item(reports, i);
        const NsysIndex *index = report->subject->nsys;
        g_ptr_array_add(subjects, (void *)report->subject);
        trace->shift_ns = MAX(trace->shift_ns, -report->offset_ns);
        for (size_t j = 0; j < index_count(index, SECTION_LANES); j++) {
            Run run = index_lane(index, j)->run;
            int64_t first_ns = run.count > 0 ? event_start(index, run.first) : 0;
            trace->shift_ns = MAX(trace->shift_ns, -first_ns - report->offset_ns);
        }
        for (size_t j = 0; j < index_count(index, SECTION_THREADS); j++) {
            g_hash_table_insert(trace->pids, GUINT_TO_POINTER(index_thread(index, j)->pid), NULL);
        }
    }
    trace->censor =
        censor_create(pool, (const Subject *const *)subjects->pdata, subjects->len, with_source);
    return trace;
}

/* Perfetto groups tracks by process, so a GPU poses as one, with a number that no other has. So
 * does a process whose number one on another host has taken. */
static unsigned int claim_pid(Trace *trace, unsigned int pid)
{
    if (pid == 0 || g_hash_table_lookup(trace->pids, GUINT_TO_POINTER(pid)) != NULL) {
        do {
            pid = ++trace->spare_pid;
        } while (g_hash_table_contains(trace->pids, GUINT_TO_POINTER(pid)));
    }
    g_hash_table_insert(trace->pids, GUINT_TO_POINTER(pid), GINT_TO_POINTER(true));
    return pid;
}

static void add_findings(Trace *trace)
{
    Sequence sequence = {trace->sequence.out, trace->censor, .number = trace->reports->len + 1,
                         .offset_ns = trace->shift_ns};
    uint64_t parent = 0;
    packets_begin(&sequence);
    for (guint i = 0; i < trace->findings->len; i++) {
        const Finding *finding = list_item(trace->findings, i);
        if (finding->cost_ns > 0 && finding->place.start_ns >= -trace->shift_ns) {
            if (parent == 0) {
                parent = packets_add_track(
                    &sequence, (TraceTrack){"Cellsight's findings", .pid = claim_pid(trace, 0)});
            }
            g_autofree char *title = censor_text(trace->censor, finding->title);
            uint64_t track = packets_add_track(&sequence, (TraceTrack){title, .parent = parent});
            packets_add_finding(&sequence, track, finding);
        }
    }
}

static void add_groups(Trace *trace, const char *title)
{
    const NsysIndex *index = trace->sequence.index;
    size_t count = index_count(index, SECTION_GROUPS);
    unsigned int pid = 0;
    trace->group_tracks = pool_keep(trace->pool, g_new0(uint64_t, count + 1), g_free);
    for (uint32_t id = 0; id < count; id++) {
        const Group *group = index_group(index, id);
        g_autofree char *label = censor_group(trace->censor, index, id);
        /* Perfetto shows the number itself. */
        char *number = g_strrstr(label, " (");
        if (number != NULL && (group->kind == GROUP_PROCESS || group->kind == GROUP_THREAD)) {
            *number = '\0';
        }
        if (group->parent >= id) {
            /* A process's first thread follows it. */
            pid = claim_pid(trace,
                            group->kind == GROUP_PROCESS ? thread_of_group(index, id + 1)->pid : 0);
            g_autofree char *name = title ? g_strconcat(title, ": ", label, NULL) : g_strdup(label);
            trace->group_tracks[id] =
                packets_add_track(&trace->sequence, (TraceTrack){name, .pid = pid});
        } else if (group->kind == GROUP_THREAD) {
            const Thread *thread = thread_of_group(index, id);
            unsigned int tid = thread->tid == thread->pid || thread->tid == 0 ? pid : thread->tid;
            trace->group_tracks[id] =
                packets_add_track(&trace->sequence, (TraceTrack){label, .pid = pid, .tid = tid});
        } else {
            trace->group_tracks[id] = trace->group_tracks[group->parent];
        }
    }
}

static void begin_report(Trace *trace)
{
    const TracedReport *report = list_item(trace->reports, trace->next_report++);
    const NsysIndex *index = report->subject->nsys;
    trace->sequence = (Sequence){
        .out = trace->sequence.out,
        .censor = trace->censor,
        .index = index,
        .number = (uint32_t)trace->next_report,
        .offset_ns = report->offset_ns + trace->shift_ns,
        .is_interned =
            pool_keep(trace->pool, g_new0(bool, index_count(index, SECTION_NAMES)), g_free),
    };
    trace->next_lane = 0;
    packets_begin(&trace->sequence);
    add_groups(trace, report->title);
}

static const char *track_name(Trace *trace, const Lane *lane)
{
    const NsysIndex *index = trace->sequence.index;
    if (lane->kind >= LANE_CPU_BUSY) {
        return lane->kind == LANE_CPU_BUSY ? "On a core" : lane_kind_title(lane->kind);
    }
    char *name = lane->kind == LANE_COUNTER
                     ? censor_text(trace->censor,
                                   index_text(index, index_counter(index, lane->counter)->name))
                     : censor_group(trace->censor, index, lane->group);
    return pool_keep(trace->pool, name, g_free);
}

static void begin_bundle(Trace *trace)
{
    const NsysIndex *index = trace->sequence.index;
    const Lane *first = index_lane(index, trace->next_lane);
    Bundle *bundle = &trace->bundle;
    *bundle = (Bundle){.lane = first};
    if (first->kind == LANE_GPU_BUSY) {
        trace->next_lane++; /* The union of the streams would count their work twice. */
        return;
    }
    for (; trace->next_lane < index_count(index, SECTION_LANES); trace->next_lane++) {
        const Lane *lane = index_lane(index, trace->next_lane);
        /* Only on a thread does an event that lies within another belong to it. */
        size_t strands_max = first->kind >= LANE_FIRST_OF_THREAD ? DEPTH_SHOWN : 1;
        if (lane->group != first->group || lane->kind != first->kind ||
            bundle->strand_count == strands_max) {
            break;
        }
        bundle->strands[bundle->strand_count++].rest = lane->run;
    }
    bundle->description = (TraceTrack){
        .name = track_name(trace, first),
        .parent = trace->group_tracks[first->group],
        .counter = first->kind == LANE_COUNTER ? index_counter(index, first->counter) : NULL,
    };
    bundle->track = packets_add_track(&trace->sequence, bundle->description);
}

/* The strand whose next event starts first, the outermost among equals; NULL if all have ended. */
static Strand *next_strand(const NsysIndex *index, Bundle *bundle)
{
    Strand *next = NULL;
    int64_t next_ns = INT64_MAX;
    for (Strand *each = bundle->strands; each < bundle->strands + bundle->strand_count; each++) {
        int64_t start_ns = each->rest.count > 0 ? event_start(index, each->rest.first) : INT64_MAX;
        if (start_ns < next_ns) {
            next = each;
            next_ns = start_ns;
        }
    }
    return next;
}

static void end_slices(Trace *trace, int64_t until_ns)
{
    Bundle *bundle = &trace->bundle;
    while (bundle->open_count > 0 && bundle->open_ends_ns[bundle->open_count - 1] <= until_ns) {
        packets_end_slice(&trace->sequence, bundle->track,
                          bundle->open_ends_ns[--bundle->open_count]);
    }
}

/* A track's slices must nest. One that does not goes on another track of the same name, which
 * Perfetto shows with the first. */
static void add_event(Trace *trace, Strand *strand, uint32_t event)
{
    Sequence *sequence = &trace->sequence;
    Bundle *bundle = &trace->bundle;
    ReportWindow span = event_window(sequence->index, event);
    end_slices(trace, span.start_ns);
    size_t depth = bundle->open_count;
    if (depth == 0 || (depth < DEPTH_SHOWN && span.end_ns <= bundle->open_ends_ns[depth - 1])) {
        packets_begin_event(sequence, bundle->track, event);
        bundle->open_ends_ns[bundle->open_count++] = span.end_ns;
        return;
    }
    if (strand->own_track == 0) {
        strand->own_track = packets_add_track(sequence, bundle->description);
    }
    packets_begin_event(sequence, strand->own_track, event);
    packets_end_slice(sequence, strand->own_track, span.end_ns);
}

/* Writes the bundle's next event. False if it has no more. */
static bool continue_bundle(Trace *trace)
{
    Sequence *sequence = &trace->sequence;
    Bundle *bundle = &trace->bundle;
    Strand *strand = next_strand(sequence->index, bundle);
    if (strand == NULL) {
        end_slices(trace, INT64_MAX);
        return false;
    }
    uint32_t event = strand->rest.first++;
    strand->rest.count--;
    if (bundle->lane->kind == LANE_COUNTER) {
        ReportWindow step = event_window(sequence->index, event);
        int64_t value = interval_value(sequence->index, event);
        packets_add_value(sequence, bundle->track, step.start_ns, value);
        if (strand->rest.count == 0) {
            packets_add_value(sequence, bundle->track, step.end_ns, value);
        }
    } else if (bundle->lane->kind == LANE_CPU_BUSY) {
        packets_add_on_cpu(sequence, bundle->track, event_window(sequence->index, event));
    } else {
        add_event(trace, strand, event);
    }
    return true;
}

void trace_read(Trace *trace, GString *piece)
{
    trace->sequence.out = piece;
    if (trace->findings != NULL) {
        add_findings(trace);
        trace->findings = NULL;
    }
    while (piece->len < PIECE_BYTES) {
        const NsysIndex *index = trace->sequence.index;
        if (continue_bundle(trace)) {
            continue;
        }
        if (index != NULL && trace->next_lane < index_count(index, SECTION_LANES)) {
            begin_bundle(trace);
        } else if (trace->next_report < trace->reports->len) {
            begin_report(trace);
        } else {
            break;
        }
    }
}
