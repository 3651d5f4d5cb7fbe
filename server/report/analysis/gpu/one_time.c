#include "report/analysis/gpu/one_time.h"

#include "base/clock.h"
#include "report/analysis/gpu/named_spans.h"
#include "report/index/runs.h"
#include "report/index/stacks.h"
#include "report/index/thread_lanes.h"

/* A kernel's first launch that takes this long loads it. Others take some microseconds. */
#define LOADING_LAUNCH_NS (500 * NS_PER_US)
/* No compiler is quicker. */
#define COMPILE_NS_MIN (20 * NS_PER_MS)
/* A cause that shows in most of so many steps is no one-time cost. */
#define RECURRING_STEPS_MIN 4
#define RUN_PARTS 5
/* A range that launches GPU work for this share of its time does more than compile. */
#define COMPILING_GPU_SHARE 0.1

/* What a CUDA call means here. */
typedef enum {
    CALL_OTHER,
    CALL_LOADS_GENERATED,
    CALL_LOADS,
    CALL_BEGINS_CAPTURE,
    CALL_ENDS_CAPTURE,
    CALL_BUILDS_GRAPH,
    CALL_STARTS,
    CALL_ALLOCATES,
    CALL_FREES,
    CALL_ROLE_COUNT,
} CallRole;

static uint8_t *find_roles(const NsysIndex *index)
{
    static const char *const patterns[CALL_ROLE_COUNT] = {
        [CALL_LOADS_GENERATED] = "^cuLink(Create|Add|Complete)|^cuModuleLoadData",
        [CALL_LOADS] = "^cu(da)?(Library|Module)Load",
        [CALL_BEGINS_CAPTURE] = "StreamBeginCapture",
        [CALL_ENDS_CAPTURE] = "StreamEndCapture",
        [CALL_BUILDS_GRAPH] = "GraphInstantiate|GraphUpload",
        [CALL_STARTS] = "^cuInit|^cuCtxCreate|^cuDevicePrimaryCtxRetain|^cudaInitDevice",
        [CALL_ALLOCATES] = "^cu(da|Mem)(Malloc|Alloc|HostAlloc|HostRegister|Create$)(?!.*Async)",
        [CALL_FREES] = "^(cudaFree|cuMemFree|cuMemRelease|cu.*HostUnregister)(?!.*Async)",
    };
    uint8_t *roles = g_new0(uint8_t, index_count(index, SECTION_NAMES));
    for (CallRole role = CALL_ROLE_COUNT - 1; role > CALL_OTHER; role--) {
        g_autofree bool *flags = names_matching(index, KIND_CUDA_API, patterns[role]);
        for (size_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
            roles[name] = flags[name] ? (uint8_t)role : roles[name];
        }
    }
    return roles;
}

/* What is known, part of the way through one lane of calls. */
typedef struct {
    const NsysIndex *index;
    uint32_t lane;
    GArray **causes;
    int64_t capture_start_ns; /* Or INT64_MAX. */
    int64_t freed;            /* Blocks that a later allocation merely replaces. */
} CallWalk;

static void add_span(const CallWalk *walk, OnceCause cause, int64_t start_ns, int64_t end_ns)
{
    spans_add(walk->causes[cause], (Span){start_ns, end_ns, walk->lane, 0});
}

/* Compilers make no CUDA call until they load their result. Python's samples, where there are any,
 * tell better what that time was. */
static void add_time_before(const CallWalk *walk, uint32_t call)
{
    const NsysIndex *index = walk->index;
    const Lane *lane = index_lane(index, walk->lane);
    if (lane->depth > 0 || thread_lanes(index, lane->group, LANE_PYTHON).count > 0) {
        return;
    }
    int64_t end_ns = event_start(index, call);
    int64_t start_ns = call > lane->run.first ? event_end(index, call - 1) : end_ns;
    /* What happened before a range or a cell began, or in one that has ended, is something else. */
    Lanes ranges = thread_lanes(index, lane->group, LANE_NVTX);
    for (size_t i = 0; i <= ranges.count; i++) {
        const Lane *marks = i < ranges.count ? &ranges.items[i] : index_lane(index, 0);
        uint32_t next = run_seek(index, marks->run, end_ns, 0);
        if (next > marks->run.first && (i < ranges.count || marks->kind == LANE_CELL)) {
            ReportWindow last = event_window(index, next - 1);
            start_ns = MAX(start_ns, last.end_ns <= end_ns ? last.end_ns : last.start_ns);
        }
    }
    if (end_ns - start_ns >= COMPILE_NS_MIN) {
        add_span(walk, ONCE_BEFORE_LOADING, start_ns, end_ns);
    }
}

