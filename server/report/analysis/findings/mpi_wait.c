/* Calls of MPI during which the GPU has nothing to do. */
#include "report/analysis/findings/blame.h"
#include "report/analysis/findings/finding_rules.h"

#define MPI_SHARE 0.05

/* The calls of the thread that the GPU waits for. Another rank may be in MPI only because this one
 * is busy on its CPU. */
static GArray *awaited_calls(const Evidence *evidence)
{
    g_autoptr(GArray) all = communication_in_mpi(evidence->index);
    GArray *calls = spans_create();
    uint32_t awaited = all->len > 0 ? blame_awaited_thread(evidence) : NO_ID;
    for (guint i = 0; i < all->len; i++) {
        if (awaited == NO_ID ||
            index_lane(evidence->index, spans_at(all, i)->label)->group == awaited) {
            spans_add(calls, *spans_at(all, i));
        }
    }
    spans_unite(calls);
    return calls;
}

void find_mpi_wait(Evidence *evidence)
{
    const NsysIndex *index = evidence->index;
    g_autoptr(GArray) calls = awaited_calls(evidence);
    g_autoptr(GArray) waits = evidence_idle_in(evidence, calls);
    Claim claim = {.id = "mpi_wait", .title = "The GPU waits for MPI", .fix = MPI_FIX};
    tally_add_spans(&claim.tally, index, waits);
    if (!is_material(evidence, claim.tally.cost_ns, MPI_SHARE)) {
        return;
    }
    g_autofree int64_t *by_name = g_new0(int64_t, index_count(index, SECTION_NAMES));
    uint32_t top = 0;
    for (guint i = 0; i < waits->len; i++) {
        const Span *wait = spans_at(waits, i);
        uint32_t name = event_name(index, wait->link);
        by_name[name] = sum_capped(by_name[name], wait->end_ns - wait->start_ns);
        top = by_name[name] > by_name[top] ? name : top;
    }
    add_finding(evidence, &claim,
                "The GPU waits for MPI for %s: it is idle while the CPU communicates with other "
                "ranks, or waits for them. %s takes %s of that.",
                describe_cost(evidence, claim.tally.cost_ns).text, name_short_text(index, top),
                format_share((double)by_name[top], (double)claim.tally.cost_ns).text);
    evidence_explain(evidence, calls);
}
