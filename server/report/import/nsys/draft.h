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

/* The kinds of a thread's events. */
typedef enum {
    TRACK_PYTHON,
    TRACK_NVTX,     /* A span's link is 0, or NO_ID if it ended on another thread. */
    TRACK_CUDA_API, /* A span's link is its correlation id, here and on streams. */
    TRACK_OS_RUNTIME,
    TRACK_SWITCHES, /* Instants, whose label says whether the thread got a core or left it. */
    TRACK_SAMPLES,  /* Instants. */
    TRACK_COUNT,
} Track;

typedef struct {
    int64_t id;       /* The export's globalTid. */
    uint32_t process; /* A position in `processes`. */
    TextId name;
    GArray *tracks[TRACK_COUNT];
} DraftThread;

typedef struct {
    uint32_t pid;
    TextId name;
} DraftProcess;

typedef struct {
    int64_t device;
    int64_t id;
    uint32_t process;
    TextId device_name;
    GArray *work;
} DraftStream;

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
    GArray *processes;
    GArray *group_owners; /* uint32_t: the process of each stream's and thread's group. */

    DraftThread *last_thread;
    Memo *thread_ids;
    Memo *stream_ids;
    Memo *process_ids;
    Memo *text_ids;
    Memo *name_ids;

    GArray *sections[SECTION_COUNT];
    NsysIndex index;
} Draft;

void draft_init(Draft *draft, ExportDb *db, const ReportSource *source);
void draft_finish(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_finish)

/* Makes `index` show the sections as they are now. Adding to a section may move it. */
void draft_publish(Draft *draft);

/* Replaces a section with `items`, which it takes, and publishes. */
void draft_set_section(Draft *draft, SectionId id, GArray *items);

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

/* These three make what they do not find. `global_id` is a globalPid or a globalTid. */
uint32_t draft_process(Draft *draft, int64_t global_id);
DraftThread *draft_thread(Draft *draft, int64_t global_id);
DraftStream *draft_stream(Draft *draft, int64_t global_id, int64_t device, int64_t stream);

static inline const DraftProcess *draft_process_at(const Draft *draft, uint32_t process)
{
    return &g_array_index(draft->processes, DraftProcess, process);
}

/* An exported time as report time. False if it is no time that this report could hold. */
bool draft_time(const Draft *draft, sqlite3_value *value, int64_t *time_ns);

/* Sets a span's times from two values, mending a bad end. False if the event must be dropped. */
bool draft_times(Draft *draft, sqlite3_value *start, sqlite3_value *end, Span *span);

/* Adds an event to a track, or fails the reading if there are too many. */
void draft_add(Draft *draft, GArray *track, Span span);

/* False, and the import fails, if a report with that many events is past the limit. */
bool draft_check_count(Draft *draft, int64_t event_count);

/* The readers, in the order in which they must run. */
void draft_read_recording(Draft *draft);
void draft_read_gpu_work(Draft *draft);
void draft_read_devices(Draft *draft);
void draft_read_threads(Draft *draft);
void draft_read_nvtx(Draft *draft);
void draft_read_cells(Draft *draft);
void draft_read_owner_names(Draft *draft);

/* Turns the tracks into groups, lanes, threads and the event columns. */
void draft_arrange(Draft *draft);

/* Ties GPU work to the calls that launched it, and to the NVTX ranges around those. */
void draft_link(Draft *draft);
