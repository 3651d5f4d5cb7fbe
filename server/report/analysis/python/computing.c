#include "report/analysis/python/computing.h"

#include "report/analysis/python/own_lines.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"

#define SAMPLES_MIN 10
#define MOST 0.5
/* Shares of the CPU's samples outside the interpreter. */
#define NATIVE_SHARE 0.85
#define SMALL_CALLS_SHARE 0.2
/* Running bytecode leaves more samples than this in the interpreter's loop itself. */
#define BYTECODE_SHARE 0.04

typedef enum {
    IN_UNREAD,
    IN_SYSTEM, /* Counts for its caller. */
    IN_LIBRARY,
    IN_INTERPRETER,
    IN_BYTECODE_LOOP,
    IN_SEARCH,
    IN_REGEX,
    IN_COPY,
    PLACE_COUNT,
} Place;

/* The amount of each frame, and the frame with the most. */
typedef struct {
    double *amounts;
    double all;
    uint32_t top;
} Votes;

typedef struct {
    const NsysIndex *index;
    uint8_t *frame_places;
    double places[PLACE_COUNT]; /* Of samples, by their innermost frames. */
    double all;
    double operations[PLACE_COUNT]; /* Of those with whole stacks, by what the bytecode called. */
    double stacks;
    Votes symbols[2]; /* Of the interpreter, and of libraries. */
} Poll;

static Votes votes_create(Pool *pool, const NsysIndex *index)
{
    size_t frames = index_count(index, SECTION_FRAMES);
    return (Votes){pool_keep(pool, g_new0(double, frames), g_free), 0, NO_ID};
}

