/* Finds the GPU work that each NVTX range launched. */
#include "report/import/nsys/on_behalf.h"
#include "report/index/thread_lanes.h"

/* A call that launched something. */
typedef struct {
    ReportWindow call;
    Projection work;
} Launch;

/* Those of one lane, with a segment tree over blocks of them: leaves from `blocks` on, and node n
 * over 2n and 2n + 1. */
typedef struct {
    Launch *items;
    size_t count;
    Projection *tree;
    size_t blocks;
} Launches;

static Projection combine(Projection a, Projection b)
{
    return (Projection){MIN(a.start_ns, b.start_ns), MAX(a.end_ns, b.end_ns),
                        duration_clamp(a.gpu_ns + b.gpu_ns)};
}

static Projection project_call(const Draft *draft, uint32_t call)
{
    const NsysIndex *index = &draft->index;
    const Column *launched = &index->columns[COLUMN_LAUNCHED];
    Projection all = PROJECTION_NONE;
    for (size_t position = draft->links[call]; position < launched->count; position++) {
        uint32_t work = (uint32_t)column_get(launched, position);
        if (draft->links[work] != call) {
            break;
        }
        ReportWindow span = event_window(index, work);
        Projection piece = event_kind(index, work) == KIND_GRAPH
                               ? PROJECTION_NONE
                               : (Projection){span.start_ns, span.end_ns, 0};
        piece.gpu_ns = span.end_ns - span.start_ns;
        all = combine(all, piece);
    }
    return all;
}

static Projection combine_launches(const Launches *launches, size_t first, size_t end)
{
    Projection all = PROJECTION_NONE;
    for (size_t i = first; i < end; i++) {
        all = combine(all, launches->items[i].work);
    }
    return all;
}

static void launches_init(Launches *launches, const Draft *draft, Run calls)
{
    size_t most = MIN(calls.count, draft->index.columns[COLUMN_LAUNCHED].count);
    *launches = (Launches){.items = g_new0(Launch, most + 1)};
    for (uint32_t call = calls.first; call < run_end(calls); call++) {
        if (draft->links[call] != NO_ID) {
            launches->items[launches->count++] =
                (Launch){event_window(&draft->index, call), project_call(draft, call)};
        }
    }
    size_t blocks = launches->blocks = launches->count / BLOCK_SIZE;
    Projection *tree = launches->tree = g_new0(Projection, (2 * blocks) + 1);
    for (size_t block = 0; block < blocks; block++) {
        tree[blocks + block] =
            combine_launches(launches, block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE);
    }
    for (size_t node = MAX(blocks, 1) - 1; node > 0; node--) {
        tree[node] = combine(tree[2 * node], tree[(2 * node) + 1]);
    }
}

static void launches_finish(Launches *launches)
{
    g_free(launches->items);
    g_free(launches->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launches, launches_finish)

static Projection launches_query(const Launches *launches, size_t first, size_t end)
{
    size_t low = (first + BLOCK_SIZE - 1) / BLOCK_SIZE;
    size_t high = end / BLOCK_SIZE;
    if (low >= high) {
        return combine_launches(launches, first, end);
    }
    Projection all = combine(combine_launches(launches, first, low * BLOCK_SIZE),
                             combine_launches(launches, high * BLOCK_SIZE, end));
    for (low += launches->blocks, high += launches->blocks; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1) {
            all = combine(all, launches->tree[low++]);
        }
        if (high % 2 == 1) {
            all = combine(all, launches->tree[--high]);
        }
    }
    return all;
}

/* The first launch from `low` on whose call starts at or after `time_ns`. It is usually near. */
static size_t launches_seek(const Launches *launches, size_t low, int64_t time_ns)
{
    size_t high = low;
    for (size_t step = 1; high < launches->count && launches->items[high].call.start_ns < time_ns;
         step *= 2) {
        low = high + 1;
        high = MIN(high + step, launches->count);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (launches->items[middle].call.start_ns < time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Adds to each range of a lane the work of the calls that lie wholly inside it. Another thread's
 * work adds to its time but not to its bounds, which stay those of `nsys stats`. */
static void project_ranges(Draft *draft, Run ranges, const Launches *launches, bool on_behalf,
                           GArray *projections)
{
    size_t first = 0;
    for (uint32_t range = ranges.first; range < run_end(ranges); range++) {
        uint32_t *link = &draft->links[range];
        if (*link == NO_ID) {
            continue;
        }
        ReportWindow span = event_window(&draft->index, range);
        first = launches_seek(launches, first, span.start_ns);
        size_t end = launches_seek(launches, first, span.end_ns + 1);
        if (end > first && launches->items[end - 1].call.end_ns > span.end_ns) {
            end--;
        }
        Projection work = launches_query(launches, first, end);
        if (on_behalf) {
            work = (Projection){PROJECTION_NONE.start_ns, PROJECTION_NONE.end_ns, work.gpu_ns};
        }
        if (work.gpu_ns == 0 && work.start_ns > work.end_ns) {
            continue;
        }
        if (*link == 0) {
            *link = projections->len;
            g_array_append_val(projections, work);
        } else {
            Projection *sum = &g_array_index(projections, Projection, *link);
            *sum = combine(*sum, work);
        }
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

static void project_thread(Draft *draft, const Thread *thread, const GPtrArray *groups,
                           GArray *projections)
{
    const NsysIndex *index = &draft->index;
    const GArray *own = groups->pdata[thread->group];
    const GArray *served =
        thread->serves == NO_ID ? NULL : groups->pdata[index_thread(index, thread->serves)->group];
    Lanes calls = thread_lanes(index, thread->group, LANE_CUDA_API);
    for (size_t i = 0; i < calls.count && (own->len > 0 || served); i++) {
        g_auto(Launches) launches;
        launches_init(&launches, draft, calls.items[i].run);
        for (guint depth = 0; depth < own->len; depth++) {
            project_ranges(draft, g_array_index(own, Run, depth), &launches, false, projections);
        }
        for (guint depth = 0; served && depth < served->len; depth++) {
            project_ranges(draft, g_array_index(served, Run, depth), &launches, true, projections);
        }
    }
}

void draft_link_ranges(Draft *draft)
{
    const NsysIndex *index = &draft->index;
    g_autoptr(GArray) projections = g_array_new(FALSE, FALSE, sizeof(Projection));
    /* Ranges start with the link 0, which is this projection of nothing. */
    g_array_append_vals(projections, &PROJECTION_NONE, 1);
    g_autoptr(GPtrArray) groups = ranges_by_group(index);
    draft_find_served(draft);
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        project_thread(draft, index_thread(index, i), groups, projections);
    }
    for (guint i = 0; i < projections->len; i++) {
        const Projection *work = &g_array_index(projections, Projection, i);
        column_builder_add(&draft->columns[COLUMN_PROJECTION_STARTS], work->start_ns);
        column_builder_add(&draft->columns[COLUMN_PROJECTION_ENDS], work->end_ns);
        column_builder_add(&draft->columns[COLUMN_PROJECTION_TIMES], work->gpu_ns);
    }
    draft_publish(draft);
}
