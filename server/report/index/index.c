#include "report/index/index.h"

size_t section_item_size(SectionId id)
{
    static const size_t sizes[SECTION_COUNT] = {
        [SECTION_STARTS] = sizeof(int64_t),
        [SECTION_ENDS] = sizeof(int64_t),
        [SECTION_EVENT_LABELS] = sizeof(uint32_t),
        [SECTION_LINKS] = sizeof(uint32_t),
        [SECTION_LAUNCHED] = sizeof(uint32_t),
        [SECTION_PROJECTIONS] = sizeof(Projection),
        [SECTION_BUSY_BEFORE] = sizeof(uint64_t),
        [SECTION_LONGEST] = sizeof(Longest),
        [SECTION_TEXTS] = 1,
        [SECTION_NAMES] = sizeof(Name),
        [SECTION_LABELS] = sizeof(Label),
        [SECTION_DETAILS] = sizeof(Detail),
        [SECTION_LANES] = sizeof(Lane),
        [SECTION_GROUPS] = sizeof(Group),
        [SECTION_THREADS] = sizeof(Thread),
        [SECTION_ROWS + MEASURE_TIME] = sizeof(Row),
        [SECTION_ROWS + MEASURE_BYTES] = sizeof(Row),
        [SECTION_ROWS + MEASURE_PROJECTION] = sizeof(Row),
        [SECTION_GPUS] = sizeof(Gpu),
        [SECTION_DIAGNOSTICS] = sizeof(Diagnostic),
        [SECTION_SOURCES] = sizeof(Source),
    };
    return sizes[id];
}

size_t index_longest_count(size_t events)
{
    size_t total = 0;
    for (size_t level = events / BLOCK_SIZE; level > 0; level /= BLOCK_SIZE) {
        total += level;
    }
    return total;
}

const char *event_kind_word(EventKind kind)
{
    static const char *const words[KIND_COUNT] = {
        "cell",   "kernel", "copy", "fill",     "graph",
        "python", "nvtx",   "mark", "cuda_api", "os_runtime",
    };
    return words[kind];
}

const char *lane_kind_word(LaneKind kind)
{
    static const char *const words[LANE_KIND_COUNT] = {
        "cell", "gpu_busy", "gpu", "cpu_busy", "python", "nvtx", "cuda_api", "os_runtime",
    };
    return words[kind];
}

/* An item, or NULL if `position` is out of range. */
static const void *item_at(const NsysIndex *index, SectionId id, size_t position)
{
    const Section *section = &index->sections[id];
    if (position >= section->count) {
        return NULL;
    }
    return (const char *)section->items + (position * section_item_size(id));
}

const char *index_text(const NsysIndex *index, TextId id)
{
    const char *text = item_at(index, SECTION_TEXTS, id);
    return text ? text : "";
}

const char *index_optional_text(const NsysIndex *index, TextId id)
{
    return item_at(index, SECTION_TEXTS, id);
}

const Name *index_name(const NsysIndex *index, uint32_t name)
{
    const Name *item = item_at(index, SECTION_NAMES, name);
    return item ? item : index->sections[SECTION_NAMES].items;
}

const Detail *label_detail(const NsysIndex *index, uint32_t label)
{
    static const Detail blank;
    const Label *item = item_at(index, SECTION_LABELS, label);
    const Detail *detail = item ? item_at(index, SECTION_DETAILS, item->detail) : NULL;
    return detail ? detail : &blank;
}

/* The event that an item of a section of ids names, or NO_ID. */
static uint32_t event_at(const NsysIndex *index, SectionId id, size_t position)
{
    const uint32_t *event = item_at(index, id, position);
    return event && *event < index_count(index, SECTION_LINKS) ? *event : NO_ID;
}

uint32_t event_launcher(const NsysIndex *index, uint32_t event)
{
    return event_at(index, SECTION_LINKS, event);
}

uint32_t event_launched(const NsysIndex *index, uint32_t call, size_t nth)
{
    size_t position = ((const uint32_t *)index->sections[SECTION_LINKS].items)[call];
    uint32_t first = event_at(index, SECTION_LAUNCHED, position);
    if (first == NO_ID || nth == 0) {
        return first;
    }
    uint32_t work = event_at(index, SECTION_LAUNCHED, position + nth);
    return event_launcher(index, work) == event_launcher(index, first) ? work : NO_ID;
}

Projection event_projection(const NsysIndex *index, uint32_t range)
{
    const uint32_t *links = index->sections[SECTION_LINKS].items;
    const Projection *work = item_at(index, SECTION_PROJECTIONS, links[range]);
    return work ? (Projection){time_clamp(work->start_ns), time_clamp(work->end_ns),
                               MAX(work->gpu_ns, 0)}
                : PROJECTION_NONE;
}

Rows index_rows(const NsysIndex *index, Measure measure)
{
    const Section *rows = &index->sections[SECTION_ROWS + measure];
    return (Rows){rows->items, rows->count};
}

const Group *index_group(const NsysIndex *index, size_t group)
{
    static const Group blank;
    const Group *item = item_at(index, SECTION_GROUPS, group);
    return item ? item : &blank;
}

const Thread *index_thread(const NsysIndex *index, size_t thread)
{
    static const Thread blank;
    const Thread *item = item_at(index, SECTION_THREADS, thread);
    return item ? item : &blank;
}

const Gpu *index_gpu(const NsysIndex *index, size_t gpu)
{
    static const Gpu blank;
    const Gpu *item = item_at(index, SECTION_GPUS, gpu);
    return item ? item : &blank;
}

const Diagnostic *index_diagnostic(const NsysIndex *index, size_t diagnostic)
{
    static const Diagnostic blank;
    const Diagnostic *item = item_at(index, SECTION_DIAGNOSTICS, diagnostic);
    return item ? item : &blank;
}

const Source *index_source(const NsysIndex *index, size_t source)
{
    static const Source blank;
    const Source *item = item_at(index, SECTION_SOURCES, source);
    return item ? item : &blank;
}
