#include "report/index/runs.h"

/* An event's id has 32 bits. */
#define LEVELS_MAX (32 / BLOCK_BITS)
#define SEEK_BATCH 32

/* The first of [low, high) that starts at or after `time_ns`, or `high`. */
static uint32_t bisect(const Column *starts, uint32_t low, uint32_t high, int64_t time_ns)
{
    for (uint32_t left = high - low; left > 0; left /= 2) {
        low +=
            (uint32_t)(column_get(starts, low + ((left - 1) / 2)) < time_ns) * (left - (left / 2));
    }
    return low;
}

uint32_t run_seek(const NsysIndex *index, Run run, int64_t time_ns, uint32_t guess)
{
    if (run.count == 0) {
        return run.first;
    }
    const Column *starts = &index->columns[COLUMN_STARTS];
    uint32_t at = run.first + MIN(guess, run.count - 1);
    uint64_t step = 1;
    if (column_get(starts, at) < time_ns) {
        for (; at + step < run_end(run) && column_get(starts, at + step) < time_ns; step *= 2) {
            at += (uint32_t)step;
        }
        return bisect(starts, at + 1, (uint32_t)MIN(at + step, run_end(run)), time_ns);
    }
    for (; step <= at - run.first && column_get(starts, at - step) >= time_ns; step *= 2) {
        at -= (uint32_t)step;
    }
    return bisect(starts, at - (uint32_t)MIN(step, at - run.first), at, time_ns);
}

/* The searches advance in step, so that their cache misses overlap. They first find the pack, by
 * the bases of those that lie wholly in the run: each is that pack's first start. */
static void seek_in_step(const Column *starts, Run run, const int64_t *times_ns, size_t count,
                         uint32_t *found)
{
    uint32_t first_pack = (run.first / PACK_SIZE) + 1;
    uint32_t end_pack = MAX(run_end(run) / PACK_SIZE, first_pack);
    uint32_t packs[SEEK_BATCH];
    for (size_t i = 0; i < count; i++) {
        packs[i] = first_pack;
    }
    for (uint32_t left = end_pack - first_pack; left > 0; left /= 2) {
        const Pack *probes = starts->packs + ((left - 1) / 2);
        for (size_t i = 0; i < count; i++) {
            packs[i] += (uint32_t)(probes[packs[i]].base < times_ns[i]) * (left - (left / 2));
        }
    }
    uint32_t lefts[SEEK_BATCH];
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        found[i] = MAX((packs[i] - 1) * PACK_SIZE, run.first);
        lefts[i] = (packs[i] == end_pack ? run_end(run) : packs[i] * PACK_SIZE) - found[i];
        most = MAX(most, lefts[i]);
        for (uint32_t ahead = 0; ahead < PACK_SIZE; ahead += PACK_SIZE / 4) {
            column_prefetch(starts, (size_t)found[i] + ahead);
        }
    }
    for (; most > 0; most /= 2) {
        for (size_t i = 0; i < count; i++) {
            uint32_t left = lefts[i];
            if (left > 0) {
                bool before = column_get(starts, found[i] + ((left - 1) / 2)) < times_ns[i];
                found[i] += (uint32_t)before * (left - (left / 2));
                lefts[i] = left / 2;
            }
        }
    }
}

void run_seek_all(const NsysIndex *index, Run run, const int64_t *times_ns, size_t count,
                  uint32_t *found)
{
    for (size_t first = 0; first < count; first += SEEK_BATCH) {
        seek_in_step(&index->columns[COLUMN_STARTS], run, times_ns + first,
                     MIN(SEEK_BATCH, count - first), found + first);
    }
}

void index_prefetch(const NsysIndex *index, uint32_t position)
{
    size_t block = position / BLOCK_SIZE;
    __builtin_prefetch((const uint64_t *)index->sections[SECTION_BUSY_BEFORE].items + block);
    column_prefetch(&index->columns[COLUMN_STARTS], position);
    column_prefetch(&index->columns[COLUMN_DURATIONS], block * BLOCK_SIZE);
    column_prefetch(&index->columns[COLUMN_DURATIONS], (block + 1) * BLOCK_SIZE);
}