static void walk_call(CallWalk *walk, uint32_t call, CallRole role)
{
    ReportWindow span = event_window(walk->index, call);
    OnceCause cause = ONCE_CAUSE_COUNT;
    if (role == CALL_LOADS_GENERATED || role == CALL_LOADS) {
        cause = ONCE_LOADING;
    } else if (role == CALL_BEGINS_CAPTURE) {
        walk->capture_start_ns = span.start_ns;
    } else if (role == CALL_ENDS_CAPTURE || role == CALL_BUILDS_GRAPH) {
        cause = ONCE_GRAPH_CAPTURE;
        span.start_ns = MIN(span.start_ns, walk->capture_start_ns);
        walk->capture_start_ns = INT64_MAX;
    } else if (role == CALL_ALLOCATES) {
        cause = walk->freed > 0 ? ONCE_CAUSE_COUNT : ONCE_ALLOCATING;
        walk->freed -= walk->freed > 0;
    } else if (role == CALL_STARTS || call == index_lane(walk->index, walk->lane)->run.first) {
        cause = ONCE_STARTING; /* cudaFree(0) is the usual way to start CUDA. */
    } else {
        walk->freed++;
    }
    if (role == CALL_LOADS_GENERATED) {
        add_time_before(walk, call);
    }
    if (cause != ONCE_CAUSE_COUNT) {
        add_span(walk, cause, span.start_ns, span.end_ns);
    }
}

static void add_calls(const NsysIndex *index, GArray **causes)
{
    g_autofree uint8_t *roles = find_roles(index);
    g_autofree bool *launched = g_new0(bool, index_count(index, SECTION_NAMES));
    for (uint32_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        CallWalk walk = {index, i, causes, .capture_start_ns = INT64_MAX};
        Run calls = lane->kind == LANE_CUDA_API ? lane->run : (Run){0, 0};
        for (uint32_t call = calls.first; call < run_end(calls); call++) {
            CallRole role = roles[event_name(index, call)];
            if (role != CALL_OTHER) {
                walk_call(&walk, call, role);
            }
        }
        Run work = lane->kind == LANE_GPU ? lane->run : (Run){0, 0};
        for (uint32_t kernel = work.first; kernel < run_end(work); kernel++) {
            uint32_t name = event_name(index, kernel);
            uint32_t call = launched[name] ? NO_ID : event_launcher(index, kernel);
            launched[name] = true;
            if (call != NO_ID && name_kind(index, name) == KIND_KERNEL &&
                event_duration(index, call) >= LOADING_LAUNCH_NS) {
                add_span(&walk, ONCE_LOADING, event_start(index, call), event_end(index, call));
            }
        }
    }
}

static void add_matching(const NsysIndex *index, EventKind kind, const char *pattern, GArray *spans)
{
    g_autofree bool *flags = names_matching(index, kind, pattern);
    spans_add_named(spans, index, flags);
}

static void add_compiling_ranges(const NsysIndex *index, GArray *spans)
{
    g_autoptr(GArray) named = spans_create();
    /* Not "compiled", nor a bare "jit": those name code that runs. */
    add_matching(index, KIND_NVTX, "(?i)compil(e(?!d)|ation|ing)|nvrtc|ptxas|autotun", named);
    for (guint i = 0; i < named->len; i++) {
        const Span *range = spans_at(named, i);
        if ((double)event_projection(index, range->link).gpu_ns <=
            COMPILING_GPU_SHARE * (double)(range->end_ns - range->start_ns)) {
            spans_add(spans, *range);
        }
    }
}

static bool is_compiler(const NsysIndex *index, const Frame *frame)
{
    static const char *const compilers[][2] = {
        {"/numba/", "compile"},
        {"/numba_cuda/", "compile"},
        {"/triton/", "compile"},
        {"/triton/runtime/autotuner.py", "_bench"},
        {"/cupy/cuda/compiler.py", "compile"},
        {"/pycuda/compiler.py", "compile"},
        {"/jax/_src/", "backend_compile"},
        {"/jax/_src/", "compile_or_get_cached"},
        {"/jax/_src/", "trace_to_jaxpr"},
        {"/jax/_src/", "lower_jaxpr_to_module"},
        {"/torch/_dynamo/convert_frame.py", "_compile"},
        {"/torch/_inductor/compile_fx.py", "compile_fx"},
        {"/torch/utils/cpp_extension.py", "_jit_compile"},
        {"/warp/build.py", "build_"},
    };
    const char *function = index_text(index, frame->function);
    for (size_t i = 0; frame->owner == OWNER_LIBRARY && i < G_N_ELEMENTS(compilers); i++) {
        if (strstr(function, compilers[i][1]) &&
            strstr(index_text(index, frame->path), compilers[i][0])) {
            return true;
        }
    }
    return false;
}

