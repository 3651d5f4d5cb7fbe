#include "report/index/kinds.h"

#define EVENT_ON_THREAD(name, word, timed, ...) {word, timed, LANE_##name},
#define EVENT_IN_LANE(name, word, timed, reader, lane) {word, timed, LANE_##lane},
static const struct {
    const char *word;
    bool timed;
    LaneKind lane;
} events[KIND_COUNT] = {FOR_EACH_EVENT_KIND(EVENT_ON_THREAD, EVENT_IN_LANE)};

#define LANE_ON_THREAD(name, word, timed, reader, title) [LANE_##name] = {word, title},
static const struct {
    const char *word;
    const char *title;
} lanes[LANE_KIND_COUNT] = {[LANE_CELL] = {"cell", "Cells"},
                            [LANE_GPU_BUSY] = {"gpu_busy", "Busy"},
                            [LANE_GPU] = {"gpu", "GPU work"},
                            [LANE_PAGE_FAULT] = {"page_fault", "Page faults"},
                            [LANE_COUNTER] = {"counter", "Counter"},
                            [LANE_CPU_BUSY] = {"cpu_busy", "CPU"},
                            FOR_EACH_EVENT_KIND(LANE_ON_THREAD, AS_NOTHING)};

const char *event_kind_word(EventKind kind)
{
    return events[kind].word;
}

bool event_kind_is_timed(EventKind kind)
{
    return events[kind].timed;
}

LaneKind event_kind_lane(EventKind kind)
{
    return events[kind].lane;
}

const char *lane_kind_word(LaneKind kind)
{
    return lanes[kind].word;
}

const char *lane_kind_title(LaneKind kind)
{
    return lanes[kind].title;
}