static void vote(Votes *votes, uint32_t frame, double amount)
{
    votes->all += amount;
    if (frame != NO_ID) {
        votes->amounts[frame] += amount;
        bool leads = votes->top == NO_ID || votes->amounts[frame] > votes->amounts[votes->top];
        votes->top = leads ? frame : votes->top;
    }
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static Place read_place(const char *module, const char *symbol)
{
    if (matches("^\\[|^$|/(libc|libm|libpthread|ld-linux[^/]*)[-.][^/]*$|Injection", module)) {
        return matches("^_*mem(cpy|move)", symbol) ? IN_COPY : IN_SYSTEM;
    }
    if (!matches("/(lib)?python[\\d.]*t?(\\.so[^/]*)?$", module)) {
        return IN_LIBRARY;
    }
    if (g_str_has_prefix(symbol, "_PyEval_EvalFrame")) {
        return IN_BYTECODE_LOOP;
    }
    if (matches("^(list|tuple)_?(contains|index|count|remove)", symbol)) {
        return IN_SEARCH;
    }
    return matches("^_?sre_", symbol) ? IN_REGEX : IN_INTERPRETER;
}

static Place place_of(const Poll *poll, uint32_t id)
{
    if (id == NO_ID) {
        return IN_SYSTEM;
    }
    if (poll->frame_places[id] == IN_UNREAD) {
        const Frame *frame = index_frame(poll->index, id);
        poll->frame_places[id] = read_place(index_text(poll->index, frame->module),
                                            index_text(poll->index, frame->function));
    }
    return poll->frame_places[id];
}

static void poll_sample(Poll *poll, uint32_t innermost)
{
    const NsysIndex *index = poll->index;
    Place operation = IN_INTERPRETER;
    bool counted = false;
    for (uint32_t site = innermost; site != NO_ID; site = call_site_caller(index, site)) {
        uint32_t frame = call_site_frame(index, site);
        Place place = place_of(poll, frame);
        if (!counted && place != IN_SYSTEM && place != IN_COPY) {
            counted = true;
            poll->places[place]++;
            poll->all++;
            vote(&poll->symbols[place == IN_LIBRARY], frame, 1);
        }
        if (place == IN_BYTECODE_LOOP) {
            break;
        }
        operation = place >= IN_SEARCH ? place : operation;
    }
    /* nsys unwinds only some samples. */
    if (call_site_caller(index, innermost) != NO_ID) {
        poll->operations[operation]++;
        poll->stacks++;
    }
}

static Poll poll_create(Pool *pool, const NsysIndex *index)
{
    uint8_t *places = pool_keep(pool, g_new0(uint8_t, index_count(index, SECTION_FRAMES)), g_free);
    return (Poll){index, places, .symbols = {votes_create(pool, index), votes_create(pool, index)}};
}

static void poll_span(Poll *poll, const Thread *thread, ReportWindow span)
{
    Run run = run_within(poll->index, thread->samples, span);
    for (uint32_t sample = run.first; sample < run_end(run); sample++) {
        poll_sample(poll, sample_call_site(poll->index, sample));
    }
}

static const char *symbol_words(Pool *pool, const NsysIndex *index, uint32_t id)
{
    const Frame *frame = index_frame(index, id);
    g_autofree char *module = g_path_get_basename(index_text(index, frame->module));
    const char *symbol = index_text(index, frame->function);
    if (id == NO_ID || *symbol == '\0') {
        return id == NO_ID ? NULL : pool_text(pool, module);
    }
    /* A C++ name goes on with its arguments. */
    int length = (int)strcspn(symbol + 1, "(<") + 1;
    return pool_printf(pool, "%.*s in %s", length, symbol, module);
}

static ComputeKind judge_samples(const Poll *poll, bool has_callee)
{
    double native = poll->places[IN_LIBRARY] / poll->all;
    if (native >= NATIVE_SHARE) {
        return COMPUTES_NATIVE;
    }
    static const ComputeKind kinds[PLACE_COUNT] = {
        [IN_SEARCH] = COMPUTES_SEARCH, [IN_REGEX] = COMPUTES_REGEX, [IN_COPY] = COMPUTES_COPY};
    for (Place place = IN_SEARCH; place < PLACE_COUNT; place++) {
        if (poll->stacks >= SAMPLES_MIN && poll->operations[place] >= MOST * poll->stacks) {
            return kinds[place];
        }
    }
    if (has_callee) {
        return COMPUTES_LIBRARY;
    }
    if (native >= SMALL_CALLS_SHARE) {
        bool runs_bytecode = poll->places[IN_BYTECODE_LOOP] >= BYTECODE_SHARE * MOST * poll->all;
        return runs_bytecode ? COMPUTES_SMALL_CALLS : COMPUTES_NATIVE;
    }
    return poll->places[IN_BYTECODE_LOOP] >= BYTECODE_SHARE * poll->all ? COMPUTES_INTERPRETED
                                                                        : COMPUTES_BUILT_IN;
}

Computing computing_examine(Pool *pool, const NsysIndex *index, const GArray *slices,
                            const char *source)
{
    Poll poll = poll_create(pool, index);
    Votes callees = votes_create(pool, index);
    double library_ns = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = slice_at(slices, i);
        uint32_t callee = own_callee(index, slice->site);
        vote(&callees, callee, (double)slice_ns(slice));
        library_ns += callee == NO_ID ? 0 : (double)slice_ns(slice);
        poll_span(&poll, index_thread(index, slice->thread), slice->span);
    }
    bool has_callee = callees.top != NO_ID && library_ns >= MOST * callees.all;
    Computing computing = {
        .is_certain = poll.all >= SAMPLES_MIN,
        .callee = has_callee ? library_function_words(pool, index, callees.top) : NULL,
    };
    if (computing.is_certain) {
        computing.kind = judge_samples(&poll, has_callee);
        bool in_library = poll.places[IN_LIBRARY] >= SMALL_CALLS_SHARE * poll.all;
        computing.symbol = symbol_words(pool, index, poll.symbols[in_library].top);
    } else if (has_callee) {
        computing.kind = COMPUTES_LIBRARY;
    }
    /* A loop's own line runs bytecode, however long Python's arithmetic or allocations take. */
    bool is_loop = source && matches("^(for|while)\\b", source);
    if (is_loop && computing.kind == COMPUTES_BUILT_IN) {
        computing.kind = COMPUTES_INTERPRETED;
    }
    /* Without samples, only a loop that calls nothing is surely interpreted. */
    if (is_loop && computing.kind == COMPUTES_UNKNOWN &&
        !matches("[\\w\\])](?<!range)\\(|@", source)) {
        computing.kind = COMPUTES_INTERPRETED;
    }
    return computing;
}

const char *computing_place(Pool *pool, const NsysIndex *index, const Thread *thread,
                            const Cover *cover)
{
    Poll poll = poll_create(pool, index);
    Votes functions = votes_create(pool, index);
    for (guint i = 0; i < cover->spans->len; i++) {
        const Span *span = spans_at(cover->spans, i);
        ReportWindow window = {span->start_ns, span->end_ns};
        poll_span(&poll, thread, window);
        Run run = run_within(index, thread->python_samples, window);
        for (uint32_t sample = run.first; sample < run_end(run); sample++) {
            vote(&functions, call_site_frame(index, sample_call_site(index, sample)),
                 (double)run_busy(index, thread->on_cpu, event_window(index, sample)));
        }
    }
    if (functions.top != NO_ID &&
        functions.amounts[functions.top] >= SMALL_CALLS_SHARE * functions.all) {
        return library_function_words(pool, index, functions.top);
    }
    if (poll.all < SAMPLES_MIN) {
        return NULL;
    }
    return poll.places[IN_LIBRARY] >= MOST * poll.all
               ? symbol_words(pool, index, poll.symbols[true].top)
               : "Python's interpreter";
}
