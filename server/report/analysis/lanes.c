#include "report/analysis/lanes.h"

#include "report/shape.h"

static GroupInfo describe_group(const NsysIndex *index, size_t id)
{
    static const char *const kinds[GROUP_KIND_COUNT] = {
        "cells", "gpu", "stream", "process", "thread", "page_faults", "counters", "counter"};
    const Group *group = index_group(index, id);
    return (GroupInfo){
        .id = (int64_t)id,
        .parent = group->parent < id ? (int64_t)group->parent : NO_NUMBER,
        .kind = kinds[group->kind % GROUP_KIND_COUNT],
        .label = index_text(index, group->label),
        .idle = group->idle != 0,
    };
}

LaneInfo lanes_describe(const NsysIndex *index, size_t id)
{
    const Lane *lane = index_lane(index, id);
    return (LaneInfo){
        .id = (int64_t)id,
        .group = lane->group,
        .kind = lane_kind_word(lane->kind),
        .label = lane_kind_title(lane->kind),
        .depth = lane->depth,
        .count = lane->run.count,
    };
}

LaneLayout lanes_lay_out(Pool *pool, const NsysIndex *index)
{
    LaneLayout layout = {pool_list(pool, sizeof(GroupInfo)), pool_list(pool, sizeof(LaneInfo))};
    for (size_t id = 0; id < index_count(index, SECTION_GROUPS); id++) {
        GroupInfo group = describe_group(index, id);
        g_array_append_val(layout.groups, group);
    }
    for (size_t id = 0; id < index->overview.shown_lanes; id++) {
        LaneInfo lane = lanes_describe(index, id);
        g_array_append_val(layout.lanes, lane);
    }
    return layout;
}
