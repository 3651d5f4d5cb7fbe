#include "report/analysis/sets/set_lanes.h"

#include "report/shape.h"

/* For each group of a member, the position of the rank that shows it. What is no rank's, such as
 * the launcher, goes to the member's first; a GPU goes with its first stream that is a rank's. */
static uint32_t *assign_groups(const Job *job, uint32_t member)
{
    const NsysIndex *index = job_member(job, member)->subject.nsys;
    size_t count = index_count(index, SECTION_GROUPS);
    uint32_t *owners = g_new0(uint32_t, count + 1);
    memset(owners, UINT8_MAX, count * sizeof *owners);
    uint32_t first = NO_ID;
    for (uint32_t rank = 0; rank < job->ranks->len; rank++) {
        if (job_rank(job, rank)->member != member) {
            continue;
        }
        first = MIN(first, rank);
        for (uint32_t group = 0; group < count; group++) {
            uint32_t top = MIN(index_group(index, group)->parent, group);
            if (owners[top] == NO_ID && rank_owns_group(job, job_rank(job, rank), group)) {
                owners[top] = rank;
            }
        }
    }
    for (uint32_t group = 0; group < count; group++) {
        uint32_t top = MIN(index_group(index, group)->parent, group);
        owners[group] = owners[top] != NO_ID ? owners[top] : first;
    }
    return owners;
}

static void add_lane(SetLanes *lanes, LaneInfo lane, LaneOrigin origin)
{
    lane.id = lanes->layout.lanes->len;
    g_array_append_val(lanes->layout.lanes, lane);
    g_array_append_val(lanes->origins, origin);
}

static void add_rank(Pool *pool, SetLanes *lanes, uint32_t position)
{
    const Rank *rank = job_rank(lanes->job, position);
    GArray *groups = lanes->layout.groups;
    GroupInfo top = {
        .id = groups->len,
        .parent = NO_NUMBER,
        .kind = "rank",
        .label = rank->host ? pool_printf(pool, "Rank %d (%s)", (int)rank->number, rank->host)
                            : pool_printf(pool, "Rank %d", (int)rank->number),
    };
    g_array_append_val(groups, top);
    lanes->folded[position] = lanes->origins->len;
    add_lane(
        lanes,
        (LaneInfo){.group = top.id, .kind = "rank", .label = "Rank", .count = rank->arrivals->len},
        (LaneOrigin){position, NO_ID});

    g_autoptr(Pool) scratch = pool_create();
    const LaneLayout own = lanes_lay_out(scratch, rank_index(lanes->job, rank));
    g_autofree uint32_t *owners = assign_groups(lanes->job, rank->member);
    g_autofree int64_t *ids = g_new0(int64_t, own.groups->len + 1);
    for (guint i = 0; i < own.groups->len; i++) {
        GroupInfo group = g_array_index(own.groups, GroupInfo, i);
        if (owners[i] == position) {
            group.id = ids[i] = groups->len;
            group.parent = group.parent != NO_NUMBER ? ids[group.parent] : top.id;
            g_array_append_val(groups, group);
        }
    }
    for (uint32_t i = 0; i < own.lanes->len; i++) {
        LaneInfo lane = g_array_index(own.lanes, LaneInfo, i);
        if (lane.group < own.groups->len && owners[lane.group] == position) {
            lane.group = ids[lane.group];
            lanes->of_own[rank->member][i] = lanes->origins->len;
            add_lane(lanes, lane, (LaneOrigin){position, i});
        }
    }
}

SetLanes *set_lanes_lay_out(Pool *pool, const Job *job)
{
    SetLanes *lanes = pool_new(pool, SetLanes);
    *lanes = (SetLanes){
        .job = job,
        .grids = row_grids_create(pool, job),
        .layout = {pool_list(pool, sizeof(GroupInfo)), pool_list(pool, sizeof(LaneInfo))},
        .origins = pool_list(pool, sizeof(LaneOrigin)),
        .folded = pool_keep(pool, g_new0(uint32_t, job->ranks->len), g_free),
        .of_own =
            (uint32_t **)pool_keep(pool, (void *)g_new0(uint32_t *, job->members->len), g_free),
    };
    for (guint i = 0; i < job->members->len; i++) {
        const NsysIndex *index = job_member(job, i)->subject.nsys;
        if (index != NULL) {
            lanes->of_own[i] =
                pool_keep(pool, g_new0(uint32_t, index->overview.shown_lanes + 1), g_free);
        }
    }
    for (uint32_t i = 0; i < job->ranks->len; i++) {
        add_rank(pool, lanes, i);
    }
    return lanes;
}

int64_t set_lane_of(const SetLanes *lanes, uint32_t member, int64_t lane)
{
    const NsysIndex *index = job_member(lanes->job, member)->subject.nsys;
    return index != NULL && lane >= 0 && lane < index->overview.shown_lanes
               ? (int64_t)lanes->of_own[member][lane]
               : NO_NUMBER;
}
