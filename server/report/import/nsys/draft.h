/* An index in the making. The readers fill its tracks from the export; draft_arrange moves them
 * into lanes; the later steps add sections, and see those before them through `index`. */
#pragma once

#include "report/import/nsys/export_db.h"
#include "report/import/nsys/memo.h"
#include "report/index/index.h"
#include "report/index/spans.h"

/* A globalTid is the machine, then 24 bits each for the process and the thread. */
#define ID_FIELD_BITS 24
#define ID_FIELD_MASK ((1U << ID_FIELD_BITS) - 1)
#define ANY_PROCESS (-1)

/* A track is a GArray of Span. On a stream and in LANE_CUDA_API, a span's link is its correlation
 * id. In LANE_NVTX it is 0, or NO_ID if the range ended on another thread; elsewhere NO_ID. */
typedef struct {
    int64_t id;       /* The export's globalTid. */
    uint32_t process; /* A position in `processes`. */
    TextId name;
    GArray *events[LANE_KIND_COUNT]; /* From LANE_FIRST_OF_THREAD on. */
    /* As in Thread. Until draft_pair_switches, `on_cpu` holds context switches. */
    ReportWindow observed;
    GArray *on_cpu;
    GArray *runnable;
    GArray *samples;
    GArray *python_samples;
    GArray *backtraces;
} DraftThread;

/* A bare interval keeps its value in place of a label and a link. */
static inline void span_set_value(Span *span, int64_t value)
{
    span->label = (uint32_t)value;
    span->link = (uint32_t)((uint64_t)value >> 32);
}

static inline int64_t span_value(const Span *span)
{
    return (int64_t)(((uint64_t)span->link << 32) | span->label);
}

/* A sample's value is its call site, or -1 for none, which packs better than NO_ID. */
static inline void span_set_site(Span *span, uint32_t site)
{
    span_set_value(span, site == NO_ID ? -1 : (int64_t)site);
}

typedef struct {
    uint32_t pid;
    TextId name;
    uint32_t rank; /* As in Group. */
} DraftProcess;

typedef struct {
    int64_t device;
    int64_t id;
    uint32_t process;
    TextId device_name;
    int64_t machine_device;
    GArray *work;
} DraftStream;

typedef struct {
    int64_t device; /* CUDA's number, or NO_DEVICE for the CPU. */
    GArray *faults;
} DraftFaults;

typedef struct {
    ExportDb *db; /* Also keeps the import's first failure. */
    const ReportSource *source;
    Recording recording;
    int64_t losses[LOSS_COUNT];
    int64_t event_count;
    int64_t last_end_ns;

    GArray *cells; /* Of Span. */
    GPtrArray *threads;
    GPtrArray *streams;
    GPtrArray *faults;     /* Of DraftFaults. */
    GPtrArray *counters;   /* The track of each one in SECTION_COUNTERS. */
    GArray *sample_stacks; /* From the reader of native stacks to that of samples. */
    GArray *processes;
    GArray *group_owners; /* uint32_t: the process of each stream's and thread's group. */

    GStrv named_tables; /* By the running reader. */
    DraftThread *last_thread;
    DraftStream *last_stream;
    int64_t last_stream_key[3];
    Memo *own_threads;     /* By globalTid: 0 for those of Cellsight. */
    Memo *machine_devices; /* By pid or ANY_PROCESS, and CUDA's number. */
    Memo *thread_ids;
    Memo *stream_ids;
    Memo *process_ids;
    Memo *text_ids;
    Memo *name_ids;
    Memo *frame_ids;
    Memo *call_site_ids;

    uint32_t *links; /* Of each event, from draft_arrange until they are final. */
    ColumnBuilder columns[COLUMN_ID_COUNT];
    GArray *sections[SECTION_PACKS];
    NsysIndex index;
} Draft;

void draft_init(Draft *draft, ExportDb *db, const ReportSource *source);
void draft_finish(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_finish)

/* Makes `index` show the sections and columns as they are now. Adding to one may move it. */
void draft_publish(Draft *draft);

/* export_db_scan, for a table that the running reader has named. */
void draft_scan(Draft *draft, const char *table, const char *columns, RowVisitor visit, void *data);

