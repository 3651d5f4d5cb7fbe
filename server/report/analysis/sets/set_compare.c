#include "report/analysis/sets/set_compare.h"

#include "report/analysis/ranks/job_rows.h"
#include "report/analysis/ranks/straggler.h"
#include "report/format.h"

#define TIMED_COLLECTIVES_MIN 3

typedef struct {
    const char *title;
    const Job *job;
    const Straggler *straggler;
    const Rank *rank; /* Whose report is compared. */
    Contender contender;
} Entrant;

static void choose_rank(Pool *pool, Entrant *entrant, int64_t number)
{
    const Job *job = entrant->job;
    entrant->rank = job_rank_by_wait(job, false);
    for (guint i = 0; i < job->ranks->len; i++) {
        entrant->rank = job_rank(job, i)->number == number ? job_rank(job, i) : entrant->rank;
    }
    const Subject *subject = &job_member(job, entrant->rank->member)->subject;
    entrant->contender = (Contender){subject, summary_compute(pool, subject, REPORT_WHOLE, NULL)};
}

/* From the end of the first collective to that of the last, which leaves out the start-up. */
static int64_t time_job(const Job *job)
{
    guint count = job->collectives->len;
    return count >= TIMED_COLLECTIVES_MIN
               ? job_collective(job, count - 1)->span.end_ns - job_collective(job, 0)->span.end_ns
               : 0;
}

static Measurement measure(Pool *pool, const Entrant *entrant)
{
    return measurement_take(pool, entrant->contender.subject, entrant->contender.summary, NULL);
}

/* Jobs with as many collectives did the same steps, so the time of those decides. */
static void judge_by_collectives(Pool *pool, const Entrant *base, const Entrant *new,
                                 Judgement *judgement)
{
    WallTimes times = {time_job(base->job), time_job(new->job), WALL_RUN};
    if (times.base_ns <= 0 || times.new_ns <= 0 ||
        base->job->collectives->len != new->job->collectives->len ||
        g_strcmp0(judgement->reason, REASON_INCOMPLETE) == 0 || judgement->base_pieces > 0) {
        return;
    }
    const Measurement before = measure(pool, base);
    const Measurement after = measure(pool, new);
    Total *total = pool_new(pool, Total);
    *total = total_of_wall("job_time", "Time from the first collective to the last", times, &before,
                           &after);
    g_array_prepend_vals(judgement->measures, total, 1);
    bool has_changed = total_has_changed(total);
    Verdict way = total->difference.change == TREND_FASTER ? VERDICT_FASTER : VERDICT_SLOWER;
    judgement->measure = total;
    judgement->verdict = has_changed ? way : VERDICT_UNCLEAR;
    judgement->reason = has_changed ? NULL : REASON_NOISE;
    judgement->message = pool_printf(
        pool, "%s. %s went from %s to %s%s.%s",
        has_changed ? pool_text(pool, format_change(times.base_ns, times.new_ns).text)
                    : "No clear change",
        total->label, format_ns(times.base_ns).text, format_ns(times.new_ns).text,
        has_changed ? "" : ", which is within noise",
        judgement->busy ? " The machine was busy: a rank often waited for a core." : "");
}

static void refuse_short(Pool *pool, const Entrant *entrant, Comparison *comparison)
{
    for (guint i = 0; i < entrant->job->problems->len; i++) {
        const Problem *problem = list_item(entrant->job->problems, i);
        const char *warning = pool_printf(pool, "In %s: %s", entrant->title, problem->message);
        g_array_append_vals(comparison->warnings, (const void *)&warning, 1);
        if (g_str_equal(problem->kind, "short")) {
            Judgement *judgement = &comparison->judgement;
            judgement->verdict = VERDICT_UNCLEAR;
            judgement->reason = REASON_INCOMPLETE;
            judgement->measure = NULL;
            judgement->message = pool_printf(pool, "Not compared. Rank %d of %s is cut short.",
                                             (int)problem->rank, entrant->title);
        }
    }
}

static int64_t mean_wait(const Job *job)
{
    int64_t mean_ns = 0;
    for (guint i = 0; i < job->ranks->len; i++) {
        mean_ns += job_rank(job, i)->waiting->total_ns / job->ranks->len;
    }
    return mean_ns;
}

static const char *describe_straggler(Pool *pool, const Straggler *straggler)
{
    return straggler == NULL ? "none"
                             : pool_printf(pool, "rank %d (%s)", (int)straggler->rank->number,
                                           format_ns(straggler->finding.cost_ns).text);
}

static const char *describe_ranks(Pool *pool, const Entrant *base, const Entrant *new)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (base->job->ranks->len != new->job->ranks->len) {
        g_string_append_printf(text, " The number of ranks went from %u to %u.",
                               base->job->ranks->len, new->job->ranks->len);
    }
    if (base->job->collectives->len > 0 && new->job->collectives->len > 0) {
        g_string_append_printf(text, " A rank's mean wait went from %s to %s.",
                               format_ns(mean_wait(base->job)).text,
                               format_ns(mean_wait(new->job)).text);
    }
    if (base->straggler != NULL || new->straggler != NULL) {
        g_string_append_printf(text, " The straggler was %s, and is now %s.",
                               describe_straggler(pool, base->straggler),
                               describe_straggler(pool, new->straggler));
    }
    g_string_append_printf(text, " The rows compare %s with %s.",
                           job_member(base->job, base->rank->member)->name,
                           job_member(new->job, new->rank->member)->name);
    return pool_text(pool, text->str);
}

Comparison *compare_jobs(Pool *pool, const Job *base, const Job *new, const char *kind)
{
    Entrant before = {"the baseline", base, .straggler = straggler_find(pool, base, REPORT_WHOLE)};
    Entrant after = {"the new job", new, .straggler = straggler_find(pool, new, REPORT_WHOLE)};
    const Straggler *straggler = before.straggler != NULL ? before.straggler : after.straggler;
    int64_t number = (straggler != NULL ? straggler->rank : job_rank_by_wait(base, false))->number;
    choose_rank(pool, &before, number);
    choose_rank(pool, &after, number);
    Comparison *comparison = compare_reports(pool, before.contender, after.contender, kind, NULL);
    Judgement *judgement = &comparison->judgement;
    judge_by_collectives(pool, &before, &after, judgement);
    refuse_short(pool, &before, comparison);
    refuse_short(pool, &after, comparison);
    judgement->message =
        pool_printf(pool, "%s%s", judgement->message, describe_ranks(pool, &before, &after));
    return comparison;
}