Run run_within(const NsysIndex *index, Run run, ReportWindow window)
{
    if (window.end_ns <= window.start_ns) {
        return (Run){run.first, 0};
    }
    const Column *starts = &index->columns[COLUMN_STARTS];
    uint32_t first = bisect(starts, run.first, run_end(run), window.start_ns);
    uint32_t end = bisect(starts, first, run_end(run), window.end_ns);
    if (first > run.first && event_end(index, first - 1) > window.start_ns) {
        first--;
    }
    return (Run){first, end - first};
}

/* Of at most BLOCK_SIZE intervals. Unsigned, so that damaged times wrap around and do no harm. */
static uint64_t sum_durations(const NsysIndex *index, size_t first, size_t end)
{
    int64_t durations_ns[BLOCK_SIZE];
    column_read(&index->columns[COLUMN_DURATIONS], first, end - first, durations_ns);
    uint64_t sum = 0;
    for (size_t i = 0; i < end - first; i++) {
        sum += (uint64_t)durations_ns[i];
    }
    return sum;
}

uint64_t index_busy_before(const NsysIndex *index, uint32_t position)
{
    const uint64_t *before = index->sections[SECTION_BUSY_BEFORE].items;
    size_t block = position / BLOCK_SIZE;
    return before[block] + sum_durations(index, block * BLOCK_SIZE, position);
}

uint64_t run_total(const NsysIndex *index, Run run)
{
    if (run.count <= BLOCK_SIZE) {
        return sum_durations(index, run.first, run_end(run));
    }
    return index_busy_before(index, run_end(run)) - index_busy_before(index, run.first);
}

int64_t run_busy(const NsysIndex *index, Run run, ReportWindow window)
{
    run = run_within(index, run, window);
    if (run.count == 0) {
        return 0;
    }
    int64_t edges_ns = window_overlap(window, event_window(index, run.first));
    if (run.count == 1) {
        return edges_ns;
    }
    uint32_t last = run_end(run) - 1;
    edges_ns += window_overlap(window, event_window(index, last));
    uint64_t inner_ns = run_total(index, (Run){run.first + 1, run.count - 2});
    return edges_ns + (int64_t)MIN(inner_ns, (uint64_t)(2 * TIME_MAX_NS));
}

/* Looks through [first, end) of a level of aggregates, or of the events themselves for NULL:
 * under two blocks. The loop has no branch, as which entry wins cannot be predicted. */
static void scan_longest(const NsysIndex *index, const Longest *level, size_t first, size_t end,
                         Longest *best)
{
    int64_t durations_ns[2 * BLOCK_SIZE];
    if (!level) {
        column_read(&index->columns[COLUMN_DURATIONS], first, end - first, durations_ns);
    }
    int64_t longest_ns = -1;
    size_t winner = first;
    for (size_t i = first; i < end; i++) {
        int64_t duration_ns = level ? level[i].duration_ns : durations_ns[i - first];
        winner = duration_ns > longest_ns ? i : winner;
        longest_ns = MAX(longest_ns, duration_ns);
    }
    if (longest_ns < 0 || longest_ns < best->duration_ns) {
        return;
    }
    Longest found = level ? level[winner] : (Longest){longest_ns, (uint32_t)winner, NO_ID};
    if (longest_ns > best->duration_ns || found.event < best->event) {
        *best = found;
    }
}

/* Some events, to be looked at through one level: 0 is the events, 1 their blocks, and so on. */
typedef struct {
    size_t first;
    size_t end;
    size_t level;
} Stretch;

/* The search for the longest event of a run. */
typedef struct {
    Longest best;
    const Longest *levels[LEVELS_MAX];
    Stretch pending[LEVELS_MAX + 1];
    size_t pending_count;
} Hunt;

/* Takes up a stretch that fills no entry of its level, but lies within one. That entry usually
 * settles it: it is too short, or its event is in the stretch. */
static void hunt_edge(const NsysIndex *index, Hunt *hunt, Stretch edge)
{
    if (edge.first == edge.end) {
        return;
    }
    size_t shift = edge.level * BLOCK_BITS;
    size_t entry = edge.first >> shift;
    if (entry < index_event_count(index) >> shift) {
        const Longest *around = &hunt->levels[edge.level][entry];
        if (around->duration_ns < hunt->best.duration_ns) {
            return;
        }
        if (around->event >= edge.first && around->event < edge.end) {
            scan_longest(index, hunt->levels[edge.level], entry, entry + 1, &hunt->best);
            return;
        }
    }
    edge.level--;
    hunt->pending[hunt->pending_count++] = edge;
}

