/* One line of Python that takes much of the time, unless another rule explains that line. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/findings/python_evidence.h"
#include "report/analysis/python/computing.h"

#define HOT_LINE_SHARE 0.3
/* A loop's time may spread over its lines. Then their function needs more. */
#define HOT_FUNCTION_SHARE 0.6
#define MOST 0.5
/* Those shares are of the time without imports, but of no less than this much of all the time. */
#define STEADY_SHARE_MIN 0.5
#define DOING_COMPUTE_ALL (DOING(COMPUTE) | DOING(GIL) | DOING(CUDA_CALL))

typedef struct {
    const char *title;
    const char *fix;
} Advice;

static const Advice for_computing[] = {
    [COMPUTES_UNKNOWN] = {"One line takes much of the time", ""},
    [COMPUTES_INTERPRETED] =
        {"Interpreted Python takes the time",
         "Each pass through this code goes through the interpreter. Make fewer passes, by caching "
         "results or with a better algorithm. For arithmetic, work on whole arrays (NumPy, or CuPy "
         "or PyTorch on a GPU), or compile the function with Numba."},
    [COMPUTES_SMALL_CALLS] =
        {"Many small library calls take the time",
         "Each call does little, so Python's overhead dominates. Hand the library whole arrays or "
         "batches in place of single items, or compile the loop with Numba."},
    [COMPUTES_LIBRARY] =
        {"A library call takes the time",
         "The time goes to the library's own Python code. Call it less often: move it out of the "
         "loop, keep its results, or use an operation that takes all the data at once."},
    [COMPUTES_NATIVE] =
        {"Native code takes the time",
         "This is compiled code already, so rewriting the Python around it gains nothing. Ask it "
         "for less: smaller input, a cheaper algorithm or a lower precision. Or use a version that "
         "runs on the GPU."},
    [COMPUTES_BUILT_IN] =
        {"A built-in operation takes the time",
         "Python runs this operation in C already. Give it less data, do it less often, or choose "
         "a data structure that makes it cheap."},
    [COMPUTES_SEARCH] =
        {"Searching a list takes the time",
         "`in`, `index`, `count` and `remove` go through a list item by item. Keep the items in a "
         "set or a dict."},
    [COMPUTES_REGEX] =
        {"A regular expression takes the time",
         "Match less text, or simplify the pattern. Nested or adjacent repeats, such as `(x+)+` "
         "or `.*.*`, try very many ways before they fail."},
    [COMPUTES_COPY] =
        {"Copying memory takes the time",
         "If the line grows or shifts a string, a list or an array, it copies all of it each "
         "time. Collect the pieces and join them once, or use a `collections.deque`."},
};

static const Advice for_waiting[ACTIVITY_COUNT] = {
    [DOING_GPU_WAIT] =
        {"One line waits for the GPU",
         "The line itself is not slow: it waits for GPU work that was queued before it. Speed up "
         "that work."},
    [DOING_SLEEP] =
        {"One line sleeps",
         "Sleep less. If the code polls, wait on the thing itself: an event, a future or a queue."},
    [DOING_AWAIT] =
        {"The code waits in an await",
         "The event loop has nothing to do meanwhile. Start independent awaits together, with "
         "`asyncio.gather`, or shorten what is awaited."},
    [DOING_LOCK] =
        {"One line waits for another thread",
         "No worker computes meanwhile. Find what holds the lock, or should fill the queue or set "
         "the event, and why that waits too. Hold a lock only around the work that needs it."},
    [DOING_NATIVE_WAIT] = {"One line waits", ""},
    [DOING_OTHER_WAIT] = {"One line waits", ""},
};

static const char *describe_computing(Pool *pool, const Computing *computing)
{
    const char *callee = computing->callee;
    const char *symbol = computing->symbol;
    bool names_symbol = symbol && computing->kind != COMPUTES_INTERPRETED &&
                        computing->kind != COMPUTES_LIBRARY && computing->kind != COMPUTES_COPY;
    return pool_printf(pool, "%s%s%s%s%s%s", callee ? " Most of that is in " : "",
                       callee ? callee : "", callee ? "." : "",
                       names_symbol ? " The busiest native code is " : "",
                       names_symbol ? symbol : "", names_symbol ? "." : "");
}

/* The slices in which the lines of one line's function compute. */
static GArray *select_function(Evidence *evidence, uint32_t label)
{
    const NsysIndex *index = evidence->index;
    const GArray *all = python_path(evidence)->slices;
    const Detail *own = label_detail(index, label);
    GArray *slices = pool_list(evidence->pool, sizeof(Slice));
    for (guint i = 0; i < all->len; i++) {
        const Slice *slice = slice_at(all, i);
        const Detail *other = label_detail(index, slice->label);
        if (slice->activity == DOING_COMPUTE && other->python.file == own->python.file &&
            other->python.function == own->python.function &&
            thread_is_scheduled(index, index_thread(index, slice->thread)) &&
            own_callee(index, slice->site) == NO_ID) {
            g_array_append_vals(slices, slice, 1);
        }
    }
    return slices;
}

