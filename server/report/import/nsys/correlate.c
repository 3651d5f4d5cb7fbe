/* Replaces the correlation ids in SECTION_LINKS with the links that layout.h describes. */
#include "report/import/nsys/draft.h"
#include "report/index/runs.h"

static const Projection no_work = {INT64_MAX, INT64_MIN, 0};

static uint32_t *links_of(Draft *draft)
{
    return (uint32_t *)draft->sections[SECTION_LINKS]->data;
}

/* The events of one kind of lane that have a correlation id, sorted by process and id: the key is
 * in both times, and the event in `label`. Clears their links. */
static GArray *collect_correlated(Draft *draft, LaneKind kind)
{
    GArray *keyed = spans_create();
    uint32_t *links = links_of(draft);
    for (size_t i = 0; i < index_count(&draft->index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(&draft->index, i);
        int64_t process = g_array_index(draft->group_owners, uint32_t, lane->group);
        for (uint32_t event = lane->run.first; lane->kind == kind && event < run_end(lane->run);
             event++) {
            if (links[event] != NO_ID) {
                int64_t key = (process << 32) | links[event];
                spans_add(keyed, (Span){key, key, event, 0});
                links[event] = NO_ID;
            }
        }
    }
    spans_sort(keyed);
    return keyed;
}

/* Where a driver call inside a runtime call shares its id, the outer one is the launcher. */
static void link_launches(Draft *draft)
{
    g_autoptr(GArray) work = collect_correlated(draft, LANE_GPU);
    g_autoptr(GArray) calls = collect_correlated(draft, LANE_CUDA_API);
    GArray *launched = draft->sections[SECTION_LAUNCHED];
    uint32_t *links = links_of(draft);
    guint next = 0;
    for (guint i = 0; i < work->len; i++) {
        const Span *piece = spans_at(work, i);
        while (next < calls->len && spans_at(calls, next)->start_ns < piece->start_ns) {
            next++;
        }
        if (next < calls->len && spans_at(calls, next)->start_ns == piece->start_ns) {
            uint32_t call = spans_at(calls, next)->label;
            links[call] = MIN(links[call], launched->len);
            links[piece->label] = call;
            g_array_append_val(launched, piece->label);
        }
    }
    draft_publish(draft);
}

static Projection combine(Projection a, Projection b)
{
    return (Projection){MIN(a.start_ns, b.start_ns), MAX(a.end_ns, b.end_ns),
                        sum_capped(a.gpu_ns, b.gpu_ns)};
}

static Projection project_call(const NsysIndex *index, uint32_t call)
{
    Projection all = no_work;
    uint32_t work = NO_ID;
    for (size_t nth = 0; (work = event_launched(index, call, nth)) != NO_ID; nth++) {
        Projection piece = {event_start(index, work), event_end(index, work),
                            event_duration(index, work)};
        if (event_kind(index, work) == KIND_GRAPH) {
            piece = (Projection){no_work.start_ns, no_work.end_ns, piece.gpu_ns};
        }
        all = combine(all, piece);
    }
    return all;
}

/* A segment tree over the calls of a lane: leaves from `count` on, and node n over 2n and 2n + 1.
 */
static Projection *build_tree(const NsysIndex *index, Run calls)
{
    size_t count = calls.count;
    Projection *tree = g_new(Projection, 2 * count);
    for (uint32_t i = 0; i < count; i++) {
        tree[count + i] = project_call(index, calls.first + i);
    }
    for (size_t node = count - 1; node > 0; node--) {
        tree[node] = combine(tree[2 * node], tree[(2 * node) + 1]);
    }
    return tree;
}

static Projection query_tree(const Projection *tree, size_t count, size_t first, size_t end)
{
    Projection all = no_work;
    for (first += count, end += count; first < end; first /= 2, end /= 2) {
        if (first % 2 == 1) {
            all = combine(all, tree[first++]);
        }
        if (end % 2 == 1) {
            all = combine(all, tree[--end]);
        }
    }
    return all;
}

/* Adds to each range of a lane the work of the calls that lie wholly inside it. */
static void project_ranges(Draft *draft, Run ranges, Run calls, const Projection *tree)
{
    const NsysIndex *index = &draft->index;
    GArray *projections = draft->sections[SECTION_PROJECTIONS];
    uint32_t *links = links_of(draft);
    uint32_t first = calls.first;
    for (uint32_t range = ranges.first; range < run_end(ranges); range++) {
        if (links[range] == NO_ID) {
            continue;
        }
        int64_t end_ns = event_end(index, range);
        first = run_seek(index, calls, event_start(index, range), first - calls.first);
        uint32_t end = run_seek(index, calls, end_ns + 1, first - calls.first);
        if (end > first && event_end(index, end - 1) > end_ns) {
            end--;
        }
        Projection work = query_tree(tree, calls.count, first - calls.first, end - calls.first);
        if (work.gpu_ns == 0 && work.start_ns > work.end_ns) {
            continue;
        }
        if (links[range] == 0) {
            links[range] = projections->len;
            g_array_append_val(projections, no_work);
        }
        Projection *sum = &g_array_index(projections, Projection, links[range]);
        *sum = combine(*sum, work);
    }
}

/* The NVTX lanes of each group: an array of Run. */
static GPtrArray *ranges_by_group(const NsysIndex *index)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < index_count(index, SECTION_GROUPS); i++) {
        g_ptr_array_add(groups, g_array_new(FALSE, FALSE, sizeof(Run)));
    }
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        if (lane->kind == LANE_NVTX) {
            g_array_append_val((GArray *)groups->pdata[lane->group], lane->run);
        }
    }
    return groups;
}

static void link_ranges(Draft *draft)
{
    const NsysIndex *index = &draft->index;
    /* Ranges start with the link 0, which is this projection of nothing. */
    g_array_append_val(draft->sections[SECTION_PROJECTIONS], no_work);
    g_autoptr(GPtrArray) groups = ranges_by_group(index);
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *calls = index_lane(index, i);
        const GArray *ranges = groups->pdata[calls->group];
        if (calls->kind == LANE_CUDA_API && ranges->len > 0) {
            g_autofree Projection *tree = build_tree(index, calls->run);
            for (guint depth = 0; depth < ranges->len; depth++) {
                project_ranges(draft, g_array_index(ranges, Run, depth), calls->run, tree);
            }
        }
    }
    draft_publish(draft);
}

void draft_link(Draft *draft)
{
    link_launches(draft);
    link_ranges(draft);
}