static void hunt_stretch(const NsysIndex *index, Hunt *hunt, Stretch stretch)
{
    size_t shift = stretch.level * BLOCK_BITS;
    size_t first = (stretch.first + ((size_t)1 << shift) - 1) >> shift;
    size_t end = stretch.end >> shift;
    if (first > end) {
        hunt_edge(index, hunt, stretch);
        return;
    }
    scan_longest(index, hunt->levels[stretch.level], first, end, &hunt->best);
    hunt_edge(index, hunt, (Stretch){stretch.first, first << shift, stretch.level});
    hunt_edge(index, hunt, (Stretch){end << shift, stretch.end, stretch.level});
}

/* From the top down, so that the cost hardly grows with the run. */
Longest run_longest(const NsysIndex *index, Run run)
{
    Hunt hunt;
    hunt.best = (Longest){-1, run.first, NO_ID};
    hunt.levels[0] = NULL;
    hunt.pending_count = 0;
    const Longest *next = index->sections[SECTION_LONGEST].items;
    size_t top = 0;
    for (size_t entries = run.count; entries >= (size_t)2 * BLOCK_SIZE; entries /= BLOCK_SIZE) {
        hunt.levels[++top] = next;
        next += index_event_count(index) >> (top * BLOCK_BITS);
    }
    hunt_stretch(index, &hunt, (Stretch){run.first, run_end(run), top});
    while (hunt.pending_count > 0) {
        hunt_stretch(index, &hunt, hunt.pending[--hunt.pending_count]);
    }
    Longest best = hunt.best;
    best.event = CLAMP(best.event, run.first, run_end(run) - 1);
    if (best.label == NO_ID) {
        best.label = event_label(index, best.event);
    }
    return best;
}

GArray *index_compute_busy_before(const NsysIndex *index)
{
    GArray *before = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t sum = 0;
    g_array_append_val(before, sum);
    for (size_t end = BLOCK_SIZE; end <= index->columns[COLUMN_STARTS].count; end += BLOCK_SIZE) {
        sum += sum_durations(index, end - BLOCK_SIZE, end);
        g_array_append_val(before, sum);
    }
    return before;
}

GArray *index_compute_longest(const NsysIndex *index)
{
    size_t events = index_event_count(index);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Longest));
    g_array_set_size(all, (guint)index_longest_count(events));
    const Longest *below = NULL;
    Longest *level = (Longest *)all->data;
    for (size_t count = events / BLOCK_SIZE; count > 0; count /= BLOCK_SIZE) {
        for (size_t i = 0; i < count; i++) {
            level[i] = (Longest){-1, 0, NO_ID};
            scan_longest(index, below, i * BLOCK_SIZE, (i + 1) * BLOCK_SIZE, &level[i]);
            level[i].label = event_label(index, level[i].event);
        }
        below = level;
        level += count;
    }
    return all;
}

ThreadTimes thread_times(const NsysIndex *index, const Thread *thread, ReportWindow window)
{
    ReportWindow observed = {time_clamp(thread->observed.start_ns),
                             time_clamp(thread->observed.end_ns)};
    ThreadTimes times = {.running_ns = run_busy(index, thread->on_cpu, window),
                         .runnable_ns = run_busy(index, thread->runnable, window)};
    times.waiting_ns =
        MAX(0, window_overlap(window, observed) - times.running_ns - times.runnable_ns);
    return times;
}

ReportWindow index_bounds(const NsysIndex *index, bool with_cells)
{
    bool has_events = index_event_count(index) > 0;
    ReportWindow bounds = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        bool counts = lane->kind == LANE_CELL ? with_cells : !lane_is_graph(lane) || !has_events;
        if (counts && !lane_kind_is_overhead(lane->kind) && lane->run.count > 0) {
            bounds.start_ns = MIN(bounds.start_ns, event_start(index, lane->run.first));
            bounds.end_ns = MAX(bounds.end_ns, event_end(index, run_end(lane->run) - 1));
        }
    }
    return bounds.start_ns <= bounds.end_ns ? bounds : (ReportWindow){0, 0};
}