/* Compilation and the like are no fault of the line that sets them off. */
static bool is_one_time(const Evidence *evidence, int64_t cost_ns)
{
    for (guint i = 0; i < evidence->findings->len; i++) {
        const Finding *finding = list_item(evidence->findings, i);
        if (g_str_equal(finding->id, "one_time_cost") && finding->file == NULL &&
            (double)finding->cost_ns >= MOST * (double)cost_ns) {
            return true;
        }
    }
    return false;
}

/* How much of the slices' time the busiest GPU works. */
static double gpu_share(const Evidence *evidence, const GArray *slices)
{
    const Cover *cover = slices_cover(evidence->pool, slices);
    double most_ns = 0;
    for (size_t gpu = 0; gpu < index_count(evidence->index, SECTION_GPUS); gpu++) {
        double busy_ns = 0;
        for (guint i = 0; i < cover->spans->len; i++) {
            const Span *span = spans_at(cover->spans, i);
            busy_ns += (double)run_busy(evidence->index, index_gpu(evidence->index, gpu)->busy,
                                        (ReportWindow){span->start_ns, span->end_ns});
        }
        most_ns = MAX(most_ns, busy_ns);
    }
    return most_ns / (double)MAX(cover->total_ns, 1);
}

/* Sets the claim's title and fix, and gives the sentences that go with them. */
static const char *advise(Evidence *evidence, Claim *claim, const GArray *slices, Activity activity,
                          const char *source)
{
    Computing computing = computing_examine(evidence->pool, evidence->index, slices, source);
    if (activity == DOING_NATIVE_WAIT && python_path(evidence)->has_native_workers) {
        computing.kind = COMPUTES_NATIVE;
        computing.is_certain = true;
    } else if (activity != DOING_COMPUTE) {
        claim->title = for_waiting[activity].title;
        claim->fix = for_waiting[activity].fix;
        computing.symbol = NULL;
        return activity == DOING_AWAIT ? "" : describe_computing(evidence->pool, &computing);
    }
    /* Without the CPU's samples, a library's Python code looks like its native code. */
    bool is_known = computing.is_certain || computing.kind != COMPUTES_LIBRARY;
    claim->title = for_computing[computing.kind].title;
    claim->fix = is_known ? for_computing[computing.kind].fix : "";
    return describe_computing(evidence->pool, &computing);
}

/* MPI spins while it waits, so the line that waits for a straggler would look like computation. */
static bool do_ranks_spin(const Evidence *evidence)
{
    g_autoptr(GArray) calls =
        evidence_has_straggler(evidence) ? communication_in_mpi(evidence->index) : spans_create();
    return calls->len > 0;
}

void find_hot_line(Evidence *evidence)
{
    if (do_ranks_spin(evidence)) {
        return;
    }
    Pool *pool = evidence->pool;
    const CriticalPath *path = python_path(evidence);
    unsigned int explained = DOING(IMPORT) | DOING(FILES) | DOING(NETWORK) | DOING(WORKERS) |
                             (path->gil_waits->len > 0 ? DOING(GIL) : 0);
    const GArray *named = slices_of_top_line(pool, evidence->index, path->slices, ~explained);
    if (path->waits_for_gil || named->len == 0) {
        return;
    }
    double imports_ns = (double)slices_time(path->slices, DOING(IMPORT));
    double steady = MAX(1 - (imports_ns / (double)MAX(path->whole_ns, 1)), STEADY_SHARE_MIN);
    bool is_spread = !slices_matter(evidence, named, steady * HOT_LINE_SHARE);
    const GArray *slices = is_spread ? select_function(evidence, slice_at(named, 0)->label) : named;
    if (is_spread && !slices_matter(evidence, slices, steady * HOT_FUNCTION_SHARE)) {
        return;
    }
    Claim claim = {.id = "hot_line"};
    OwnLine line = claim_slices(evidence, &claim, slices, named);
    int64_t time_ns = slices_time(slices, DOING_ANYTHING);
    double busy_share = gpu_share(evidence, slices);
    /* What is neither idle nor busy lies outside the time that is judged. */
    if ((double)claim.tally.cost_ns < (MOST - busy_share) * (double)time_ns ||
        is_one_time(evidence, claim.tally.cost_ns)) {
        return;
    }
    Activity activity = slices_top_activity(slices);
    if ((DOING_COMPUTE_ALL >> activity) & 1) {
        activity = DOING_COMPUTE;
    }
    const char *details = advise(evidence, &claim, slices, activity, line.source);
    const char *on_gpu = "";
    if (busy_share >= MOST && activity != DOING_GPU_WAIT) {
        on_gpu =
            pool_printf(pool, " The GPU works during %s of that, so a faster line gains little.",
                        format_share(busy_share, 1).text);
        claim.fix = "";
    } else if (busy_share < MOST && activity == DOING_GPU_WAIT) {
        claim.fix = "";
    }
    const char *where = own_line_words(pool, &line);
    if (is_spread) {
        where = pool_printf(pool, "several lines, most of all %s", where);
    }
    const char *at_def = !is_spread && line.source != NULL && g_str_has_prefix(line.source, "def ")
                             ? " A `def` line stands for the function's calls, and for the code "
                               "that runs just before each."
                             : "";
    add_finding(evidence, &claim, "%s is spent %s in %s.%s%s%s%s", slices_words(evidence, slices),
                activity == DOING_AWAIT ? "waiting" : activity_words(activity), where,
                slices_path_words(evidence, named), at_def, details, on_gpu);
}
