/* The GPU's idle time, and what the CPU was doing then. */
#include <string.h>

#include "report/analysis/findings/finding_rules.h"

#define IDLE_SHARE 0.2
/* Of the idle time: a range that covers this much is blamed rather than the ranges around it. */
#define SPECIFIC_SHARE 0.4
/* And the least that is worth naming. */
#define MENTION_SHARE 0.15
#define FILLING_SHARE 0.9

/* Ranges whose names differ only in numbers, such as "step 1" and "step 2", are one suspect. */
typedef struct {
    uint32_t name; /* The first that was seen. */
    bool numbered; /* Whether there were others. */
    Tally tally;   /* Its overlap with idle time. */
    int64_t total_ns;
} Suspect;

/* `text` with N for each number. */
static char *without_numbers(const char *text)
{
    GString *plain = g_string_new(NULL);
    for (const char *next = text; *next; next++) {
        if (!g_ascii_isdigit(*next)) {
            g_string_append_c(plain, *next);
        } else if (!g_ascii_isdigit(next[1])) {
            g_string_append_c(plain, 'N');
        }
    }
    return g_string_free(plain, FALSE);
}

/* For each name, the first of its family. */
static uint32_t *find_families(const NsysIndex *index)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t *families = g_new(uint32_t, index_count(index, SECTION_NAMES));
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        families[name] = name;
        if (name_kind(index, name) == KIND_NVTX) {
            g_autofree char *plain = without_numbers(name_short_text(index, name));
            const uint32_t *first = g_hash_table_lookup(firsts, plain);
            if (first) {
                families[name] = *first;
            } else {
                g_hash_table_insert(firsts, g_steal_pointer(&plain), &families[name]);
            }
        }
    }
    return families;
}

/* The family that overlaps most idle time. `scratch` has one blank for each name, and is left so.
 */
static Suspect examine_lane(const Evidence *evidence, const Lane *lane, const uint32_t *families,
                            Suspect *scratch)
{
    const NsysIndex *index = evidence->index;
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    const Span *cursor = NULL;
    Run run = evidence_events(evidence, lane, lane->kind);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        uint32_t name = event_name(index, event);
        Suspect *suspect = &scratch[families[name]];
        if (suspect->tally.count == 0) {
            suspect->name = name;
            g_ptr_array_add(seen, suspect);
        }
        ReportWindow span = evidence_span(evidence, event);
        suspect->numbered |= name != suspect->name;
        suspect->total_ns = sum_capped(suspect->total_ns, span.end_ns - span.start_ns);
        tally_add(&suspect->tally, cover_within(&evidence->idle, span, &cursor), span, lane);
    }
    Suspect top = {0};
    for (guint i = 0; i < seen->len; i++) {
        Suspect *suspect = seen->pdata[i];
        top = suspect->tally.cost_ns > top.tally.cost_ns ? *suspect : top;
        *suspect = (Suspect){0};
    }
    return top;
}

static bool covers(const Evidence *evidence, const Suspect *suspect, double share)
{
    return suspect->tally.lane &&
           (double)suspect->tally.cost_ns >= share * (double)evidence->idle.total_ns;
}

/* A library's range often fills one of the user's, whose name says more. */
static bool fills(const Suspect *inner, const Suspect *outer)
{
    return inner->tally.count == outer->tally.count && inner->tally.count > 1 &&
           (double)inner->total_ns >= FILLING_SHARE * (double)outer->total_ns;
}

static bool is_likelier(const Evidence *evidence, const Suspect *a, const Suspect *b)
{
    if (covers(evidence, a, SPECIFIC_SHARE) && covers(evidence, b, SPECIFIC_SHARE) &&
        a->tally.lane->depth != b->tally.lane->depth) {
        return a->tally.lane->depth > b->tally.lane->depth && !fills(a, b);
    }
    return a->tally.cost_ns > b->tally.cost_ns;
}

/* The group of the thread that the GPU waited for longest: the one whose launches end the gaps. */
static uint32_t awaited_thread(const Evidence *evidence)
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
    return group;
}

/* Fills in a suspect for each kind of lane. Annotations and lines count on any thread. Calls count
 * only on the awaited one: other threads sleep in them all the time. */
static void find_suspects(const Evidence *evidence, Suspect *suspects)
{
    const NsysIndex *index = evidence->index;
    g_autofree Suspect *scratch = g_new0(Suspect, index_count(index, SECTION_NAMES));
    g_autofree uint32_t *families = find_families(index);
    uint32_t awaited = awaited_thread(evidence);
    Suspect elsewhere[LANE_KIND_COUNT] = {0};
    for (size_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        bool annotates = lane->kind == LANE_NVTX || lane->kind == LANE_PYTHON;
        bool calls =
            (lane->kind == LANE_CUDA_API || lane->kind == LANE_OS_RUNTIME) && lane->depth == 0;
        if (annotates || (calls && lane->group == awaited)) {
            Suspect suspect = examine_lane(evidence, lane, families, scratch);
            Suspect *best = lane->group == awaited ? &suspects[lane->kind] : &elsewhere[lane->kind];
            if (covers(evidence, &suspect, MENTION_SHARE) &&
                is_likelier(evidence, &suspect, best)) {
                *best = suspect;
            }
        }
    }
    for (LaneKind kind = 0; kind < LANE_KIND_COUNT; kind++) {
        suspects[kind] = suspects[kind].tally.lane ? suspects[kind] : elsewhere[kind];
    }
}

