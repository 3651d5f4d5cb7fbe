#include "report/analysis/gpu/communication.h"

#include "report/analysis/gpu/named_spans.h"
#include "report/analysis/subject.h"
#include "report/index/runs.h"

static bool is_peer_copy(const NsysIndex *index, uint32_t label)
{
    return name_kind(index, label_name(index, label)) == KIND_COPY &&
           label_detail(index, label)->memory.operation == COPY_PEER_TO_PEER;
}

static bool has_peer_copies(const NsysIndex *index)
{
    for (uint32_t label = 0; label < index_count(index, SECTION_LABELS); label++) {
        if (is_peer_copy(index, label)) {
            return true;
        }
    }
    return false;
}

static void sort_work(const NsysIndex *index, uint32_t lane, ReportWindow window,
                      const bool *collectives, GArray *transfers, GArray *compute)
{
    Run run = run_within(index, index_lane(index, lane)->run, window);
    for (uint32_t event = run.first; event < run_end(run); event++) {
        uint32_t label = event_label(index, event);
        uint32_t name = label_name(index, label);
        EventKind kind = name_kind(index, name);
        bool transfer = collectives[name] || is_peer_copy(index, label);
        if (transfer || kind == KIND_KERNEL || kind == KIND_GRAPH) {
            ReportWindow span = window_clip(window, event_window(index, event));
            spans_add(transfer ? transfers : compute, (Span){span.start_ns, span.end_ns, lane, 0});
        }
    }
}

static void sort_gpu_work(const NsysIndex *index, size_t gpu, ReportWindow window,
                          GArray *transfers, GArray *compute)
{
    g_autofree bool *collectives = names_matching(index, KIND_KERNEL, COLLECTIVE_PATTERN);
    bool any = names_any(index, collectives) || has_peer_copies(index);
    /* A GPU's streams follow its busy lane. */
    size_t gpus = 0;
    for (uint32_t lane = 0; any && lane < index->overview.shown_lanes; lane++) {
        gpus += index_lane(index, lane)->kind == LANE_GPU_BUSY;
        if (gpus == gpu + 1 && index_lane(index, lane)->kind == LANE_GPU) {
            sort_work(index, lane, window, collectives, transfers, compute);
        }
    }
}

GArray *communication_exposed(const NsysIndex *index, size_t gpu, ReportWindow window)
{
    g_autoptr(GArray) transfers = spans_create();
    g_autoptr(GArray) compute = spans_create();
    sort_gpu_work(index, gpu, window, transfers, compute);
    spans_unite(transfers);
    spans_unite(compute);
    return spans_subtract(transfers, compute);
}

static double time_on_lane(const GArray *spans, uint32_t lane)
{
    double ns = 0;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans_at(spans, i);
        ns += lane == NO_ID || span->label == lane ? (double)(span->end_ns - span->start_ns) : 0;
    }
    return ns;
}

uint32_t communication_shared_stream(const NsysIndex *index, size_t gpu, ReportWindow window)
{
    g_autoptr(GArray) transfers = spans_create();
    g_autoptr(GArray) compute = spans_create();
    sort_gpu_work(index, gpu, window, transfers, compute);
    double half_ns = time_on_lane(transfers, NO_ID) / 2;
    /* The spans come lane by lane, so a lane that has more than half holds the middle. */
    double before_ns = 0;
    for (guint i = 0; i < transfers->len; i++) {
        const Span *span = spans_at(transfers, i);
        before_ns += (double)(span->end_ns - span->start_ns);
        if (before_ns > half_ns) {
            bool is_shared = time_on_lane(transfers, span->label) > half_ns &&
                             time_on_lane(compute, span->label) > time_on_lane(compute, NO_ID) / 2;
            return is_shared ? span->label : NO_ID;
        }
    }
    return NO_ID;
}

GArray *communication_in_mpi(const NsysIndex *index)
{
    g_autofree bool *calls = g_new0(bool, index_count(index, SECTION_NAMES));
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        /* Older versions of nsys record the calls as NVTX ranges, in a domain. */
        const char *text = name_short_text(index, name);
        text += g_str_has_prefix(text, "MPI:") ? strlen("MPI:") : 0;
        calls[name] = event_kind_lane(name_kind(index, name)) != LANE_GPU &&
                      name_kind(index, name) != KIND_PYTHON && g_str_has_prefix(text, "MPI_") &&
                      !g_str_has_prefix(text, "MPI_Init") && !g_str_equal(text, "MPI_Finalize");
    }
    GArray *spans = spans_create();
    spans_add_named(spans, index, calls);
    return spans;
}
