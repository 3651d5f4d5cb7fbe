/* What the rules share: the facts of one window, and ways to weigh and word a cost. */
#pragma once

#include "base/clock.h"
#include "report/analysis/finding.h"
#include "report/analysis/gpu/communication.h"
#include "report/analysis/gpu/named_spans.h"
#include "report/analysis/gpu/steps.h"
#include "report/analysis/subject.h"
#include "report/format.h"
#include "report/index/runs.h"
#include "report/index/spans.h"

/* No finding costs less. */
#define MATERIAL_NS NS_PER_MS

typedef struct {
    Pool *pool;
    const NsysIndex *index;
    ReportWindow window;
    /* The part of the window that is judged: the cells and all GPU work; with no cells, from the
     * first GPU work to the last, which leaves out a program's start-up unless that is most of it.
     */
    int64_t judged_ns;
    Cover idle;              /* When no GPU worked, less what earlier rules have explained. */
    int64_t busy_ns;         /* When some GPU worked. */
    ReportWindow work;       /* From the whole report's first GPU work to its last. */
    Rows gpu_rows;           /* The window's time by name, of kernels and graphs at least. */
    int64_t launch_bound_ns; /* The idle time that find_tiny_kernels has explained. */
    const Subject *subject;
    const struct CriticalPath *python; /* See python_path. */
    Pool *scratch;                     /* Holds the next two, which a summary need not keep. */
    RangeFamilies families;
    Steps steps;         /* The whole report's. */
    int64_t one_time_ns; /* Set by find_one_time_cost, even if it is too little for a finding. */
    GArray *findings;    /* Of Finding, in the pool. */
} Evidence;

void evidence_init(Evidence *evidence, Pool *pool, const NsysIndex *index, ReportWindow window);
void evidence_finish(Evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_finish)

/* The events of a lane that count in the window, if the lane is of `kind`; else none. */
static inline Run evidence_events(const Evidence *evidence, const Lane *lane, LaneKind kind)
{
    return lane->kind == kind ? run_within(evidence->index, lane->run, evidence->window)
                              : (Run){0, 0};
}

/* The part of an event that lies in the window. */
static inline ReportWindow evidence_span(const Evidence *evidence, uint32_t event)
{
    return window_clip(evidence->window, event_window(evidence->index, event));
}

/* Takes united `spans` out of the idle time, so that later rules do not blame them again. */
void evidence_explain(Evidence *evidence, const GArray *spans);

/* The idle time that lies in united `spans`, with their labels. */
GArray *evidence_idle_in(const Evidence *evidence, const GArray *spans);

/* The time of the work itself. In a report with GPU work and no cells, that leaves out the
 * program's start-up and its end. */
ReportWindow evidence_core(const Evidence *evidence);

/* Whether a cost is at least MATERIAL_NS and `share` of the steady state: the judged time in
 * evidence_core, less what has been explained. */
bool is_material(const Evidence *evidence, int64_t cost_ns, double share);

/* Whether a share of `time_ns` would be mistaken for one of a longer run with no cells. */
bool is_part_of_run(const Evidence *evidence, int64_t time_ns);

/* "420 ms (3.4% of the time)". */
typedef struct {
    char text[5 * FORMATTED_BYTES];
} CostText;
CostText describe_cost(const Evidence *evidence, int64_t cost_ns);

/* A sum of costs, which remembers where its largest part was. */
typedef struct {
    int64_t cost_ns;
    int64_t count;
    int64_t largest_ns;
    ReportWindow place;
    const Lane *lane;
} Tally;
void tally_add(Tally *tally, int64_t cost_ns, ReportWindow place, const Lane *lane);
/* Adds spans that have a lane, or NO_ID, as their label. */
void tally_add_spans(Tally *tally, const NsysIndex *index, const GArray *spans);

/* What a rule has to say, but for its message. */
typedef struct {
    const char *id;
    const char *title;
    const char *fix;
    const char *code; /* Optional. */
    Tally tally;
    const char *file; /* Optional, with the next two. */
    int64_t line;
    const char *function;
    bool is_quiet;
} Claim;

void add_finding(Evidence *evidence, const Claim *claim, const char *message_format, ...)
    G_GNUC_PRINTF(3, 4);

/* The statistics of the costliest name of a kind among `rows`, or NULL; and those of all. */
const Row *top_row(const NsysIndex *index, Rows rows, EventKind kind, const bool *excluded);
Tally kind_total(const NsysIndex *index, Rows rows, EventKind kind);

/* The window's events of a name on lanes of `kind`, each at the cost of its duration. */
Tally tally_name(const Evidence *evidence, LaneKind kind, uint32_t name);

/* Runs `tally` on each thread's outermost CUDA calls, and gives the costliest result: threads wait
 * side by side, so their costs do not add up. */
Tally tally_worst_thread(const Evidence *evidence,
                         Tally (*tally)(const Evidence *, const Lane *, const bool *const *names),
                         const bool *const *names);

/* Whether a piece of GPU work, which may be NO_ID, copies from or to pageable memory. */
bool is_pageable_copy(const NsysIndex *index, uint32_t work);

/* Whether an earlier rule has found a rank that holds the others up. */
bool evidence_has_straggler(const Evidence *evidence);
