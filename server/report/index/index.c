#include "report/index/index.h"

size_t section_item_size(SectionId id)
{
    static const size_t sizes[SECTION_PACKS] = {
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
        [SECTION_FRAMES] = sizeof(Frame),
        [SECTION_CALL_SITES] = sizeof(CallSite),
        [SECTION_COUNTERS] = sizeof(Counter),
        [SECTION_ENVIRONMENT] = sizeof(EnvironmentDigest),
    };
    if (id < SECTION_PACKS) {
        return sizes[id];
    }
    return id < SECTION_WORDS ? sizeof(Pack) : sizeof(uint64_t);
}

size_t index_longest_count(size_t events)
{
    size_t total = 0;
    for (size_t level = events / BLOCK_SIZE; level > 0; level /= BLOCK_SIZE) {
        total += level;
    }
    return total;
}

const void *index_item(const NsysIndex *index, SectionId id, size_t position)
{
    const Section *section = &index->sections[id];
    if (position >= section->count) {
        return NULL;
    }
    return (const char *)section->items + (position * section_item_size(id));
}

const char *index_text(const NsysIndex *index, TextId id)
{
    const char *text = index_item(index, SECTION_TEXTS, id);
    return text ? text : "";
}

const char *index_optional_text(const NsysIndex *index, TextId id)
{
    return index_item(index, SECTION_TEXTS, id);
}

const Name *index_name(const NsysIndex *index, uint32_t name)
{
    const Name *item = index_item(index, SECTION_NAMES, name);
    return item ? item : index->sections[SECTION_NAMES].items;
}

const Detail *label_detail(const NsysIndex *index, uint32_t label)
{
    static const Detail blank;
    const Label *item = index_item(index, SECTION_LABELS, label);
    const Detail *detail = item ? index_item(index, SECTION_DETAILS, item->detail) : NULL;
    return detail ? detail : &blank;
}

/* A position that a column holds, or NO_ID if either is out of range. */
static uint32_t position_at(const NsysIndex *index, ColumnId id, size_t position, size_t bound)
{
    const Column *column = &index->columns[id];
    if (position >= column->count) {
        return NO_ID;
    }
    uint64_t found = (uint64_t)column_get(column, position) - (id == COLUMN_LINKS);
    return found < bound ? (uint32_t)found : NO_ID;
}

uint32_t event_launcher(const NsysIndex *index, uint32_t event)
{
    return position_at(index, COLUMN_LINKS, event, index_event_count(index));
}

uint32_t event_launched(const NsysIndex *index, uint32_t call, size_t nth)
{
    size_t first = position_at(index, COLUMN_LINKS, call, NO_ID);
    uint32_t work = position_at(index, COLUMN_LAUNCHED, first + nth, index_event_count(index));
    return nth == 0 || event_launcher(index, work) == call ? work : NO_ID;
}

Projection event_projection(const NsysIndex *index, uint32_t range)
{
    const Column *columns = index->columns;
    uint32_t position =
        position_at(index, COLUMN_LINKS, range, columns[COLUMN_PROJECTION_STARTS].count);
    if (position == NO_ID) {
        return PROJECTION_NONE;
    }
    return (Projection){time_clamp(column_get(&columns[COLUMN_PROJECTION_STARTS], position)),
                        time_clamp(column_get(&columns[COLUMN_PROJECTION_ENDS], position)),
                        duration_clamp(column_get(&columns[COLUMN_PROJECTION_TIMES], position))};
}

Rows index_rows(const NsysIndex *index, Measure measure)
{
    const Section *rows = &index->sections[SECTION_ROWS + measure];
    return (Rows){rows->items, rows->count};
}

const Group *index_group(const NsysIndex *index, size_t group)
{
    static const Group blank;
    const Group *item = index_item(index, SECTION_GROUPS, group);
    return item ? item : &blank;
}

const Thread *index_thread(const NsysIndex *index, size_t thread)
{
    static const Thread blank;
    const Thread *item = index_item(index, SECTION_THREADS, thread);
    return item ? item : &blank;
}

const Gpu *index_gpu(const NsysIndex *index, size_t gpu)
{
    static const Gpu blank;
    const Gpu *item = index_item(index, SECTION_GPUS, gpu);
    return item ? item : &blank;
}

const Diagnostic *index_diagnostic(const NsysIndex *index, size_t diagnostic)
{
    static const Diagnostic blank;
    const Diagnostic *item = index_item(index, SECTION_DIAGNOSTICS, diagnostic);
    return item ? item : &blank;
}

const Source *index_source(const NsysIndex *index, size_t source)
{
    static const Source blank;
    const Source *item = index_item(index, SECTION_SOURCES, source);
    return item ? item : &blank;
}
