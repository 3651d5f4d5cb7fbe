/* The rules that say why a run was slow. docs/findings.md states each one and its thresholds. */
#pragma once

#include "base/clock.h"
#include "report/format.h"
#include "report/index/index.h"
#include "report/index/spans.h"

/* No finding costs less. */
#define MATERIAL_NS NS_PER_MS

/* What the rules share. */
typedef struct {
    const NsysIndex *index;
    /* The time that is judged: the cells and all GPU work; with no cells, from the first GPU work
     * to the last, which leaves out a program's start-up. */
    Cover periods;
    Cover idle;              /* The parts of it in which no GPU worked. */
    int64_t busy_ns;         /* The rest. */
    ReportWindow work;       /* From the first GPU work to the last. */
    int64_t launch_bound_ns; /* The idle time that find_tiny_kernels has explained. */
    GPtrArray *findings;
} Evidence;

void evidence_init(Evidence *evidence, const NsysIndex *index);
void evidence_finish(Evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_finish)

/* Runs every rule: an array of NsysFinding, the costliest first. */
json_t *evidence_findings(Evidence *evidence);

/* Whether a cost is at least MATERIAL_NS and `share` of the judged time. */
bool is_material(const Evidence *evidence, int64_t cost_ns, double share);

/* "420 ms (3.4% of the time)". */
typedef struct {
    char text[3 * FORMATTED_BYTES];
} Cost;
Cost describe_cost(const Evidence *evidence, int64_t cost_ns);

/* A sum of costs, which remembers where its largest part was. */
typedef struct {
    int64_t cost_ns;
    int64_t count;
    int64_t largest_ns;
    ReportWindow place;
    const Lane *lane;
} Tally;
void tally_add(Tally *tally, int64_t cost_ns, ReportWindow place, const Lane *lane);

typedef struct {
    const char *id;
    const char *title;
    const char *fix;
    const char *code; /* Optional. */
    Tally tally;
} Finding;

void add_finding(Evidence *evidence, const Finding *finding, const char *message_format, ...)
    G_GNUC_PRINTF(3, 4);

/* A name's short text, and a flag for each name of `kind` whose text matches `pattern`. */
const char *name_short_text(const NsysIndex *index, uint32_t name);
bool *names_matching(const NsysIndex *index, EventKind kind, const char *pattern);

/* The whole report's statistics of the costliest name of a kind, or NULL; and those of all. */
const Row *top_row(const NsysIndex *index, EventKind kind, const bool *excluded);
Tally kind_total(const NsysIndex *index, EventKind kind);

/* All events of a name, each at the cost of its duration. */
Tally tally_name(const NsysIndex *index, uint32_t name);

/* find_gpu.c */
void find_tiny_kernels(Evidence *evidence);
void find_dominant_kernel(Evidence *evidence);
void find_opaque_graphs(Evidence *evidence);
void find_exposed_communication(Evidence *evidence);
/* find_calls.c */
void find_blocking_sync(Evidence *evidence);
void find_pageable_copies(Evidence *evidence);
void find_allocation_loop(Evidence *evidence);
/* find_idle.c */
void find_gpu_idle(Evidence *evidence);
/* find_no_gpu.c */
void find_hot_line(Evidence *evidence);
void find_no_gpu_data(Evidence *evidence);
