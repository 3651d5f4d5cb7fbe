#include "report/present/share/trace_packets.h"

#include "report/present/share/protobuf.h"

/* The numbers of fields and values in Perfetto's perfetto_trace.proto. */
enum {
    TRACE_PACKET = 1,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    FLAG_STATE_CLEARED = 1,
    FLAG_NEEDS_STATE = 2,

    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_ARGUMENT_NAME = 3,
    INTERNED_ARGUMENT_TEXT = 29,
    ENTRY_ID = 1,
    ENTRY_TEXT = 2,

    TRACK_ID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    OWNER_PID = 1,
    OWNER_TID = 2,
    THREAD_NAME = 5,
    PROCESS_NAME = 6,
    COUNTER_UNIT_NAME = 6,

    EVENT_CATEGORY_ID = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_VALUE = 30,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_COUNTER = 4,

    ARGUMENT_NAME_ID = 1,
    ARGUMENT_NUMBER = 4,
    ARGUMENT_TEXT = 6,
    ARGUMENT_TEXT_ID = 17,
};

typedef enum {
    KEY_FULL_NAME = 1,
    KEY_GRID,
    KEY_BLOCK,
    KEY_REGISTERS,
    KEY_SHARED_BYTES,
    KEY_BYTES,
    KEY_FAULTS,
    KEY_MESSAGE,
    KEY_FIX,
    KEY_END,
} Key;

#define SEQUENCE_SHIFT 32

/* Where a packet and its event began. */
typedef struct {
    size_t packet;
    size_t event;
} Opened;

static uint64_t own_id(const Sequence *sequence, uint64_t id)
{
    return (uint64_t)sequence->number << SEQUENCE_SHIFT | id;
}

static size_t begin_packet(const Sequence *sequence, int flags)
{
    size_t packet = protobuf_begin(sequence->out, TRACE_PACKET);
    protobuf_number(sequence->out, PACKET_SEQUENCE, sequence->number);
    if (flags != 0) {
        protobuf_number(sequence->out, PACKET_FLAGS, flags);
    }
    return packet;
}

static void intern(GString *out, unsigned int field, int64_t id, const char *text)
{
    size_t entry = protobuf_begin(out, field);
    protobuf_number(out, ENTRY_ID, id);
    protobuf_text(out, ENTRY_TEXT, text);
    protobuf_end(out, entry);
}

void packets_begin(Sequence *sequence)
{
    static const char *const keys[KEY_END] = {NULL,        "full_name",    "grid",  "block",
                                              "registers", "shared_bytes", "bytes", "faults",
                                              "message",   "fix"};
    GString *out = sequence->out;
    size_t packet = begin_packet(sequence, FLAG_STATE_CLEARED);
    size_t interned = protobuf_begin(out, PACKET_INTERNED);
    for (EventKind kind = 0; kind < KIND_COUNT; kind++) {
        intern(out, INTERNED_CATEGORY, kind + 1, event_kind_word(kind));
    }
    for (Key key = KEY_FULL_NAME; key < KEY_END; key++) {
        intern(out, INTERNED_ARGUMENT_NAME, key, keys[key]);
    }
    protobuf_end(out, interned);
    protobuf_end(out, packet);
}

uint64_t packets_add_track(Sequence *sequence, TraceTrack track)
{
    static const char *const units[UNIT_COUNT] = {
        [UNIT_PERCENT] = "%", [UNIT_HERTZ] = "Hz", [UNIT_BYTES] = "bytes"};
    GString *out = sequence->out;
    uint64_t id = own_id(sequence, ++sequence->track_count);
    size_t packet = begin_packet(sequence, 0);
    size_t descriptor = protobuf_begin(out, PACKET_TRACK);
    protobuf_number(out, TRACK_ID, (int64_t)id);
    if (track.pid != 0) {
        size_t owner = protobuf_begin(out, track.tid != 0 ? TRACK_THREAD : TRACK_PROCESS);
        protobuf_number(out, OWNER_PID, track.pid);
        if (track.tid != 0) {
            protobuf_number(out, OWNER_TID, track.tid);
        }
        protobuf_text(out, track.tid != 0 ? THREAD_NAME : PROCESS_NAME, track.name);
        protobuf_end(out, owner);
    } else {
        protobuf_text(out, TRACK_NAME, track.name);
    }
    if (track.parent != 0) {
        protobuf_number(out, TRACK_PARENT, (int64_t)track.parent);
    }
    if (track.counter != NULL) {
        size_t counter = protobuf_begin(out, TRACK_COUNTER);
        if (track.counter->unit < UNIT_COUNT && units[track.counter->unit] != NULL) {
            protobuf_text(out, COUNTER_UNIT_NAME, units[track.counter->unit]);
        }
        protobuf_end(out, counter);
    }
    protobuf_end(out, descriptor);
    protobuf_end(out, packet);
    return id;
}

static Opened open_event(const Sequence *sequence, uint64_t track, int type, int64_t time_ns)
{
    GString *out = sequence->out;
    Opened opened = {.packet = begin_packet(sequence, type == TYPE_BEGIN ? FLAG_NEEDS_STATE : 0)};
    protobuf_number(out, PACKET_TIMESTAMP, time_ns + sequence->offset_ns);
    opened.event = protobuf_begin(out, PACKET_EVENT);
    protobuf_number(out, EVENT_TYPE, type);
    protobuf_number(out, EVENT_TRACK, (int64_t)track);
    return opened;
}

static void close_event(const Sequence *sequence, Opened opened)
{
    protobuf_end(sequence->out, opened.event);
    protobuf_end(sequence->out, opened.packet);
}

