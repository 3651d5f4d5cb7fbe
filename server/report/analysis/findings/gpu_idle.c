/* The GPU's idle time, and what the CPU was doing then. */
#include "report/analysis/findings/blame.h"
#include "report/analysis/findings/finding_rules.h"

#define IDLE_SHARE 0.2
#define MOST 0.5

/* The idle time inside `bounds`, or outside them. */
static void cover_part(Cover *part, const Evidence *evidence, ReportWindow bounds, bool inside)
{
    g_autoptr(GArray) spans = spans_create();
    spans_add(spans, (Span){bounds.start_ns, bounds.end_ns, 0, 0});
    cover_init(part, inside ? evidence_idle_in(evidence, spans)
                            : spans_subtract(evidence->idle.spans, spans));
}

/* Blames `idle`. Its place is the longest gap, within the worst event of the first suspect. */
static Blame blame_idle(const Evidence *evidence, const Cover *idle, Claim *claim)
{
    Blame blame = blame_find(evidence, &(Inquiry){.time = idle,
                                                  .whole_ns = idle->total_ns,
                                                  .group = blame_awaited_thread(evidence)});
    const Suspect *first = blame_first(&blame);
    ReportWindow within = first ? first->tally.place : REPORT_WHOLE;
    for (guint i = 0; i < idle->spans->len; i++) {
        const Span *span = spans_at(idle->spans, i);
        ReportWindow gap = {span->start_ns, span->end_ns};
        tally_add(&claim->tally, window_overlap(within, gap), gap,
                  first ? first->tally.lane : NULL);
    }
    claim->tally.cost_ns = idle->total_ns;
    claim->fix = blame_fix(&blame);
    return blame;
}

static int64_t time_before(const Cover *cover, int64_t time_ns)
{
    return cover_within(cover, (ReportWindow){-TIME_MAX_NS, time_ns}, &(const Span *){NULL});
}

/* A sentence, if most of `idle` lies to one side of the GPU's work; else "". */
static const char *describe_side(const Evidence *evidence, const Cover *idle)
{
    int64_t before_ns = time_before(idle, evidence->work.start_ns);
    int64_t after_ns = idle->total_ns - time_before(idle, evidence->work.end_ns);
    if ((double)MAX(before_ns, after_ns) <= MOST * (double)idle->total_ns) {
        return "";
    }
    return pool_printf(evidence->pool, " Of that, %s is %s GPU work.",
                       format_ns(MAX(before_ns, after_ns)).text,
                       before_ns > after_ns ? "before the first" : "after the last");
}

void find_gpu_idle(Evidence *evidence)
{
    ReportWindow core = evidence_core(evidence);
    int64_t idle_ns = cover_within(&evidence->idle, core, &(const Span *){NULL});
    if (!is_material(evidence, idle_ns - evidence->launch_bound_ns, IDLE_SHARE)) {
        return;
    }
    g_auto(Cover) part = {0};
    const Cover *idle = &evidence->idle;
    if (idle_ns < idle->total_ns) {
        cover_part(&part, evidence, core, true);
        idle = &part;
    }
    Claim claim = {.id = "gpu_idle", .title = "The GPU is idle"};
    Blame blame = blame_idle(evidence, idle, &claim);
    int64_t other_ns = evidence->judged_ns - evidence->busy_ns - idle_ns;
    const char *side = describe_side(evidence, idle);
    bool is_plain = other_ns < MATERIAL_NS && *side == '\0';
    add_finding(evidence, &claim, "%s idle for %s%s.%s%s",
                index_count(evidence->index, SECTION_GPUS) > 1 ? "All GPUs are" : "The GPU is",
                describe_cost(evidence, idle_ns).text,
                other_ns < MATERIAL_NS
                    ? ""
                    : pool_printf(evidence->pool, ", besides %s that other findings cover",
                                  format_ns(other_ns).text),
                side, blame_sentence(evidence->pool, &blame, is_plain ? "that" : "this idle time"));
}

void find_outside_gpu_work(Evidence *evidence)
{
    ReportWindow core = evidence_core(evidence);
    int64_t outside_ns =
        evidence->idle.total_ns - cover_within(&evidence->idle, core, &(const Span *){NULL});
    if (outside_ns < MATERIAL_NS || (double)outside_ns < IDLE_SHARE * (double)evidence->judged_ns) {
        return;
    }
    g_auto(Cover) outside = {0};
    cover_part(&outside, evidence, core, false);
    Claim claim = {.id = "outside_gpu_work", .title = "GPU work spans little of the run"};
    Blame blame = blame_idle(evidence, &outside, &claim);
    if (!blame.suspects[LANE_NVTX].name && !blame.suspects[LANE_PYTHON].name) {
        claim.fix = "If that is start-up (imports, reading input) or clean-up, faster kernels will "
                    "not shorten it. To see what it is, mark it with NVTX ranges or profile with "
                    "--python-sampling=true. To leave it out, capture only the part that matters.";
    }
    int64_t before_ns = time_before(&outside, core.start_ns);
    add_finding(evidence, &claim,
                "The program spends %s outside its GPU work: %s before the first, and %s after the "
                "last.%s",
                describe_cost(evidence, outside_ns).text, format_ns(before_ns).text,
                format_ns(outside_ns - before_ns).text,
                blame_sentence(evidence->pool, &blame, "that time"));
}
