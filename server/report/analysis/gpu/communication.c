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

GArray *communication_exposed(const NsysIndex *index, size_t gpu, ReportWindow window)
{
    g_autofree bool *collectives = names_matching(index, KIND_KERNEL, COLLECTIVE_PATTERN);
    g_autoptr(GArray) transfers = spans_create();
    g_autoptr(GArray) compute = spans_create();
    bool any = names_any(index, collectives) || has_peer_copies(index);
    /* A GPU's streams follow its busy lane. */
    size_t gpus = 0;
    for (uint32_t lane = 0; any && lane < index->overview.shown_lanes; lane++) {
        gpus += index_lane(index, lane)->kind == LANE_GPU_BUSY;
        if (gpus == gpu + 1 && index_lane(index, lane)->kind == LANE_GPU) {
            sort_work(index, lane, window, collectives, transfers, compute);
        }
    }
    spans_unite(transfers);
    spans_unite(compute);
    return spans_subtract(transfers, compute);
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