static void add_number(GString *out, Key key, unsigned int field, int64_t number)
{
    size_t argument = protobuf_begin(out, EVENT_ARGUMENT);
    protobuf_number(out, ARGUMENT_NAME_ID, key);
    protobuf_number(out, field, number);
    protobuf_end(out, argument);
}

/* Takes `text`. */
static void add_text(GString *out, Key key, char *text)
{
    size_t argument = protobuf_begin(out, EVENT_ARGUMENT);
    protobuf_number(out, ARGUMENT_NAME_ID, key);
    protobuf_text(out, ARGUMENT_TEXT, text);
    protobuf_end(out, argument);
    g_free(text);
}

static void add_details(GString *out, EventKind kind, const Detail *detail)
{
    if (kind == KIND_KERNEL) {
        const uint32_t *grid = detail->kernel.grid;
        const uint32_t *block = detail->kernel.block;
        add_text(out, KEY_GRID, g_strdup_printf("%ux%ux%u", grid[0], grid[1], grid[2]));
        add_text(out, KEY_BLOCK, g_strdup_printf("%ux%ux%u", block[0], block[1], block[2]));
        add_number(out, KEY_REGISTERS, ARGUMENT_NUMBER, detail->kernel.registers);
        add_number(out, KEY_SHARED_BYTES, ARGUMENT_NUMBER, detail->kernel.shared_bytes);
    } else if (kind == KIND_COPY || kind == KIND_FILL) {
        add_number(out, KEY_BYTES, ARGUMENT_NUMBER, detail->memory.bytes);
    } else if (kind == KIND_PAGE_FAULT) {
        add_number(out, KEY_FAULTS, ARGUMENT_NUMBER, detail->faults.count);
    }
}

/* A flow has the id of the GPU work at which it ends. */
static void add_links(const Sequence *sequence, uint32_t event, EventKind kind)
{
    const NsysIndex *index = sequence->index;
    if (event_kind_lane(kind) == LANE_GPU && event_launcher(index, event) != NO_ID) {
        protobuf_fixed64(sequence->out, EVENT_FLOW_END, own_id(sequence, event));
    }
    for (size_t nth = 0; kind == KIND_CUDA_API && event_launched(index, event, nth) != NO_ID;
         nth++) {
        protobuf_fixed64(sequence->out, EVENT_FLOW,
                         own_id(sequence, event_launched(index, event, nth)));
    }
}

static void intern_name(Sequence *sequence, uint32_t id)
{
    const Name *name = index_name(sequence->index, id);
    size_t packet = begin_packet(sequence, FLAG_NEEDS_STATE);
    size_t interned = protobuf_begin(sequence->out, PACKET_INTERNED);
    g_autofree char *shown =
        censor_text(sequence->censor, index_text(sequence->index, name->short_text));
    intern(sequence->out, INTERNED_NAME, (int64_t)id + 1, shown);
    if (name->text != name->short_text) {
        g_autofree char *full =
            censor_text(sequence->censor, index_text(sequence->index, name->text));
        intern(sequence->out, INTERNED_ARGUMENT_TEXT, (int64_t)id + 1, full);
    }
    protobuf_end(sequence->out, interned);
    protobuf_end(sequence->out, packet);
    sequence->is_interned[id] = true;
}

void packets_begin_event(Sequence *sequence, uint64_t track, uint32_t event)
{
    const NsysIndex *index = sequence->index;
    GString *out = sequence->out;
    uint32_t name = event_name(index, event);
    EventKind kind = name_kind(index, name);
    if (!sequence->is_interned[name]) {
        intern_name(sequence, name);
    }
    Opened opened = open_event(sequence, track, TYPE_BEGIN, event_start(index, event));
    protobuf_number(out, EVENT_CATEGORY_ID, kind + 1);
    protobuf_number(out, EVENT_NAME_ID, (int64_t)name + 1);
    if (index_name(index, name)->text != index_name(index, name)->short_text) {
        add_number(out, KEY_FULL_NAME, ARGUMENT_TEXT_ID, (int64_t)name + 1);
    }
    add_details(out, kind, event_detail(index, event));
    add_links(sequence, event, kind);
    close_event(sequence, opened);
}

void packets_end_slice(Sequence *sequence, uint64_t track, int64_t end_ns)
{
    close_event(sequence, open_event(sequence, track, TYPE_END, end_ns));
}

void packets_add_on_cpu(Sequence *sequence, uint64_t track, ReportWindow span)
{
    Opened opened = open_event(sequence, track, TYPE_BEGIN, span.start_ns);
    protobuf_text(sequence->out, EVENT_CATEGORY, "on_cpu");
    protobuf_text(sequence->out, EVENT_NAME, "Running");
    close_event(sequence, opened);
    packets_end_slice(sequence, track, span.end_ns);
}

void packets_add_finding(Sequence *sequence, uint64_t track, const Finding *finding)
{
    g_autofree char *title = censor_text(sequence->censor, finding->title);
    Opened opened = open_event(sequence, track, TYPE_BEGIN, finding->place.start_ns);
    protobuf_text(sequence->out, EVENT_CATEGORY, "finding");
    protobuf_text(sequence->out, EVENT_NAME, title);
    add_text(sequence->out, KEY_MESSAGE, censor_text(sequence->censor, finding->message));
    add_text(sequence->out, KEY_FIX, censor_text(sequence->censor, finding->fix));
    close_event(sequence, opened);
    packets_end_slice(sequence, track, finding->place.end_ns);
}

void packets_add_value(Sequence *sequence, uint64_t track, int64_t time_ns, int64_t value)
{
    Opened opened = open_event(sequence, track, TYPE_COUNTER, time_ns);
    protobuf_number(sequence->out, EVENT_VALUE, value);
    close_event(sequence, opened);
}