static const char *choose_fix(const NsysIndex *index, const Suspect *suspects)
{
    static const struct {
        LaneKind kind;
        const char *pattern;
        const char *fix;
    } fixes[] = {
        {LANE_CUDA_API, "Library|Module|Link|Instantiate",
         "This is loading and compiling, which happens once: run the code a first time, then "
         "profile it."},
        {LANE_NVTX, "data|loader|fetch", NULL},
        {LANE_PYTHON, "loader|dataset", NULL},
        {LANE_NVTX, "\\bi/?o\\b|save|checkpoint|write|\\blog",
         "Write less often, or from a background thread, and queue the next GPU work before you "
         "write."},
        {LANE_NVTX, "compil|jit|autotun|warm",
         "If this is compilation, it happens once: run the code a first time, then profile it."},
        {LANE_CUDA_API, "Alloc|Malloc|Free",
         "Allocate memory once, ahead of the work, and reuse it."},
        {LANE_PYTHON, "",
         "Speed up that line, move its work to the GPU, or queue GPU work before it so that both "
         "run at once."},
        {LANE_NVTX, "",
         "Speed up the CPU's work in that range, move it to the GPU, or queue GPU work before it "
         "so that both run at once."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fixes); i++) {
        const Suspect *suspect = &suspects[fixes[i].kind];
        if (suspect->tally.lane &&
            g_regex_match_simple(fixes[i].pattern, name_short_text(index, suspect->name),
                                 G_REGEX_CASELESS, 0)) {
            return fixes[i].fix ? fixes[i].fix
                                : "Prepare batches while the GPU works: give the loader more "
                                  "workers (DataLoader(num_workers=..., pin_memory=True)), "
                                  "preprocess the data once ahead of time, or keep it on the GPU.";
        }
    }
    return "Find the CPU work in the gaps: profile with --python-sampling=true, or wrap each step "
           "in nvtx.annotate(\"name\"). Then speed it up, or overlap it with GPU work.";
}

void find_gpu_idle(Evidence *evidence)
{
    static const struct {
        LaneKind kind;
        const char *before;
        const char *after;
    } phrases[] = {
        {LANE_NVTX, "in the NVTX range \"", "\""},
        {LANE_PYTHON, "running ", ""},
        {LANE_CUDA_API, "in ", ""},
        {LANE_OS_RUNTIME, "waiting in ", ""},
    };
    const NsysIndex *index = evidence->index;
    int64_t idle_ns = evidence->idle.total_ns;
    if (!is_material(evidence, idle_ns - evidence->launch_bound_ns, IDLE_SHARE)) {
        return;
    }
    Suspect suspects[LANE_KIND_COUNT] = {0};
    find_suspects(evidence, suspects);
    Claim claim = {
        .id = "gpu_idle", .title = "The GPU is idle", .fix = choose_fix(index, suspects)};

    g_autoptr(GString) blame = g_string_new(NULL);
    const Suspect *first = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        const Suspect *suspect = &suspects[phrases[i].kind];
        if (suspect->tally.lane) {
            const char *text = name_short_text(index, suspect->name);
            g_autofree char *name = suspect->numbered ? without_numbers(text) : g_strdup(text);
            g_string_append_printf(
                blame, "%s%s%.200s%s for %s%s", first ? ", and " : " The CPU is ",
                phrases[i].before, name, phrases[i].after,
                format_share((double)suspect->tally.cost_ns, (double)idle_ns).text,
                first ? "" : " of that");
            first = first ? first : suspect;
        }
    }
    /* The place is the longest gap, within the worst event of the first suspect if there is one. */
    ReportWindow within = first ? first->tally.place : REPORT_WHOLE;
    for (guint i = 0; i < evidence->idle.spans->len; i++) {
        const Span *span = spans_at(evidence->idle.spans, i);
        ReportWindow gap = {span->start_ns, span->end_ns};
        tally_add(&claim.tally, window_overlap(within, gap), gap, first ? first->tally.lane : NULL);
    }
    claim.tally.cost_ns = idle_ns;
    add_finding(evidence, &claim, "%s idle for %s.%s%s",
                index_count(evidence->index, SECTION_GPUS) > 1 ? "All GPUs are" : "The GPU is",
                describe_cost(evidence, idle_ns).text, blame->str, first ? "." : "");
}
