#include "report/analysis/sets/set_summary.h"

#include "report/analysis/ranks/job.h"
#include "report/analysis/ranks/job_rows.h"
#include "report/analysis/ranks/straggler.h"
#include "report/analysis/sets/set_tables.h"
#include "report/analysis/summary.h"
#include "report/order.h"

#define EXPOSED_COMMUNICATION "exposed_communication"

static bool has_file_to_itself(const Job *job, const Rank *rank)
{
    for (guint i = 0; i < job->ranks->len; i++) {
        if (job_rank(job, i) != rank && job_rank(job, i)->member == rank->member) {
            return false;
        }
    }
    return true;
}

static const Summary *summarize_rank(Pool *pool, const Job *job, const Rank *rank,
                                     ReportWindow window)
{
    return summary_compute(pool, &job_member(job, rank->member)->subject,
                           rank_window(job, rank, window), NULL);
}

/* Takes over what a rank's own report says: only of exposed communication, or all but that. */
static void adopt_findings(Pool *pool, const SetLanes *lanes, const Rank *rank, const Summary *own,
                           bool of_communication, GArray *findings)
{
    const Member *member = job_member(lanes->job, rank->member);
    bool is_alone = has_file_to_itself(lanes->job, rank);
    for (guint i = 0; i < own->findings->len; i++) {
        Finding finding = g_array_index(own->findings, Finding, i);
        if (g_str_equal(finding.id, "straggler") ||
            g_str_equal(finding.id, EXPOSED_COMMUNICATION) != of_communication) {
            continue;
        }
        finding.rank = is_alone ? rank->number : NO_NUMBER;
        finding.lead = is_alone ? pool_printf(pool, "Rank %d: %s", (int)rank->number, finding.lead)
                                : pool_printf(pool, "%s: %s", member->name, finding.lead);
        finding.place = window_shift(finding.place, member->offset_ns);
        finding.lane = set_lane_of(lanes, rank->member, finding.lane);
        g_array_append_val(findings, finding);
    }
}

static double weigh_finding(const void *item)
{
    const Finding *finding = item;
    return g_str_equal(finding->id, "straggler") ? G_MAXDOUBLE : (double)finding->cost_ns;
}

/* The other ranks only wait for the one that sets the pace, so its findings are the job's. But the
 * others show what communication costs, unless their waits are a straggler's doing. */
static void add_findings(Pool *pool, const SetLanes *lanes, ReportWindow window,
                         SetSummary *summary)
{
    const Job *job = lanes->job;
    Straggler *straggler = straggler_find(pool, job, window);
    const Rank *pacing = straggler != NULL ? straggler->rank : job_rank_by_wait(job, false);
    if (straggler != NULL) {
        int64_t lane = set_lane_of(lanes, pacing->member, straggler->finding.lane);
        straggler->finding.lane =
            lane != NO_NUMBER ? lane : lanes->folded[pacing - job_rank(job, 0)];
        findings_add(pool, summary->findings, straggler->finding);
    }
    const Summary *own = summarize_rank(pool, job, pacing, window);
    adopt_findings(pool, lanes, pacing, own, false, summary->findings);
    const Rank *waiting = job_rank_by_wait(job, true);
    if (straggler == NULL && waiting->member != pacing->member && waiting->gpu != NO_ID) {
        own = summarize_rank(pool, job, waiting, window);
        pacing = waiting;
    }
    adopt_findings(pool, lanes, pacing, own, true, summary->findings);
    order_by_weight(summary->findings, weigh_finding);
}

static void add_warnings(Pool *pool, const Job *job, GArray *warnings)
{
    g_array_append_vals(warnings, job->warnings->data, job->warnings->len);
    const char *notes[2] = {NULL};
    for (guint i = 0; i < job->ranks->len; i++) {
        if (job_rank(job, i)->is_guessed) {
            notes[0] = "The files do not say which rank is which, so ranks are numbered in the "
                       "order of the files and of their processes.";
        }
    }
    if (job->collectives->len == 0 && job->ranks->len > 1) {
        notes[1] = "No collective was recorded on two ranks at once, so nothing says who waits. "
                   "NCCL needs `cuda` in nsys's --trace, MPI needs `mpi`, and gloo needs `osrt`.";
    }
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        g_array_append_vals(warnings, (const void *)&notes[i], notes[i] != NULL);
    }
    for (guint i = 0; i < job->members->len; i++) {
        const Manifest *manifest = job_member(job, i)->subject.manifest;
        if (manifest != NULL && manifest->warning != NULL) {
            const char *warning =
                pool_printf(pool, "%s: %s", job_member(job, i)->name, manifest->warning);
            g_array_append_vals(warnings, (const void *)&warning, 1);
        }
    }
}

/* A program's start-up would hide its collectives. The first one's wait is part of that. */
static ReportWindow choose_focus(const Job *job)
{
    guint count = job->collectives->len;
    if (count < 2) {
        return job_bounds(job);
    }
    ReportWindow focus = {job_collective(job, 0)->span.end_ns,
                          job_collective(job, count - 1)->span.end_ns};
    focus.start_ns -= window_length(focus) / (count - 1);
    return window_clip(job_bounds(job), focus);
}

SetSummary *set_summary_compute(Pool *pool, const SetLanes *lanes, const char *name,
                                ReportWindow window)
{
    const Job *job = lanes->job;
    ReportWindow *focus = pool_new(pool, ReportWindow);
    *focus = window_clip(window, choose_focus(job));
    SetSummary *summary = pool_new(pool, SetSummary);
    *summary = (SetSummary){
        .tool = tool_name(TOOL_NSYS),
        .name = name,
        .events = window_clip(window, job_bounds(job)),
        .focus = focus,
        .duration_ns = window_overlap(window, job_bounds(job)),
        .alignment = &job->alignment,
        .ranks = set_rank_rows(pool, lanes, window),
        .problems = job->problems,
        .findings = pool_list(pool, sizeof(Finding)),
        .warnings = pool_list(pool, sizeof(char *)),
        .tables = pool_list(pool, sizeof(char *)),
    };
    for (guint i = 0; i < job->members->len; i++) {
        const Member *member = job_member(job, i);
        if (member->subject.nsys != NULL) {
            summary->event_count += summary_count_events(member->subject.nsys,
                                                         window_shift(window, -member->offset_ns));
        }
    }
    add_findings(pool, lanes, window, summary);
    add_warnings(pool, job, summary->warnings);
    for (size_t i = 0; set_table_name(i) != NULL; i++) {
        const char *table = set_table_name(i);
        g_array_append_vals(summary->tables, (const void *)&table,
                            set_table_has_rows(lanes, table, window));
    }
    return summary;
}
