#include "report/index/thread_lanes.h"

#include "report/index/runs.h"

Lanes thread_lanes(const NsysIndex *index, uint32_t group, LaneKind kind)
{
    size_t shown = index->overview.shown_lanes;
    size_t low = 0;
    for (size_t high = shown; low < high;) {
        size_t middle = (low + high) / 2;
        if (index_lane(index, middle)->group < group) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Lanes lanes = {0};
    for (; low < shown && index_lane(index, low)->group == group; low++) {
        if (index_lane(index, low)->kind == kind && lanes.count++ == 0) {
            lanes.items = index_lane(index, low);
        }
    }
    return lanes;
}

const Thread *thread_of_group(const NsysIndex *index, uint32_t group)
{
    static const Thread none = {.group = NO_ID, .serves = NO_ID};
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        if (index_thread(index, i)->group == group) {
            return index_thread(index, i);
        }
    }
    return &none;
}

uint32_t run_event_at(const NsysIndex *index, Run run, int64_t time_ns)
{
    uint32_t next = run_seek(index, run, time_ns + 1, 0);
    return next > run.first && event_end(index, next - 1) > time_ns ? next - 1 : NO_ID;
}

WorkPlace work_place(const NsysIndex *index, uint32_t work)
{
    size_t gpus = 0;
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        gpus += lane->kind == LANE_GPU_BUSY;
        if (lane->kind == LANE_GPU && work - lane->run.first < lane->run.count) {
            return (WorkPlace){MAX(gpus, 1) - 1, lane->group};
        }
    }
    return (WorkPlace){0, NO_ID};
}
