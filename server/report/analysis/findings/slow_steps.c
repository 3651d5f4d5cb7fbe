/* Steps that take much longer than the others, once the warm-up is over. */
#include "report/analysis/findings/blame.h"
#include "report/analysis/findings/finding_rules.h"

#define SLOW_STEPS_SHARE 0.005
/* With fewer steps, nothing says which are the usual ones. */
#define USUAL_STEPS_MIN 4

typedef struct {
    int64_t count;
    StepTime sum;
} StepSum;

static int64_t mean_ns(const StepSum *steps)
{
    return steps->sum.total_ns / MAX(steps->count, 1);
}

static const char *describe_steps(const Evidence *evidence, const StepSum *slow,
                                  const StepSum *usual, const Step *slowest, int64_t count)
{
    Pool *pool = evidence->pool;
    guint every = evidence->steps.slow_every;
    const char *title = step_title(pool, &evidence->steps, slowest);
    Formatted all = format_count(count);
    if (slow->count == 1) {
        return pool_printf(pool, "Of %s steps, %s takes %s, where the usual ones average %s.",
                           all.text, title, format_ns(slowest->time.total_ns).text,
                           format_ns(mean_ns(usual)).text);
    }
    const char *rhythm =
        every > 2 ? pool_printf(pool, "One step in every %u is slow: ", every) : "";
    return pool_printf(
        pool,
        "%s%s of %s steps take %s on average, where the usual ones average %s. The slowest "
        "is %s, at %s.",
        every == 2 ? "The loop stalls on alternate steps: " : rhythm,
        format_count(slow->count).text, all.text, format_ns(mean_ns(slow)).text,
        format_ns(mean_ns(usual)).text, title, format_ns(slowest->time.total_ns).text);
}

void find_slow_steps(Evidence *evidence)
{
    const Steps *steps = &evidence->steps;
    StepSum sums[2] = {0};
    const Step *slowest = NULL;
    g_autoptr(GArray) spans = spans_create();
    int64_t count = 0;
    for (guint i = 0; i < steps->all->len; i++) {
        const Step *step = step_at(steps, i);
        count += step_is_within(step, evidence->window);
        ReportWindow span = {step->start_ns, step->end_ns};
        /* A step whose idle time has been explained, as by compiling, is not news. */
        int64_t explained_ns = step->slow ? step->time.idle_ns - cover_within(&evidence->idle, span,
                                                                              &(const Span *){0})
                                          : 0;
        if (step->warm_up || !step_is_within(step, evidence->window) ||
            (step->slow && 2 * explained_ns > step->time.total_ns - steps->typical.total_ns &&
             steps->slow_every == 0)) {
            continue;
        }
        StepSum *sum = &sums[step->slow];
        sum->count++;
        sum->sum.total_ns += step->time.total_ns;
        sum->sum.gpu_ns += step->time.gpu_ns;
        sum->sum.communication_ns += step->time.communication_ns;
        if (step->slow) {
            spans_add(spans, (Span){span.start_ns, span.end_ns, NO_ID, 0});
            slowest = !slowest || step->time.total_ns > slowest->time.total_ns ? step : slowest;
        }
    }
    const StepSum *slow = &sums[true];
    const StepSum *usual = &sums[false];
    if (!slowest || usual->count < USUAL_STEPS_MIN) {
        return;
    }
    int64_t cost_ns = slow->count * (mean_ns(slow) - mean_ns(usual));
    if (!is_material(evidence, cost_ns, SLOW_STEPS_SHARE)) {
        return;
    }
    Claim claim = {.id = "slow_steps", .title = "Some steps are slow"};
    int64_t more_work_ns = slow->sum.gpu_ns - (slow->count * (usual->sum.gpu_ns / usual->count));
    int64_t more_sent_ns =
        slow->sum.communication_ns - (slow->count * (usual->sum.communication_ns / usual->count));
    const char *cause = NULL;
    if (2 * more_work_ns > cost_ns) {
        cause = pool_printf(evidence->pool, " GPU work takes %s of the extra time.",
                            format_share((double)MIN(more_work_ns, cost_ns), (double)cost_ns).text);
        claim.fix =
            "Select a slow step and a usual one on the timeline, and compare their kernels. "
            "Larger inputs, or work that only some steps do, are the usual causes.";
    } else if (2 * more_sent_ns > cost_ns) {
        cause = pool_printf(evidence->pool, " Communication takes %s of the extra time.",
                            format_share((double)MIN(more_sent_ns, cost_ns), (double)cost_ns).text);
        claim.fix = "Communication waits for the slowest rank. Look at what the other ranks do in "
                    "that step.";
    } else {
        Blame blame = blame_steps(evidence, spans, cost_ns);
        cause = blame_sentence(evidence->pool, &blame, "the extra time");
        claim.fix = blame_fix(&blame);
        claim.tally.lane = blame_first(&blame) ? blame_first(&blame)->tally.lane : NULL;
    }
    claim.tally.cost_ns = cost_ns;
    claim.tally.place = (ReportWindow){slowest->start_ns, slowest->end_ns};
    add_finding(evidence, &claim, "%s%s", describe_steps(evidence, slow, usual, slowest, count),
                cause);
}
