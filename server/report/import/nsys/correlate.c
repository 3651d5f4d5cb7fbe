/* Ties GPU work to the calls that launched it: replaces the correlation ids in the draft's links
 * with the links that layout.h describes. */
#include "report/import/nsys/draft.h"
#include "report/index/sort.h"

#define EVENT_BITS 32

/* The events of one kind of lane that have a correlation id. */
typedef struct {
    uint64_t *keys; /* The id, and below it the event: sorted for each process. */
    Run *processes; /* Where each has its keys. */
} Correlated;

static void correlated_finish(Correlated *correlated)
{
    g_free(correlated->keys);
    g_free(correlated->processes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Correlated, correlated_finish)

static bool precedes(const void *left, const void *right)
{
    return *(const uint64_t *)left < *(const uint64_t *)right;
}

/* The keys of the lane's process, or NULL if the lane is not of `kind`. */
static Run *keys_for(const Draft *draft, const Correlated *correlated, const Lane *lane,
                     LaneKind kind)
{
    return lane->kind == kind
               ? &correlated->processes[g_array_index(draft->group_owners, uint32_t, lane->group)]
               : NULL;
}

/* Clears the links that it takes. */
static Correlated collect(Draft *draft, LaneKind kind)
{
    const NsysIndex *index = &draft->index;
    Correlated all = {.processes = g_new0(Run, draft->processes->len + 1)};
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        Run *keys = keys_for(draft, &all, index_lane(index, i), kind);
        if (keys) {
            keys[1].first += index_lane(index, i)->run.count;
        }
    }
    for (guint i = 0; i < draft->processes->len; i++) {
        all.processes[i + 1].first += all.processes[i].first;
    }
    all.keys = g_new(uint64_t, (size_t)all.processes[draft->processes->len].first + 1);
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        Run run = index_lane(index, i)->run;
        Run *keys = keys_for(draft, &all, index_lane(index, i), kind);
        for (uint32_t event = run.first; keys && event < run_end(run); event++) {
            if (draft->links[event] != NO_ID) {
                all.keys[run_end(*keys)] = ((uint64_t)draft->links[event] << EVENT_BITS) | event;
                keys->count++;
                draft->links[event] = NO_ID;
            }
        }
    }
    for (guint i = 0; i < draft->processes->len; i++) {
        sort_items(all.keys + all.processes[i].first, all.processes[i].count, sizeof(uint64_t),
                   precedes);
    }
    return all;
}

/* Where a driver call inside a runtime call shares its id, the outer one is the launcher. */
static void link_process(Draft *draft, const Correlated *work, const Correlated *calls,
                         guint process)
{
    ColumnBuilder *launched = &draft->columns[COLUMN_LAUNCHED];
    const uint64_t *call = calls->keys + calls->processes[process].first;
    const uint64_t *calls_end = call + calls->processes[process].count;
    Run pieces = work->processes[process];
    for (uint32_t i = pieces.first; i < run_end(pieces); i++) {
        uint64_t id = work->keys[i] >> EVENT_BITS;
        while (call < calls_end && *call >> EVENT_BITS < id) {
            call++;
        }
        if (call < calls_end && *call >> EVENT_BITS == id) {
            uint32_t launcher = (uint32_t)*call;
            uint32_t piece = (uint32_t)work->keys[i];
            draft->links[launcher] = MIN(draft->links[launcher], (uint32_t)launched->count);
            draft->links[piece] = launcher;
            column_builder_add(launched, piece);
        }
    }
}

void draft_link_launches(Draft *draft)
{
    g_auto(Correlated) work = collect(draft, LANE_GPU);
    g_auto(Correlated) calls = collect(draft, LANE_CUDA_API);
    for (guint process = 0; process < draft->processes->len; process++) {
        link_process(draft, &work, &calls, process);
    }
    draft_publish(draft);
}
