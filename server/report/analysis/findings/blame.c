#include "report/analysis/findings/blame.h"

#include "report/index/thread_lanes.h"

/* Of the time in question: a range that covers this much is blamed rather than those around it. */
#define SPECIFIC_SHARE 0.4
/* And the least that is worth naming. */
#define MENTION_SHARE 0.15
#define FILLING_SHARE 0.9

/* In the order in which they are named. */
static const struct {
    LaneKind kind;
    const char *before;
    const char *after;
} phrases[] = {
    {LANE_NVTX, "in the NVTX range \"", "\""},
    {LANE_PYTHON, "running ", ""},
    {LANE_OPENACC, "in OpenACC's ", ""},
    {LANE_OPENMP, "in OpenMP's ", ""},
    {LANE_MPI, "in ", ""},
    {LANE_LIBRARY, "in ", ""},
    {LANE_CUDA_API, "in ", ""},
    {LANE_OS_RUNTIME, "waiting in ", ""},
};

uint32_t blame_awaited_thread(const Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    uint32_t group = NO_ID;
    int64_t longest_ns = -1;
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        int64_t awaited_ns = -1;
        const Span *gap = NULL;
        Run calls = evidence_events(evidence, lane, LANE_CUDA_API);
        for (uint32_t call = calls.first; call < run_end(calls); call++) {
            uint32_t work = event_launched(index, call, 0);
            if (work == NO_ID) {
                continue;
            }
            int64_t start_ns = event_start(index, work);
            /* Work on several streams need not start in the order of its launches. */
            bool onward = gap && gap->start_ns < start_ns;
            gap = cover_next(&evidence->idle, start_ns - 1, onward ? gap : NULL);
            bool ends_gap = gap && gap->end_ns == start_ns;
            awaited_ns =
                ends_gap ? sum_capped(awaited_ns, gap->end_ns - gap->start_ns) : awaited_ns;
        }
        if (awaited_ns > longest_ns) {
            longest_ns = awaited_ns;
            group = lane->group;
        }
    }
    uint32_t served = thread_of_group(index, group)->serves;
    return served == NO_ID ? group : index_thread(index, served)->group;
}

/* The name, or the family of ranges, that overlaps most of the time. `scratch` has one blank for
 * each name, and is left so. */
static Suspect examine_lane(const Evidence *evidence, const Inquiry *inquiry, const Lane *lane,
                            Suspect *scratch)
{
    const NsysIndex *index = evidence->index;
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    const Span *cursors[2] = {NULL};
    Run run = evidence_events(evidence, lane, lane->kind);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        uint32_t name = event_name(index, event);
        uint32_t family = evidence->families.of_name[name];
        ReportWindow span = evidence_span(evidence, event);
        if ((lane->kind == LANE_NVTX && family == NO_ID) ||
            (inquiry->is_in_steps && ((family != NO_ID && family == evidence->steps.family) ||
                                      span.end_ns - span.start_ns > inquiry->longest_ns))) {
            continue;
        }
        Suspect *suspect = &scratch[family == NO_ID ? name : family];
        if (suspect->tally.count == 0) {
            suspect->name = family == NO_ID ? name_short_text(index, name)
                                            : family_at(&evidence->families, family)->name;
            g_ptr_array_add(seen, suspect);
        }
        suspect->total_ns = sum_capped(suspect->total_ns, span.end_ns - span.start_ns);
        tally_add(&suspect->tally, cover_within(inquiry->time, span, &cursors[0]), span, lane);
        if (inquiry->usual) {
            suspect->usual_ns += (double)cover_within(inquiry->usual, span, &cursors[1]);
        }
    }
    Suspect top = {0};
    for (guint i = 0; i < seen->len; i++) {
        Suspect *suspect = seen->pdata[i];
        suspect->share =
            ((double)suspect->tally.cost_ns - (inquiry->usual_scale * suspect->usual_ns)) /
            (double)MAX(inquiry->whole_ns, 1);
        top = suspect->share > top.share ? *suspect : top;
        *suspect = (Suspect){0};
    }
    return top;
}

/* A library's range often fills one of the user's, whose name says more. */
static bool fills(const Suspect *inner, const Suspect *outer)
{
    return inner->tally.count == outer->tally.count && inner->tally.count > 1 &&
           (double)inner->total_ns >= FILLING_SHARE * (double)outer->total_ns;
}

static bool is_likelier(const Suspect *a, const Suspect *b)
{
    if (a->share >= SPECIFIC_SHARE && b->share >= SPECIFIC_SHARE &&
        a->tally.lane->depth != b->tally.lane->depth) {
        return a->tally.lane->depth > b->tally.lane->depth && !fills(a, b);
    }
    return a->share > b->share;
}

static bool is_named(LaneKind kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (phrases[i].kind == kind) {
            return true;
        }
    }
    return false;
}

/* Annotations and lines count on any thread. Calls count only on the inquiry's: other threads sleep
 * in them all the time. */
Blame blame_find(const Evidence *evidence, const Inquiry *inquiry)
{
    const NsysIndex *index = evidence->index;
    g_autofree Suspect *scratch = g_new0(Suspect, index_count(index, SECTION_NAMES));
    Blame blame = {0};
    Suspect elsewhere[LANE_KIND_COUNT] = {0};
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        bool annotates = lane->kind == LANE_NVTX || lane->kind == LANE_PYTHON;
        bool is_own = lane->group == inquiry->group;
        if (is_own ? annotates || (is_named(lane->kind) && lane->depth == 0)
                   : annotates && !inquiry->is_in_steps) {
            Suspect suspect = examine_lane(evidence, inquiry, lane, scratch);
            Suspect *best = is_own ? &blame.suspects[lane->kind] : &elsewhere[lane->kind];
            if (suspect.share >= MENTION_SHARE && is_likelier(&suspect, best)) {
                *best = suspect;
            }
        }
    }
    for (LaneKind kind = 0; kind < LANE_KIND_COUNT; kind++) {
        blame.suspects[kind] = blame.suspects[kind].name ? blame.suspects[kind] : elsewhere[kind];
    }
    return blame;
}

