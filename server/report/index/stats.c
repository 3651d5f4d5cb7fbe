#include "report/index/stats.h"

#include <math.h>

#include "report/index/runs.h"

#define GPU_KINDS                                                                                  \
    (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_COPY) | KIND_BIT(KIND_FILL) | KIND_BIT(KIND_GRAPH))

/* Values are gathered in two passes: one counts those of each name, the next files them. */
typedef struct {
    const NsysIndex *index;
    Measure measure;
    unsigned int kinds;
    ReportWindow window;
    uint32_t *next;  /* By name: first its count, then where its next value goes. */
    int64_t *gpu_ns; /* By name. */
    int64_t *values; /* NULL in the first pass. */
} Gatherer;

/* The kinds of events that a lane can add to a measure. */
static unsigned int measured_kinds(const Lane *lane, Measure measure)
{
    static const unsigned int kinds[MEASURE_COUNT][LANE_KIND_COUNT] = {
        [MEASURE_TIME] = {[LANE_GPU] = GPU_KINDS,
                          [LANE_NVTX] = KIND_BIT(KIND_NVTX),
                          [LANE_CUDA_API] = KIND_BIT(KIND_CUDA_API),
                          [LANE_OS_RUNTIME] = KIND_BIT(KIND_OS_RUNTIME)},
        [MEASURE_BYTES] = {[LANE_GPU] = KIND_BIT(KIND_COPY) | KIND_BIT(KIND_FILL)},
        [MEASURE_PROJECTION] = {[LANE_NVTX] = KIND_BIT(KIND_NVTX)},
    };
    return kinds[measure][lane->kind];
}

/* False if the event does not count. */
static bool measure_event(const Gatherer *gatherer, uint32_t event, int64_t *value)
{
    const NsysIndex *index = gatherer->index;
    if (gatherer->measure == MEASURE_TIME) {
        *value = window_overlap(gatherer->window, event_window(index, event));
        return true;
    }
    if (gatherer->measure == MEASURE_BYTES) {
        *value = CLAMP(event_detail(index, event)->memory.bytes, 0, TIME_MAX_NS);
        return true;
    }
    Projection projection = event_projection(index, event);
    if (projection.start_ns > projection.end_ns) {
        return false;
    }
    ReportWindow span = {projection.start_ns, projection.end_ns};
    *value = window_overlap(gatherer->window, span);
    return window_meets(gatherer->window, span);
}

static void gather_lane(Gatherer *gatherer, const Lane *lane)
{
    const NsysIndex *index = gatherer->index;
    unsigned int kinds = gatherer->kinds & measured_kinds(lane, gatherer->measure);
    if (kinds == 0) {
        return;
    }
    /* A range's projection may lie in a window that the range itself misses. */
    Run run = gatherer->measure == MEASURE_PROJECTION
                  ? lane->run
                  : run_within(index, lane->run, gatherer->window);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        uint32_t name = event_name(index, event);
        int64_t value = 0;
        if (!(kinds & KIND_BIT(name_kind(index, name))) ||
            !measure_event(gatherer, event, &value)) {
            continue;
        }
        uint32_t place = gatherer->next[name]++;
        if (!gatherer->values) {
            continue;
        }
        gatherer->values[place] = value;
        if (lane->kind == LANE_NVTX) {
            gatherer->gpu_ns[name] =
                sum_capped(gatherer->gpu_ns[name], event_projection(index, event).gpu_ns);
        }
    }
}

static void gather(Gatherer *gatherer)
{
    for (size_t i = 0; i < index_count(gatherer->index, SECTION_LANES); i++) {
        gather_lane(gatherer, index_lane(gatherer->index, i));
    }
}

/* The value of rank `rank`, found a byte at a time from the top: linear whatever the input.
 * Overwrites `values`. Sets `below` to the value of the rank before, if there is one. */
static int64_t select_rank(int64_t *values, size_t count, size_t rank, const Row *row,
                           int64_t *below)
{
    enum {
        DIGIT_BITS = 8,
        DIGITS = 1 << DIGIT_BITS
    };
    int shift = row->max > row->min ? 64 - __builtin_clzll((uint64_t)(row->max - row->min)) : 0;
    *below = row->min;
    while (shift > 0 && count > 1) {
        shift = MAX(shift - DIGIT_BITS, 0);
        uint32_t tally[DIGITS] = {0};
        for (size_t i = 0; i < count; i++) {
            tally[((values[i] - row->min) >> shift) % DIGITS]++;
        }
        int64_t digit = 0;
        for (; rank >= tally[digit]; digit++) {
            rank -= tally[digit];
        }
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t value = values[i];
            int64_t own = ((value - row->min) >> shift) % DIGITS;
            *below = own < digit ? MAX(*below, value) : *below;
            values[kept] = value;
            kept += own == digit;
        }
        count = kept;
    }
    *below = rank > 0 ? values[0] : *below;
    return values[0];
}

static Row make_row(uint32_t name, int64_t *values, uint32_t count)
{
    Row row = {.name = name, .count = count, .min = INT64_MAX};
    for (uint32_t i = 0; i < count; i++) {
        row.total = sum_capped(row.total, values[i]);
        row.min = MIN(row.min, values[i]);
        row.max = MAX(row.max, values[i]);
    }
    double mean = (double)row.total / count;
    double squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        squares += ((double)values[i] - mean) * ((double)values[i] - mean);
    }
    row.stddev = count > 1 ? llround(sqrt(squares / (count - 1))) : 0;
    int64_t below = 0;
    int64_t middle = select_rank(values, count, count / 2, &row, &below);
    row.median = count % 2 == 1 ? middle : (below + middle + 1) / 2;
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    return a->total != b->total ? compare_numbers(b->total, a->total)
                                : compare_numbers(a->name, b->name);
}

GArray *stats_compute(const NsysIndex *index, Measure measure, unsigned int kinds,
                      ReportWindow window)
{
    size_t names = index_count(index, SECTION_NAMES);
    g_autofree uint32_t *next = g_new0(uint32_t, names);
    g_autofree int64_t *gpu_ns = g_new0(int64_t, names);
    Gatherer gatherer = {index, measure, kinds, window, next, gpu_ns, NULL};
    gather(&gatherer);

    uint32_t total = 0;
    for (size_t name = 0; name < names; name++) {
        uint32_t count = next[name];
        next[name] = total;
        total += count;
    }
    g_autofree int64_t *values = g_new0(int64_t, (size_t)total + 1);
    gatherer.values = values;
    gather(&gatherer);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (uint32_t name = 0, first = 0; name < names; first = next[name++]) {
        if (next[name] > first) {
            Row row = make_row(name, values + first, next[name] - first);
            row.gpu_ns = gpu_ns[name];
            g_array_append_val(rows, row);
        }
    }
    g_array_sort(rows, compare_rows);
    return rows;
}
