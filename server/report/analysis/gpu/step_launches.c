/* Steps that show only as a pattern in the work of a stream. A name that comes once in each step
 * cuts the stream into pieces, most of which hold the same work. */
#include "report/analysis/gpu/step_sources.h"
#include "report/index/runs.h"
#include "report/index/thread_lanes.h"

/* How many names are tried, the rarest first, and how many pieces of each as the model. */
#define MARKERS_MAX 12
#define MODELS_TRIED 7
/* Patterns that hold this share of what the best one holds may be chosen for their shape. */
#define RIVAL_SHARE 0.7
#define EQUAL_SHARE 0.98
/* A pattern lies inside another if it repeats this many times as often. */
#define INNER_FACTOR 1.5
/* So many pieces before the first usual one, and after the last, are steps too. */
#define UNUSUAL_FIRST_MAX 3
#define UNUSUAL_LAST_MAX 2
#define STREAM_PROBES 64

/* A place in the stream, with sums over all work before it. */
typedef struct {
    uint32_t event;
    uint32_t host_copies;
    uint64_t names; /* Of hashes, so that pieces with the same work differ by the same amount. */
    uint64_t compute_ns; /* A loop that only copies, as of a model's weights, is no step. */
} Cut;

typedef struct {
    const GArray *cuts;
    uint32_t length; /* Of the model piece. */
    uint32_t repeats;
    double held_ns;
    bool has_host_copy;
    uint64_t names;
} Pattern;

static bool computes(const NsysIndex *index, uint32_t name)
{
    return name_kind(index, name) == KIND_KERNEL || name_kind(index, name) == KIND_GRAPH;
}

/* Nothing for a stream that seems only to copy. */
static double weigh_stream(const NsysIndex *index, Run work)
{
    for (uint64_t i = 0; i < MIN(work.count, STREAM_PROBES); i++) {
        uint32_t event = work.first + (uint32_t)(i * work.count / MIN(work.count, STREAM_PROBES));
        if (computes(index, event_name(index, event)) ||
            computes(index, event_name(index, MIN(event + 1, run_end(work) - 1)))) {
            return (double)run_total(index, work);
        }
    }
    return 0;
}

/* Sets `others_ns` to the time of its GPU's other streams. */
static const Lane *busiest_stream(const NsysIndex *index, double *others_ns)
{
    const Lane *best = NULL;
    double best_ns = 0;
    double gpu_ns = 0;
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        gpu_ns = lane->kind == LANE_GPU_BUSY ? (double)run_total(index, lane->run) : gpu_ns;
        double own_ns = lane->kind == LANE_GPU ? weigh_stream(index, lane->run) : 0;
        if (own_ns > best_ns) {
            best = lane;
            best_ns = own_ns;
            *others_ns = gpu_ns - own_ns;
        }
    }
    return best;
}

/* For each name, its place among the markers plus one, or zero. Of names that are equally common,
 * the first to appear stands for all. */
static uint8_t *choose_markers(const NsysIndex *index, Run work)
{
    g_autofree uint32_t *counts = g_new0(uint32_t, index_count(index, SECTION_NAMES));
    g_autoptr(GArray) seen = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t event = work.first; event < run_end(work); event++) {
        uint32_t name = event_name(index, event);
        if (counts[name]++ == 0) {
            g_array_append_val(seen, name);
        }
    }
    uint8_t *markers = g_new0(uint8_t, index_count(index, SECTION_NAMES));
    uint32_t floor = STEPS_MIN;
    for (uint8_t marker = 1; marker <= MARKERS_MAX; marker++) {
        uint32_t rarest = NO_ID;
        for (guint i = 0; i < seen->len; i++) {
            uint32_t name = g_array_index(seen, uint32_t, i);
            if (counts[name] >= floor && (rarest == NO_ID || counts[name] < counts[rarest])) {
                rarest = name;
            }
        }
        if (rarest == NO_ID) {
            break;
        }
        markers[rarest] = marker;
        /* Counts that are nearly the same would give the same pattern. */
        floor = counts[rarest] + (counts[rarest] / PACK_SIZE) + 1;
    }
    return markers;
}

