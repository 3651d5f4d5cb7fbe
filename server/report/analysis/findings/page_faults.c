/* Unified memory that moves only when it is touched. The kernels that wait for it look busy. */
#include "report/analysis/findings/finding_rules.h"

#define FAULT_SHARE 0.1
/* From this share of the bytes that came to the GPU on, those that leave it tell the cause. */
#define RETURN_SHARE 0.25

typedef struct {
    GArray *spans;
    Tally tally;
    int64_t gpu_faults;
    int64_t cpu_faults;
    int64_t to_gpu_bytes;
    int64_t to_host_bytes;
    int64_t evicted_bytes;
    int64_t turns; /* How often the migrations change their direction. */
} Traffic;

static void add_time(const Evidence *evidence, Traffic *traffic, const Lane *lane, uint32_t event)
{
    ReportWindow span = evidence_span(evidence, event);
    spans_add(traffic->spans, (Span){span.start_ns, span.end_ns, 0, 0});
    tally_add(&traffic->tally, span.end_ns - span.start_ns, span, lane);
}

static void add_faults(const Evidence *evidence, Traffic *traffic, const Lane *lane)
{
    Run run = evidence_events(evidence, lane, LANE_PAGE_FAULT);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        const Detail *detail = event_detail(evidence->index, event);
        if (detail->faults.on_gpu) {
            traffic->gpu_faults += detail->faults.count;
            add_time(evidence, traffic, lane, event);
        } else {
            traffic->cpu_faults++;
        }
    }
}

/* Adds to `directions` a span for each migration, whose label says whether it went to the host. */
static void add_migrations(const Evidence *evidence, Traffic *traffic, const Lane *lane,
                           GArray *directions)
{
    const NsysIndex *index = evidence->index;
    Run run = evidence_events(evidence, lane, LANE_GPU);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        const Detail *copy =
            event_kind(index, event) == KIND_COPY ? event_detail(index, event) : NULL;
        if (!copy || copy->memory.operation < COPY_UNIFIED_FIRST ||
            copy->memory.cause == MIGRATION_REQUESTED ||
            (copy->memory.cause == MIGRATION_UNKNOWN &&
             traffic->gpu_faults + traffic->cpu_faults == 0)) {
            continue;
        }
        bool to_host = copy->memory.operation == COPY_UNIFIED_TO_HOST;
        int64_t bytes = CLAMP(copy->memory.bytes, 0, TIME_MAX_NS);
        int64_t *sum = to_host ? &traffic->to_host_bytes : &traffic->to_gpu_bytes;
        *sum = sum_capped(*sum, bytes);
        traffic->evicted_bytes = sum_capped(traffic->evicted_bytes,
                                            copy->memory.cause == MIGRATION_EVICTION ? bytes : 0);
        spans_add(directions,
                  (Span){event_start(index, event), event_end(index, event), to_host, 0});
        add_time(evidence, traffic, lane, event);
    }
}

static void measure(const Evidence *evidence, Traffic *traffic)
{
    const NsysIndex *index = evidence->index;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        add_faults(evidence, traffic, index_lane(index, i));
    }
    g_autoptr(GArray) directions = spans_create();
    g_autofree bool *migrations = names_matching(index, KIND_COPY, "Unified");
    size_t lanes = names_any(index, migrations) ? index_count(index, SECTION_LANES) : 0;
    for (size_t i = 0; i < lanes; i++) {
        add_migrations(evidence, traffic, index_lane(index, i), directions);
    }
    spans_sort(directions);
    for (guint i = 1; i < directions->len; i++) {
        traffic->turns += spans_at(directions, i)->label != spans_at(directions, i - 1)->label;
    }
}

/* Appends the cause, where the migrations show one, and gives the fix. */
static const char *explain(const Traffic *traffic, GString *text)
{
    /* To the GPU, back, and there again: reading a result at the end makes only one turn. */
    const int64_t turns_min = 3;
    double least_bytes = MAX(RETURN_SHARE * (double)traffic->to_gpu_bytes, 1);
    if ((double)traffic->evicted_bytes >= least_bytes) {
        g_string_append_printf(
            text, " %s were evicted to make room, so the data does not fit in the GPU's memory.",
            format_bytes(traffic->evicted_bytes).text);
        return "Work on pieces that fit in the GPU's memory, and prefetch each with "
               "cudaMemPrefetchAsync; or use smaller types, or a GPU with more memory.";
    }
    if ((double)traffic->to_host_bytes >= least_bytes && traffic->turns >= turns_min) {
        g_string_append(text, " The CPU and the GPU take turns to touch it.");
        return "Keep the data on the GPU between kernels: do the CPU's part there, or touch it "
               "less often. Prefetch what has to move with cudaMemPrefetchAsync.";
    }
    return "Move the data in one piece before it is used, with cudaMemPrefetchAsync, or allocate "
           "it in device memory and copy it.";
}

void find_page_faults(Evidence *evidence)
{
    g_autoptr(GArray) spans = spans_create();
    Traffic traffic = {.spans = spans};
    measure(evidence, &traffic);
    int64_t cost_ns = spans_unite(spans);
    if (!is_material(evidence, cost_ns, FAULT_SHARE)) {
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (traffic.gpu_faults + traffic.cpu_faults > 0) {
        g_string_append_printf(text, " Page faults recorded: %s on the GPU and %s on the CPU.",
                               format_count(traffic.gpu_faults).text,
                               format_count(traffic.cpu_faults).text);
    }
    if (traffic.to_gpu_bytes > 0 || traffic.to_host_bytes > 0) {
        g_string_append_printf(text, " %s moved to the GPU, and %s to the host.",
                               format_bytes(traffic.to_gpu_bytes).text,
                               format_bytes(traffic.to_host_bytes).text);
    }
    Claim claim = {.id = "page_faults",
                   .title = "Page faults",
                   .fix = explain(&traffic, text),
                   .tally = traffic.tally};
    claim.tally.cost_ns = cost_ns;
    add_finding(
        evidence, &claim,
        "Unified memory is moved on demand for %s%s. A kernel that waits for it counts as busy.%s",
        traffic.gpu_faults > 0 ? "" : "at least ", describe_cost(evidence, cost_ns).text,
        text->str);
}