/* Stores a text once, as valid UTF-8 and cut to a sane length. NO_ID for NULL. With too many
 * texts the import fails, and this gives the blank one. */
TextId draft_text(Draft *draft, const char *text);

/* The same for a whole source, which may be far longer than a name. */
TextId draft_source_text(Draft *draft, const char *text);

/* A stored text, valid until the next is stored; "" for NO_ID. */
const char *draft_text_at(const Draft *draft, TextId id);

/* The name of that kind and text, made at its first use, with `short_text` if that is not NULL. */
uint32_t draft_name(Draft *draft, EventKind kind, const char *text, const char *short_text,
                    bool start_end);

/* A new label. `detail` may be NULL. */
uint32_t draft_label(Draft *draft, uint32_t name, const Detail *detail);

/* The text with an id of StringIds, or a stand-in, which counts as a loss. */
const char *draft_string(Draft *draft, int64_t id);

/* The ids of a frame and of a call site, made at their first use. */
uint32_t draft_frame(Draft *draft, const Frame *frame);
uint32_t draft_call_site(Draft *draft, uint32_t caller, uint32_t frame);

static inline uint32_t draft_site_caller(const Draft *draft, uint32_t site)
{
    return g_array_index(draft->sections[SECTION_CALL_SITES], CallSite, site).caller;
}

/* Valid until the next frame is made. */
static inline const Frame *draft_site_frame(const Draft *draft, uint32_t site)
{
    uint32_t frame = g_array_index(draft->sections[SECTION_CALL_SITES], CallSite, site).frame;
    return &g_array_index(draft->sections[SECTION_FRAMES], Frame, frame);
}

/* These three make what they do not find. `global_id` is a globalPid or a globalTid. A thread of
 * Cellsight's own is NULL, and all that it did must be dropped. */
uint32_t draft_process(Draft *draft, int64_t global_id);
DraftThread *draft_thread(Draft *draft, Value global_id);
DraftStream *draft_stream(Draft *draft, int64_t global_id, int64_t device, int64_t stream);

static inline bool draft_is_own_thread(const Draft *draft, Value global_id)
{
    return *memo_pair(draft->own_threads, value_int(global_id, 0), 0) != NO_ID;
}

/* The machine's number for the GPU that a process knows by CUDA's number `device`. */
int64_t draft_machine_device(const Draft *draft, uint32_t pid, int64_t device);

static inline const DraftProcess *draft_process_at(const Draft *draft, uint32_t process)
{
    return &g_array_index(draft->processes, DraftProcess, process);
}

/* Sets a span's times from two values, mending a bad end. False if the event must be dropped. */
bool draft_exported_times(Draft *draft, Value start, Value end, Span *span);

/* Cuts off the part of a span that lies before the capture. False if nothing is left. */
static inline bool draft_clip(const Draft *draft, Span *span)
{
    int64_t first_ns = draft->recording.first_ns;
    bool inside = span->start_ns >= first_ns || span->end_ns > first_ns;
    span->start_ns = MAX(span->start_ns, first_ns);
    return inside;
}

/* Both of these, as any event needs. */
static inline bool draft_times(Draft *draft, Value start, Value end, Span *span)
{
    return draft_exported_times(draft, start, end, span) && draft_clip(draft, span);
}

/* When the recording ended; if the export does not say, the last event so far. */
static inline int64_t draft_end(const Draft *draft)
{
    return draft->recording.duration_ns ? draft->recording.duration_ns : draft->last_end_ns;
}

/* Adds an event to a track, or fails the reading if there are too many. */
void draft_add(Draft *draft, GArray *track, Span span);

/* False, and the import fails, if a report with that many events is past the limit. */
bool draft_check_count(Draft *draft, int64_t event_count);

/* Replaces a thread's context switches with its times on a core, and gives their sum. */
int64_t draft_pair_switches(const Draft *draft, DraftThread *thread);

/* Turns the tracks into groups, lanes, threads and columns. */
void draft_arrange(Draft *draft);

/* Its part for the counters: adds their groups and their lanes, which have no runs yet. */
void draft_arrange_counters(Draft *draft);

/* These tie GPU work to the calls that launched it, and then to the NVTX ranges around those. */
void draft_link_launches(Draft *draft);
void draft_link_ranges(Draft *draft);
