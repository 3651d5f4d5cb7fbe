#include "report/index/stats.h"

#include <math.h>

#include "report/index/runs.h"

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
    static const unsigned int measurable[MEASURE_COUNT] = {
        [MEASURE_TIME] = ALL_KINDS,
        [MEASURE_BYTES] = KIND_BIT(KIND_COPY) | KIND_BIT(KIND_FILL),
        [MEASURE_PROJECTION] = KIND_BIT(KIND_NVTX),
    };
    unsigned int kinds = 0;
    for (EventKind kind = 0; kind < KIND_COUNT; kind++) {
        kinds |=
            event_kind_lane(kind) == lane->kind && event_kind_is_timed(kind) ? KIND_BIT(kind) : 0;
    }
    return kinds & measurable[measure];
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

/* Gathers at most PACK_SIZE events. `inside` says that the window cuts none of them. */
static void gather_batch(const Gatherer *gatherer, Run run, unsigned int kinds, bool inside)
{
    const NsysIndex *index = gatherer->index;
    int64_t *values = gatherer->values;
    bool plain = inside && gatherer->measure == MEASURE_TIME;
    int64_t labels[PACK_SIZE];
    int64_t durations_ns[PACK_SIZE] = {0};
    column_read(&index->columns[COLUMN_LABELS], run.first, run.count, labels);
    if (plain && values) {
        column_read(&index->columns[COLUMN_DURATIONS], run.first, run.count, durations_ns);
    }
    for (uint32_t i = 0; i < run.count; i++) {
        uint32_t name = label_name(index, (uint32_t)labels[i]);
        EventKind kind = name_kind(index, name);
        int64_t value = duration_clamp(durations_ns[i]);
        if (!(kinds & KIND_BIT(kind)) ||
            (!plain && !measure_event(gatherer, run.first + i, &value))) {
            continue;
        }
        uint32_t place = gatherer->next[name]++;
        if (values) {
            values[place] = value;
        }
        if (values && kind == KIND_NVTX) {
            gatherer->gpu_ns[name] =
                sum_capped(gatherer->gpu_ns[name], event_projection(index, run.first + i).gpu_ns);
        }
    }
}

static void gather_lane(const Gatherer *gatherer, const Lane *lane)
{
    unsigned int kinds = gatherer->kinds & measured_kinds(lane, gatherer->measure);
    if (kinds == 0) {
        return;
    }
    /* A range's projection may lie in a window that the range itself misses. */
    Run run = gatherer->measure == MEASURE_PROJECTION
                  ? lane->run
                  : run_within(gatherer->index, lane->run, gatherer->window);
    for (uint32_t done = 0; done < run.count; done += PACK_SIZE) {
        Run batch = {run.first + done, MIN(run.count - done, PACK_SIZE)};
        gather_batch(gatherer, batch, kinds, done > 0 && run_end(batch) < run_end(run));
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

void stats_sort(GArray *rows)
{
    g_array_sort(rows, compare_rows);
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
    stats_sort(rows);
    return rows;
}