static void add_compiling_samples(const NsysIndex *index, GArray *spans)
{
    size_t frames = index_count(index, SECTION_FRAMES);
    size_t sites = index_count(index, SECTION_CALL_SITES);
    g_autofree bool *compilers = g_new0(bool, frames + 1);
    for (size_t i = 0; i < frames; i++) {
        compilers[i] = is_compiler(index, index_frame(index, i));
    }
    if (!memchr(compilers, true, frames)) {
        return;
    }
    g_autofree bool *compiling = g_new0(bool, sites + 1);
    for (uint32_t site = 0; site < sites; site++) {
        compiling[site] = compilers[MIN(call_site_frame(index, site), frames)] ||
                          compiling[MIN(call_site_caller(index, site), sites)];
    }
    for (size_t i = 0; i < index_count(index, SECTION_THREADS); i++) {
        const Thread *thread = index_thread(index, i);
        Lanes lines = thread_lanes(index, thread->group, LANE_PYTHON);
        uint32_t lane = lines.count > 0 ? (uint32_t)(lines.items - index_lane(index, 0)) : NO_ID;
        Run samples = thread->python_samples;
        for (uint32_t sample = samples.first; sample < run_end(samples); sample++) {
            if (compiling[MIN(sample_call_site(index, sample), sites)]) {
                ReportWindow span = event_window(index, sample);
                spans_add(spans, (Span){span.start_ns, span.end_ns, lane, 0});
            }
        }
    }
}

/* The steady steps, as a hole, if `spans` show in most of them; else nothing. */
static GArray *find_recurrence(const GArray *spans, const Steps *steps)
{
    GArray *holes = spans_create();
    guint steady = steps->all->len - steps->warm_up;
    guint met = 0;
    guint next = 0;
    for (guint i = steps->warm_up; i < steps->all->len; i++) {
        while (next < spans->len && spans_at(spans, next)->end_ns <= step_at(steps, i)->start_ns) {
            next++;
        }
        met += next < spans->len && spans_at(spans, next)->start_ns < step_at(steps, i)->end_ns;
    }
    if (met >= RECURRING_STEPS_MIN && 2 * met > steady) {
        spans_add(holes, (Span){step_at(steps, steps->warm_up)->start_ns,
                                step_at(steps, steps->all->len - 1)->end_ns, 0, 0});
    }
    return holes;
}

/* Whether united `spans` show in every part of the GPU's work, as allocations that go on do. */
static bool is_throughout(const NsysIndex *index, const GArray *spans)
{
    Run busy = index_gpu(index, 0)->busy;
    if (busy.count == 0) {
        return false;
    }
    int64_t start_ns = event_start(index, busy.first);
    int64_t part_ns = MAX((event_end(index, run_end(busy) - 1) - start_ns) / RUN_PARTS, 1);
    int64_t met = 0;
    for (guint i = 0; i < spans->len && met < RUN_PARTS; i++) {
        int64_t since_ns = spans_at(spans, i)->start_ns - start_ns;
        met += since_ns >= 0 && since_ns / part_ns == met;
    }
    return met == RUN_PARTS;
}

void one_time_find(Pool *pool, const NsysIndex *index, const Steps *steps, GArray **causes)
{
    for (OnceCause cause = 0; cause < ONCE_CAUSE_COUNT; cause++) {
        causes[cause] = pool_list(pool, sizeof(Span));
    }
    add_calls(index, causes);
    add_compiling_ranges(index, causes[ONCE_COMPILING]);
    add_compiling_samples(index, causes[ONCE_COMPILING]);
    add_matching(index, KIND_CUDA_OVERHEAD, "JIT", causes[ONCE_COMPILING]);
    add_matching(index, KIND_CUDA_OVERHEAD, "(Module|Function) Loading", causes[ONCE_LOADING]);
    add_matching(index, KIND_MPI, "^MPI_(Init|Finalize)", causes[ONCE_STARTING]);
    static const char starts[] = "(^|:)(MPI_(Init|Finalize)|ncclCommInit|cu[a-z]+Create(_v2)?$)";
    add_matching(index, KIND_NVTX, starts, causes[ONCE_STARTING]);
    add_matching(index, KIND_LIBRARY, starts, causes[ONCE_STARTING]);

    g_autoptr(GArray) taken = spans_create();
    for (OnceCause cause = 0; cause < ONCE_CAUSE_COUNT; cause++) {
        spans_unite(causes[cause]);
        if (cause == ONCE_ALLOCATING && is_throughout(index, causes[cause])) {
            g_array_set_size(causes[cause], 0);
        }
        g_autoptr(GArray) recurrence = find_recurrence(causes[cause], steps);
        g_autoptr(GArray) once = spans_subtract(causes[cause], recurrence);
        causes[cause] = pool_keep(pool, spans_subtract(once, taken), (GDestroyNotify)g_array_unref);
        g_array_append_vals(taken, once->data, once->len);
        spans_unite(taken);
    }
}