static uint64_t hash_name(uint32_t name)
{
    uint64_t mixed = (name + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ (mixed >> (WORD_BITS / 2))) * mixed;
}

/* Gives each marker the places where it appears, and the stream's end. */
static void cut_stream(const NsysIndex *index, Run work, GArray **cuts)
{
    g_autofree uint8_t *markers = choose_markers(index, work);
    Cut cut = {.event = work.first};
    for (; cut.event < run_end(work); cut.event++) {
        uint32_t name = event_name(index, cut.event);
        if (markers[name] > 0) {
            g_array_append_val(cuts[markers[name] - 1], cut);
        }
        if (name_kind(index, name) == KIND_COPY) {
            uint32_t operation = event_detail(index, cut.event)->memory.operation;
            cut.host_copies += operation == COPY_HOST_TO_DEVICE || operation == COPY_DEVICE_TO_HOST;
        }
        cut.names += hash_name(name);
        cut.compute_ns += computes(index, name) ? (uint64_t)event_duration(index, cut.event) : 0;
    }
    for (size_t i = 0; i < MARKERS_MAX; i++) {
        g_array_append_val(cuts[i], cut);
    }
}

/* The kind of piece that holds most of the time. */
static Pattern find_pattern(const GArray *cuts)
{
    const Cut *all = (const Cut *)cuts->data;
    size_t pieces = cuts->len - 1;
    Pattern best = {.cuts = cuts};
    for (size_t i = 0; i < MIN(pieces, MODELS_TRIED); i++) {
        /* Odd and even pieces are both tried. */
        const Cut *model =
            &all[MIN((i * pieces / MIN(pieces, MODELS_TRIED)) + (i % 2), pieces - 1)];
        model = pieces <= MODELS_TRIED ? &all[i] : model;
        Pattern pattern = {cuts, model[1].event - model->event,
                           .names = model[1].names - model->names,
                           .has_host_copy = model[1].host_copies > model->host_copies};
        for (const Cut *cut = all; cut < all + pieces; cut++) {
            if (cut[1].names - cut->names == pattern.names) {
                pattern.repeats++;
                pattern.held_ns += (double)(cut[1].compute_ns - cut->compute_ns);
            }
        }
        best = pattern.repeats >= STEPS_MIN && pattern.held_ns > best.held_ns ? pattern : best;
    }
    return best;
}

/* Loops nest: layers in steps, and steps in epochs. A step is the innermost loop that exchanges
 * data with the host; if none does, the loop that holds most. */
static bool is_better(const Pattern *a, const Pattern *b)
{
    if (a->has_host_copy != b->has_host_copy) {
        return a->has_host_copy;
    }
    bool nested = MAX(a->repeats, b->repeats) >= INNER_FACTOR * MIN(a->repeats, b->repeats);
    bool equal = MIN(a->held_ns, b->held_ns) >= EQUAL_SHARE * MAX(a->held_ns, b->held_ns);
    return nested && (a->has_host_copy || equal) ? a->repeats > b->repeats
                                                 : a->held_ns > b->held_ns;
}

/* Where steps begin. Pieces that are far shorter than the model begin none. */
static GArray *find_firsts(const NsysIndex *index, Run work, const Pattern *pattern)
{
    const Cut *cuts = (const Cut *)pattern->cuts->data;
    GArray *firsts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    guint usual = 0; /* How many there are, up to the last usual one. */
    for (guint i = 0; i + 1 < pattern->cuts->len; i++) {
        bool is_usual = cuts[i + 1].names - cuts[i].names == pattern->names;
        if (is_usual && usual == 0 && firsts->len > UNUSUAL_FIRST_MAX) {
            g_array_set_size(firsts, 0);
        }
        if (2 * (uint64_t)(cuts[i + 1].event - cuts[i].event) >= pattern->length ||
            (i + 2 == pattern->cuts->len && firsts->len == i)) {
            g_array_append_val(firsts, cuts[i].event);
        }
        usual = is_usual ? firsts->len : usual;
    }
    g_array_set_size(firsts, MIN(firsts->len, usual + UNUSUAL_LAST_MAX));
    /* The marker need not be a step's first work: what comes before it each time belongs too. */
    uint32_t *first = (uint32_t *)firsts->data;
    uint32_t lead = 0;
    while (lead + 1 < pattern->length && first[0] - lead > work.first &&
           event_name(index, first[0] - lead - 1) == event_name(index, first[1] - lead - 1)) {
        lead++;
    }
    for (guint i = 0; i < firsts->len; i++) {
        first[i] -= lead;
    }
    return firsts;
}

