/* Launches whose kernels nsys did not record. What the GPU did after them is unknown, not idle. */
#include "report/analysis/findings/finding_rules.h"

#define LAUNCH_PATTERN "^cu(da)?(Launch(Cooperative)?Kernel|GraphLaunch)"
#define MISSING_SHARE 0.05

/* When a stream was being captured into a graph, so that launches only added nodes to it. A
 * capture may have begun before the recording, or may outlast it. */
static GArray *find_graph_captures(const NsysIndex *index)
{
    g_autofree bool *begins = names_matching(index, KIND_CUDA_API, "StreamBeginCapture");
    g_autofree bool *edges = names_matching(index, KIND_CUDA_API, "Stream(Begin|End)Capture");
    g_autoptr(GArray) calls = spans_create();
    size_t lanes = names_any(index, edges) ? index_count(index, SECTION_LANES) : 0;
    for (size_t i = 0; i < lanes; i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->kind == LANE_CUDA_API && lane->depth == 0 ? lane->run : (Run){0, 0};
        for (uint32_t call = run.first; call < run_end(run); call++) {
            uint32_t name = event_name(index, call);
            if (edges[name]) {
                spans_add(calls, (Span){event_start(index, call), event_end(index, call),
                                        begins[name], 0});
            }
        }
    }
    spans_sort(calls);
    GArray *captures = spans_create();
    int64_t open = 0;
    int64_t since_ns = -TIME_MAX_NS;
    for (guint i = 0; i < calls->len; i++) {
        const Span *call = spans_at(calls, i);
        if (call->label) {
            since_ns = open++ == 0 ? call->start_ns : since_ns;
        } else {
            spans_add(captures, (Span){since_ns, call->end_ns, 0, 0});
            open = MAX(open - 1, 0);
        }
    }
    if (open > 0) {
        spans_add(captures, (Span){since_ns, TIME_MAX_NS, 0, 0});
    }
    spans_unite(captures);
    return captures;
}

/* Whether the call on a lane, or a driver call inside it, has GPU work. */
static bool has_work(const NsysIndex *index, size_t lane, uint32_t call)
{
    if (event_launched(index, call, 0) != NO_ID) {
        return true;
    }
    const Lane *below = lane + 1 < index->overview.shown_lanes ? index_lane(index, lane + 1) : NULL;
    Run inner = below && below->kind == LANE_CUDA_API && below->depth == 1
                    ? run_within(index, below->run, event_window(index, call))
                    : (Run){0, 0};
    for (uint32_t other = inner.first; other < run_end(inner); other++) {
        if (event_launched(index, other, 0) != NO_ID) {
            return true;
        }
    }
    return false;
}

/* Adds each launch that has no GPU work to `missing`, with its lane as its label. Gives the number
 * of all launches. */
static int64_t collect_launches(const Evidence *evidence, GArray *missing)
{
    const NsysIndex *index = evidence->index;
    g_autofree bool *launches = names_matching(index, KIND_CUDA_API, LAUNCH_PATTERN);
    g_auto(Cover) captures;
    cover_init(&captures, find_graph_captures(index));
    int64_t count = 0;
    for (uint32_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->depth == 0 ? evidence_events(evidence, lane, LANE_CUDA_API) : (Run){0, 0};
        const Span *cursor = NULL;
        for (uint32_t call = run.first; call < run_end(run); call++) {
            if (!launches[event_name(index, call)]) {
                continue;
            }
            if (has_work(index, i, call)) {
                count++;
                continue;
            }
            ReportWindow span = evidence_span(evidence, call);
            if (event_detail(index, call)->call.result == 0 &&
                cover_within(&captures, (ReportWindow){span.start_ns, span.start_ns + 1},
                             &cursor) == 0) {
                spans_add(missing, (Span){span.start_ns, span.end_ns, i, 0});
                count++;
            }
        }
    }
    return count;
}

/* Each of these may belong to one of those launches, in an export that fails to link them. */
static int64_t count_unlaunched_kernels(const Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    int64_t count = 0;
    for (size_t i = 0; i < index_count(index, SECTION_LANES); i++) {
        const Lane *lane = index_lane(index, i);
        Run run = lane->kind == LANE_GPU ? lane->run : (Run){0, 0};
        for (uint32_t work = run.first; work < run_end(run); work++) {
            count += event_launcher(index, work) == NO_ID && event_kind(index, work) == KIND_KERNEL;
        }
    }
    return count;
}

/* The idle time from each of the sorted launches until the GPU next has recorded work. */
static GArray *unknown_time(const Evidence *evidence, const GArray *missing)
{
    GArray *unknown = spans_create();
    const Span *gap = NULL;
    for (guint i = 0; i < missing->len; i++) {
        int64_t start_ns = spans_at(missing, i)->start_ns;
        gap = cover_next(&evidence->idle, start_ns, gap);
        if (!gap) {
            break;
        }
        spans_add(unknown, (Span){MAX(start_ns, gap->start_ns), gap->end_ns, 0, 0});
    }
    return unknown;
}

void find_missing_kernels(Evidence *evidence)
{
    g_autoptr(GArray) missing = spans_create();
    int64_t launches = collect_launches(evidence, missing);
    int64_t count =
        missing->len > 0 ? (int64_t)missing->len - count_unlaunched_kernels(evidence) : 0;
    if (count <= 0) {
        return;
    }
    spans_sort(missing);
    g_autoptr(GArray) unknown = unknown_time(evidence, missing);
    int64_t unknown_ns = spans_unite(unknown);
    if ((double)count < MISSING_SHARE * (double)launches &&
        !is_material(evidence, unknown_ns, 2 * MISSING_SHARE)) {
        return;
    }
    evidence_explain(evidence, unknown);
    const Span *first = spans_at(missing, 0);
    ReportWindow place = {first->start_ns, spans_at(missing, missing->len - 1)->end_ns};
    int64_t outside_work_ns = place.end_ns - place.start_ns - window_overlap(evidence->work, place);
    Claim claim = {
        .id = "missing_kernels",
        .title = "Kernels are missing",
        .fix = "Wait for the GPU before the capture or the process ends, and profile again. If "
               "they are still missing, use an nsys at least as new as the driver, and stop any "
               "other profiler.",
        .tally = {.cost_ns = MAX(unknown_ns, outside_work_ns),
                  .place = place,
                  .lane = index_lane(evidence->index, first->label)},
    };
    add_finding(evidence, &claim,
                "Kernels are missing for %s of %s launches, so the GPU did more than the report "
                "shows, and what looks idle after them may not be.",
                format_count(count).text, format_count(launches).text);
}
