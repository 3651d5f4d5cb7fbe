/* Steps that an NVTX range marks. */
#include "report/analysis/gpu/named_spans.h"
#include "report/analysis/gpu/step_sources.h"
#include "report/index/runs.h"
#include "report/index/thread_lanes.h"

/* Ranges that hold this share of what the best one holds may be chosen for their names. */
#define RIVAL_SHARE 0.7
/* A range that is not named as a step may be a mere part of one, so it must hold more. */
#define UNNAMED_SHARE_MIN 0.5
/* How far back from a step's end its last launch is looked for, in CUDA calls. */
#define CALLS_SEARCHED 32

typedef struct {
    int64_t count;
    double held_ns; /* The GPU work that it launches; with no GPU, its own time. */
    double own_ns;
} Candidate;

/* Higher for a name that is likelier to be a step's. */
static int rank_name(const char *name)
{
    if (g_regex_match_simple("step|iter|batch", name, G_REGEX_CASELESS, 0)) {
        return 2;
    }
    return g_regex_match_simple("epoch", name, G_REGEX_CASELESS, 0) ? 0 : 1;
}

/* Fills in the candidates, and gives the time of which they hold shares. */
static double weigh_families(const NsysIndex *index, const RangeFamilies *families,
                             Candidate *candidates)
{
    bool has_gpu = index_count(index, SECTION_GPUS) > 0;
    ReportWindow bounds = index_bounds(index, false);
    double whole_ns = has_gpu ? 0 : (double)(bounds.end_ns - bounds.start_ns);
    Rows rows = index_rows(index, MEASURE_TIME);
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        EventKind kind = name_kind(index, row->name);
        uint32_t family = kind == KIND_NVTX ? families->of_name[row->name] : NO_ID;
        whole_ns += event_kind_lane(kind) == LANE_GPU ? (double)row->total : 0;
        if (family != NO_ID && !family_at(families, family)->is_operator) {
            candidates[family].count += row->count;
            candidates[family].held_ns += (double)(has_gpu ? row->gpu_ns : row->total);
            candidates[family].own_ns += (double)row->total;
        }
    }
    return whole_ns;
}

