/* An index as queries see it, whether mapped from a file or still being imported.
 * Its bytes may be damaged: nsys_open checks the lanes and the sections' sizes, and the accessors
 * here check all else, so queries go through them. */
#pragma once

#include "base/error.h"
#include "report/index/column.h"
#include "report/index/layout.h"
#include "report/window.h"

typedef struct {
    const void *items;
    size_t count;
} Section;

typedef struct NsysIndex NsysIndex;
struct NsysIndex {
    Overview overview;
    Section sections[SECTION_COUNT];
    Column columns[COLUMN_ID_COUNT];
    GBytes *bytes; /* The file; NULL during an import. */
};

/* The size of one of a section's items. */
size_t section_item_size(SectionId id);

/* How many items SECTION_LONGEST has for so many events. */
size_t index_longest_count(size_t events);

/* An item of a section, or NULL if `position` is out of range. */
const void *index_item(const NsysIndex *index, SectionId id, size_t position);

/* A text; "" for NO_ID. */
const char *index_text(const NsysIndex *index, TextId id);

/* The same, but NULL for NO_ID. */
const char *index_optional_text(const NsysIndex *index, TextId id);

/* These never fail: an id out of range gives a blank. */
const Name *index_name(const NsysIndex *index, uint32_t name);
const Detail *label_detail(const NsysIndex *index, uint32_t label);
const Group *index_group(const NsysIndex *index, size_t group);
const Thread *index_thread(const NsysIndex *index, size_t thread);
const Gpu *index_gpu(const NsysIndex *index, size_t gpu);
const Diagnostic *index_diagnostic(const NsysIndex *index, size_t diagnostic);
const Source *index_source(const NsysIndex *index, size_t source);

/* The whole report's statistics in one measure, the largest total first. */
typedef struct {
    const Row *items;
    size_t count;
} Rows;
Rows index_rows(const NsysIndex *index, Measure measure);

/* The call that launched a piece of GPU work, or NO_ID. */
uint32_t event_launcher(const NsysIndex *index, uint32_t event);

/* The `nth` piece of GPU work that a call launched, or NO_ID after the last. */
uint32_t event_launched(const NsysIndex *index, uint32_t call, size_t nth);

/* What an NVTX range launched; PROJECTION_NONE if nothing. */
#define PROJECTION_NONE ((Projection){TIME_MAX_NS, -TIME_MAX_NS, 0})
Projection event_projection(const NsysIndex *index, uint32_t range);

static inline size_t index_count(const NsysIndex *index, SectionId id)
{
    return index->sections[id].count;
}

/* Events have the ids below this. */
static inline size_t index_event_count(const NsysIndex *index)
{
    return index->columns[COLUMN_LABELS].count;
}

/* `lane` must be below the count of SECTION_LANES. */
static inline const Lane *index_lane(const NsysIndex *index, size_t lane)
{
    return (const Lane *)index->sections[SECTION_LANES].items + lane;
}

/* The events of the cells' lane; none if there is no such lane. */
static inline Run index_cells(const NsysIndex *index)
{
    bool any = index_count(index, SECTION_LANES) > 0 && index_lane(index, 0)->kind == LANE_CELL;
    return any ? index_lane(index, 0)->run : (Run){0, 0};
}

static inline bool lane_is_graph(const Lane *lane)
{
    return lane->kind == LANE_GPU_BUSY || lane->kind == LANE_CPU_BUSY || lane->kind == LANE_COUNTER;
}

static inline uint32_t run_end(Run run)
{
    return run.first + run.count;
}

static inline int64_t time_clamp(int64_t ns)
{
    return CLAMP(ns, -TIME_MAX_NS, TIME_MAX_NS);
}

/* For sorting: negative, zero or positive. */
static inline int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* A sum that stops at the largest value rather than overflow. `more` is not negative. */
static inline int64_t sum_capped(int64_t sum, int64_t more)
{
    int64_t result = 0;
    return __builtin_add_overflow(sum, more, &result) ? INT64_MAX : result;
}

/* `event` must come from one of the index's runs, or from a function above. The times of a bare
 * interval are read in the same way. */
static inline int64_t event_start(const NsysIndex *index, uint32_t event)
{
    return time_clamp(column_get(&index->columns[COLUMN_STARTS], event));
}

static inline int64_t duration_clamp(int64_t ns)
{
    return CLAMP(ns, 0, 2 * TIME_MAX_NS);
}

static inline int64_t event_duration(const NsysIndex *index, uint32_t event)
{
    return duration_clamp(column_get(&index->columns[COLUMN_DURATIONS], event));
}

static inline ReportWindow event_window(const NsysIndex *index, uint32_t event)
{
    int64_t start_ns = event_start(index, event);
    return (ReportWindow){start_ns, time_clamp(start_ns + event_duration(index, event))};
}

static inline int64_t event_end(const NsysIndex *index, uint32_t event)
{
    return event_window(index, event).end_ns;
}

static inline uint32_t event_label(const NsysIndex *index, uint32_t event)
{
    const Column *labels = &index->columns[COLUMN_LABELS];
    return event < labels->count ? (uint32_t)column_get(labels, event) : NO_ID;
}

/* What a bare interval says beside its times. */
static inline int64_t interval_value(const NsysIndex *index, uint32_t interval)
{
    const Column *values = &index->columns[COLUMN_VALUES];
    size_t position = interval - index_event_count(index);
    return position < values->count ? column_get(values, position) : 0;
}

/* Always below the count of SECTION_NAMES, which is never zero. */
static inline uint32_t label_name(const NsysIndex *index, uint32_t label)
{
    const Label *labels = index->sections[SECTION_LABELS].items;
    uint32_t name = label < index_count(index, SECTION_LABELS) ? labels[label].name : 0;
    return name < index_count(index, SECTION_NAMES) ? name : 0;
}

static inline uint32_t event_name(const NsysIndex *index, uint32_t event)
{
    return label_name(index, event_label(index, event));
}

static inline EventKind name_kind(const NsysIndex *index, uint32_t name)
{
    const Name *names = index->sections[SECTION_NAMES].items;
    bool sound = name < index_count(index, SECTION_NAMES) && names[name].kind < KIND_COUNT;
    return sound ? (EventKind)names[name].kind : KIND_MARK;
}

static inline EventKind event_kind(const NsysIndex *index, uint32_t event)
{
    return name_kind(index, event_name(index, event));
}

static inline const Detail *event_detail(const NsysIndex *index, uint32_t event)
{
    return label_detail(index, event_label(index, event));
}

/* How much of `span`, whose bounds are clamped times, lies in `window`. */
static inline int64_t window_overlap(ReportWindow window, ReportWindow span)
{
    int64_t start_ns = MAX(window.start_ns, span.start_ns);
    int64_t end_ns = MIN(window.end_ns, span.end_ns);
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

/* Whether `span` counts in `window`. An instant does where it lies. */
static inline bool window_meets(ReportWindow window, ReportWindow span)
{
    return window.start_ns < window.end_ns && span.start_ns < window.end_ns &&
           (span.end_ns > window.start_ns || span.start_ns >= window.start_ns);
}
