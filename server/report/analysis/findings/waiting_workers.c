/* A cell that only waits, for threads, worker processes or a child program. */
#include "report/analysis/findings/finding_rules.h"
#include "report/analysis/findings/python_evidence.h"
#include "report/analysis/python/computing.h"
#include "report/index/stacks.h"

static const char *count_words(Pool *pool, Workers workers)
{
    int processes = (int)workers.processes;
    int threads = (int)workers.threads;
    const char *of_processes =
        processes == 1 ? "a child process" : pool_printf(pool, "%d worker processes", processes);
    const char *of_threads =
        threads == 1 ? "another thread" : pool_printf(pool, "%d other threads", threads);
    if (processes > 0 && threads > 0) {
        return pool_printf(pool, "%s and %s", of_processes, of_threads);
    }
    return processes > 0 ? of_processes : of_threads;
}

static bool stack_has(const NsysIndex *index, uint32_t innermost, const char *path)
{
    for (uint32_t site = innermost; site != NO_ID; site = call_site_caller(index, site)) {
        if (strstr(index_text(index, index_frame(index, call_site_frame(index, site))->path),
                   path)) {
            return true;
        }
    }
    return false;
}

/* What to do about workers in which nsys sampled none of the user's lines. */
static const char *advise_without_lines(const Evidence *evidence, const Thread *busiest,
                                        uint32_t waiting_site)
{
    const NsysIndex *index = evidence->index;
    if (busiest->python_samples.count > 0) {
        return "None of your own lines ran there. Give that library less to do, or more workers if "
               "cores are free.";
    }
    if (stack_has(index, waiting_site, "/dataloader.py")) {
        return "nsys cannot sample Python in forked workers. To see their lines, profile once with "
               "`num_workers=0`. If cores are free, more workers deliver batches sooner.";
    }
    if (stack_has(index, waiting_site, "/multiprocessing/") ||
        stack_has(index, waiting_site, "/concurrent/futures/")) {
        return "nsys cannot sample Python in forked workers. To see their lines, call the workers' "
               "function once without the pool, or move it to a .py file and start the pool from "
               "`multiprocessing.get_context(\"spawn\")`.";
    }
    return "nsys has no Python lines of it. If it is a forked Python process, profile its function "
           "without forking. If it is another program, give it less to do, or run several at "
           "once.";
}

static void report_lines(Evidence *evidence, Claim *claim, const CriticalPath *path)
{
    Pool *pool = evidence->pool;
    const GArray *named = slices_of_top_line(pool, evidence->index, path->awaited, DOING_ANYTHING);
    OwnLine line = claim_slices(evidence, claim, path->waits, named);
    claim->fix = "The line that waits is not slow itself. Speed up the workers' line.";
    add_finding(evidence, claim,
                "%s is spent waiting for %s. For %s of that, the workers are %s in %s.",
                slices_words(evidence, path->waits),
                count_words(pool, slices_count_owners(path, path->awaited)),
                format_share((double)slices_time(named, DOING_ANYTHING),
                             (double)slices_time(path->waits, DOING_ANYTHING))
                    .text,
                activity_words(slices_top_activity(named)), own_line_words(pool, &line));
}

static const char *describe_cpu(Evidence *evidence, const CriticalPath *path)
{
    Pool *pool = evidence->pool;
    const Workers *workers = &path->workers;
    const char *place =
        computing_place(pool, evidence->index, workers->busiest, slices_cover(pool, path->waits));
    bool are_several = workers->processes + workers->threads > 1;
    return pool_printf(pool, "Meanwhile %s %s for %s of CPU time%s. %s %s (%u)%s%s.",
                       count_words(pool, *workers), are_several ? "compute" : "computes",
                       format_ns(workers->cpu_ns).text,
                       are_several ? ", added up over them" : ", added up over its threads",
                       are_several ? "The busiest is" : "It is",
                       index_text(evidence->index, workers->busiest->name), workers->busiest->tid,
                       place ? ", most of all in " : "", place ? place : "");
}

void find_waiting_workers(Evidence *evidence)
{
    Pool *pool = evidence->pool;
    const CriticalPath *path = python_path(evidence);
    if (path->waits_for_gil || !slices_cost(evidence, path->waits, PYTHON_CAUSE_SHARE)) {
        return;
    }
    Claim claim = {.id = "waiting_workers", .title = "The code waits for its workers", .fix = ""};
    if (path->awaited->len > 0) {
        report_lines(evidence, &claim, path);
        return;
    }
    const GArray *named = slices_of_top_line(pool, evidence->index, path->waits, DOING_ANYTHING);
    OwnLine line = claim_slices(evidence, &claim, path->waits, named);
    const char *meanwhile = "nsys recorded no context switches, so what they do is unknown.";
    if (path->workers.busiest) {
        meanwhile = describe_cpu(evidence, path);
        claim.fix = advise_without_lines(evidence, path->workers.busiest,
                                         slices_top_site(evidence->index, named));
    } else if (evidence->index->overview.has_context_switches) {
        meanwhile = "nsys saw none of them compute: they wait too, run on another machine, or were "
                    "started before the capture.";
        claim.fix = "If the workers are on this machine, start them from the profiled code.";
    }
    add_finding(evidence, &claim, "%s is spent waiting, most of all in %s. %s",
                slices_words(evidence, path->waits), own_line_words(pool, &line), meanwhile);
}