Blame blame_steps(const Evidence *evidence, const GArray *long_steps, int64_t excess_ns)
{
    const Steps *steps = &evidence->steps;
    GArray *usual_steps = spans_create();
    for (guint i = steps->warm_up; i < steps->all->len; i++) {
        const Step *step = step_at(steps, i);
        if (!step->slow && step_is_within(step, evidence->window)) {
            spans_add(usual_steps, (Span){step->start_ns, step->end_ns, 0, 0});
        }
    }
    g_auto(Cover) time = {0};
    g_auto(Cover) usual = {0};
    cover_init(&time, g_array_copy((GArray *)long_steps));
    cover_init(&usual, usual_steps);
    Tally lengths = {0};
    tally_add_spans(&lengths, evidence->index, long_steps);
    return blame_find(evidence,
                      &(Inquiry){
                          .time = &time,
                          .whole_ns = excess_ns,
                          .group = steps->group,
                          .is_in_steps = true,
                          .longest_ns = lengths.largest_ns + (lengths.largest_ns / 8),
                          .usual = &usual,
                          .usual_scale = (double)long_steps->len / MAX(usual_steps->len, 1),
                      });
}

const Suspect *blame_first(const Blame *blame)
{
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (blame->suspects[phrases[i].kind].name) {
            return &blame->suspects[phrases[i].kind];
        }
    }
    return NULL;
}

const char *blame_sentence(Pool *pool, const Blame *blame, const char *of_what)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t left = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        left += blame->suspects[phrases[i].kind].name != NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        const Suspect *suspect = &blame->suspects[phrases[i].kind];
        if (suspect->name) {
            bool is_first = text->len == 0;
            const char *joint = --left > 0 ? ", " : ", and ";
            g_string_append_printf(text, "%s%s%.200s%s for %s%s%s",
                                   is_first ? " The CPU is " : joint, phrases[i].before,
                                   suspect->name, phrases[i].after,
                                   format_share(MIN(suspect->share, 1), 1).text,
                                   is_first ? " of " : "", is_first ? of_what : "");
        }
    }
    return pool_printf(pool, "%s%s", text->str, text->len > 0 ? "." : "");
}

const char *blame_fix(const Blame *blame)
{
    static const char load[] = "Prepare batches while the GPU works: give the loader more workers "
                               "(DataLoader(num_workers=..., pin_memory=True)), preprocess the "
                               "data once ahead of time, or "
                               "keep it on the GPU.";
    static const char codec[] =
        "That is a codec. If it runs on the GPU's own decoder or encoder, which does not count as "
        "GPU work here, that unit sets the pace: run several streams at once, or queue other GPU "
        "work meanwhile.";
    static const char rebuilt[] =
        "Code is being compiled or loaded. If that happens in every step, keep the shapes and "
        "types "
        "of the arguments the same, and create kernels and graphs outside the loop. If it happens "
        "once, run the code a first time, then profile it.";
    static const struct {
        LaneKind kind;
        const char *pattern;
        const char *fix;
    } fixes[] = {
        {LANE_CUDA_API, "Library|Module|Link|Instantiate", rebuilt},
        {LANE_NVTX, "compil(?!ed)|autotun", rebuilt},
        {LANE_NVTX, "avcodec|nvdec|nvenc|cuvid|nvjpeg", codec},
        {LANE_LIBRARY, "nvdec|nvenc|cuvid|nvjpeg", codec},
        {LANE_NVTX, "loader|dataset|fetch|(load|read|next).*(data|batch)|data.*load|^data$", load},
        {LANE_PYTHON, "loader|dataset", load},
        {LANE_NVTX, "\\bi/?o\\b|save|checkpoint|write|\\blog(ging)?\\b",
         "If it writes, write less often or from a background thread; if it reads, read ahead. "
         "Queue the next GPU work first, so that both run at once."},
        {LANE_MPI, "", MPI_FIX},
        {LANE_CUDA_API, "Alloc|Malloc|Free",
         "Allocate memory once, ahead of the work, and reuse it."},
        {LANE_OPENACC, "data|upload|download|alloc|update",
         "Keep the arrays on the GPU with one data region around the loop."},
        {LANE_LIBRARY, "^dlopen", "Libraries are being loaded, which happens once in a process."},
        {LANE_PYTHON, "",
         "Speed up that line, move its work to the GPU, or queue GPU work before it so that both "
         "run at once."},
        {LANE_NVTX, "",
         "Find out what the CPU does in that range (--python-sampling=true shows its lines). Then "
         "speed it up, or queue GPU work before it so that both run at once."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fixes); i++) {
        const char *name = blame->suspects[fixes[i].kind].name;
        if (name && g_regex_match_simple(fixes[i].pattern, name, G_REGEX_CASELESS, 0)) {
            return fixes[i].fix;
        }
    }
    return "Find out what the CPU does then: mark the code's parts with NVTX ranges "
           "(nvtx.annotate(\"name\") in Python), or profile with --python-sampling=true. Then "
           "speed "
           "it up, or overlap it with GPU work.";
}