/* Of a step that other work follows. It may have less work than usual, as a last batch does, so it
 * also ends at a pause in its second half that is half as long as the step before it. */
static uint32_t length_before_other(const NsysIndex *index, Run most, const Step *previous)
{
    for (uint32_t event = most.first + (most.count / 2) + 1; event < run_end(most); event++) {
        if (2 * (event_start(index, event) - event_end(index, event - 1)) >
            previous->end_ns - previous->start_ns) {
            return event - most.first;
        }
    }
    return most.count;
}

/* A step has the idle time before its work, in which its input was made. */
static void add_steps(const NsysIndex *index, Run work, const Pattern *pattern, GArray *steps)
{
    g_autoptr(GArray) firsts = find_firsts(index, work, pattern);
    for (guint i = 0; i < firsts->len; i++) {
        uint32_t first = g_array_index(firsts, uint32_t, i);
        bool is_last = i + 1 == firsts->len;
        uint32_t length =
            (is_last ? run_end(work) : g_array_index(firsts, uint32_t, i + 1)) - first;
        if (is_last && 2 * (uint64_t)length < pattern->length) {
            break;
        }
        if (is_last || (i > 0 && length > 2 * (uint64_t)pattern->length)) {
            Run most = {first, MIN(length, pattern->length)};
            length = i > 0 ? length_before_other(index, most, &g_array_index(steps, Step, i - 1))
                           : most.count;
        }
        uint32_t call = event_launcher(index, first);
        Step step = {.start_ns = i > 0 ? event_end(index, first - 1)
                                       : event_start(index, call == NO_ID ? first : call),
                     .end_ns = event_end(index, first + length - 1)};
        if (i == 0 && first > work.first) {
            step.start_ns = MAX(step.start_ns, event_end(index, first - 1));
        }
        g_array_append_val(steps, step);
    }
}

static uint32_t launching_group(const NsysIndex *index, uint32_t work)
{
    uint32_t call = event_launcher(index, work);
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        if (call - thread->cuda_api.first < thread->cuda_api.count) {
            return (thread->serves == NO_ID ? thread : index_thread(index, thread->serves))->group;
        }
    }
    return NO_ID;
}

void steps_from_launches(const NsysIndex *index, Steps *steps, size_t *gpu)
{
    double others_ns = 0;
    const Lane *stream = busiest_stream(index, &others_ns);
    if (!stream) {
        return;
    }
    g_autoptr(Pool) pool = pool_create();
    GArray *cuts[MARKERS_MAX];
    for (size_t i = 0; i < MARKERS_MAX; i++) {
        cuts[i] = pool_list(pool, sizeof(Cut));
    }
    cut_stream(index, stream->run, cuts);
    /* Streams that only copy may be among the others, so those count for half. */
    double gpu_ns =
        (double)g_array_index(cuts[0], Cut, cuts[0]->len - 1).compute_ns + (others_ns / 2);
    Pattern patterns[MARKERS_MAX];
    double most_ns = 0;
    for (size_t i = 0; i < MARKERS_MAX; i++) {
        patterns[i] = find_pattern(cuts[i]);
        most_ns = MAX(most_ns, patterns[i].held_ns);
    }
    const Pattern *best = NULL;
    for (const Pattern *pattern = patterns; pattern < patterns + MARKERS_MAX; pattern++) {
        if (pattern->repeats >= STEPS_MIN &&
            pattern->held_ns >= MAX(RIVAL_SHARE * most_ns, STEPS_SHARE_MIN * gpu_ns) &&
            (!best || is_better(pattern, best))) {
            best = pattern;
        }
    }
    if (best) {
        add_steps(index, stream->run, best, steps->all);
        steps->group = launching_group(index, g_array_index(best->cuts, Cut, 1).event);
        *gpu = work_place(index, stream->run.first).gpu;
    }
}