/* Of the ranges that hold about the most: the best named, and then the outermost. */
static uint32_t choose_family(const NsysIndex *index, const RangeFamilies *families)
{
    g_autofree Candidate *candidates = g_new0(Candidate, families->all->len + 1);
    double whole_ns = weigh_families(index, families, candidates);
    double most_ns = 0;
    for (guint i = 0; i < families->all->len; i++) {
        most_ns = candidates[i].count >= STEPS_MIN ? MAX(most_ns, candidates[i].held_ns) : most_ns;
    }
    uint32_t best = NO_ID;
    int best_rank = -1;
    for (guint i = 0; most_ns > 0 && i < families->all->len; i++) {
        const Candidate *candidate = &candidates[i];
        if (candidate->count < STEPS_MIN ||
            candidate->held_ns < MAX(RIVAL_SHARE * most_ns, STEPS_SHARE_MIN * whole_ns)) {
            continue;
        }
        int rank = rank_name(family_at(families, i)->name);
        if ((rank == 2 || candidate->held_ns >= UNNAMED_SHARE_MIN * whole_ns) &&
            (rank > best_rank ||
             (rank == best_rank && candidate->own_ns > candidates[best].own_ns))) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* The ranges that mark steps: those of one family on one lane. */
typedef struct {
    const NsysIndex *index;
    const RangeFamilies *families;
    const Lane *lane;
    GArray *events;
} Marks;

static uint32_t family_of(const Marks *marks, uint32_t event)
{
    return marks->families->of_name[event_name(marks->index, event)];
}

static uint32_t mark_at(const Marks *marks, guint position)
{
    return g_array_index(marks->events, uint32_t, position);
}

/* Takes the lane that has most of them. */
static void find_marks(Marks *marks, uint32_t family)
{
    for (size_t i = 0; i < marks->index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(marks->index, i);
        if (lane->kind != LANE_NVTX || lane->run.count <= marks->events->len) {
            continue;
        }
        g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (uint32_t event = lane->run.first; event < run_end(lane->run); event++) {
            if (family_of(marks, event) == family) {
                g_array_append_val(events, event);
            }
        }
        if (events->len > marks->events->len) {
            g_array_unref(marks->events);
            marks->events = g_steal_pointer(&events);
            marks->lane = lane;
        }
    }
}

/* How many ranges before a mark, from `floor` on, repeat those before the mark `like`. They belong
 * to its step, as "load" does to the "train" that follows it. */
static uint32_t count_leading(const Marks *marks, uint32_t mark, uint32_t floor, uint32_t like,
                              uint32_t most)
{
    uint32_t count = 0;
    while (count < most && mark - count > floor &&
           family_of(marks, mark - count - 1) == family_of(marks, like - count - 1)) {
        count++;
    }
    return count;
}

/* The last GPU work that a thread launched in `span`, or NO_ID. */
static uint32_t last_work(const NsysIndex *index, Run calls, ReportWindow span)
{
    uint32_t end = run_seek(index, calls, span.end_ns, 0);
    for (uint32_t call = end; call > calls.first && end - call < CALLS_SEARCHED &&
                              event_start(index, call - 1) >= span.start_ns;
         call--) {
        uint32_t work = event_launched(index, call - 1, 0);
        if (work != NO_ID) {
            return work;
        }
    }
    return NO_ID;
}

/* A step lasts until the next begins, unless the range around it ends first. */
static void bound_steps(const Marks *marks, GArray *steps)
{
    const NsysIndex *index = marks->index;
    uint32_t second = mark_at(marks, 1);
    uint32_t between = second - mark_at(marks, 0) - 1;
    uint32_t leading =
        count_leading(marks, mark_at(marks, 0), marks->lane->run.first, second, between);
    for (guint i = 0; i < marks->events->len; i++) {
        uint32_t mark = mark_at(marks, i);
        uint32_t floor = i > 0 ? mark_at(marks, i - 1) + 1 : marks->lane->run.first;
        uint32_t first = mark - count_leading(marks, mark, floor, second, leading);
        uint32_t last = mark;
        while (last - mark < between - leading && last + 1 < run_end(marks->lane->run) &&
               family_of(marks, last + 1) ==
                   family_of(marks, mark_at(marks, 0) + last + 1 - mark)) {
            last++;
        }
        Step step = {.name = name_short_text(index, event_name(index, mark)),
                     .start_ns = event_start(index, first),
                     .end_ns = event_end(index, last)};
        g_array_append_val(steps, step);
    }
    Run outer = marks->lane->depth > 0 && marks->lane > index_lane(index, 0) ? marks->lane[-1].run
                                                                             : (Run){0, 0};
    for (guint i = 0; i + 1 < steps->len; i++) {
        Step *step = &g_array_index(steps, Step, i);
        uint32_t around = run_event_at(index, outer, step->start_ns);
        if (around == NO_ID || event_end(index, around) > step[1].start_ns) {
            step->end_ns = step[1].start_ns;
        }
    }
}

void steps_from_ranges(const NsysIndex *index, const RangeFamilies *families, Steps *steps,
                       size_t *gpu)
{
    uint32_t family = choose_family(index, families);
    if (family == NO_ID) {
        return;
    }
    Marks marks = {index, families, NULL, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    find_marks(&marks, family);
    g_autoptr(GArray) events = marks.events;
    if (events->len < STEPS_MIN) {
        return;
    }
    steps->family = family;
    steps->range = family_at(families, family)->name;
    steps->group = marks.lane->group;
    bound_steps(&marks, steps->all);

    /* The CPU may run ahead, and then wait for many steps at once. */
    Lanes calls = thread_lanes(index, steps->group, LANE_CUDA_API);
    uint32_t some_work = NO_ID;
    for (guint i = 0; calls.count > 0 && i < steps->all->len; i++) {
        Step *step = step_at(steps, i);
        uint32_t work =
            last_work(index, calls.items[0].run, (ReportWindow){step->start_ns, step->end_ns});
        if (work != NO_ID) {
            step->end_ns = MAX(step->end_ns, event_end(index, work));
            some_work = work;
        }
    }
    *gpu = work_place(index, some_work).gpu;
}
