/* What a rank does last before a collective need not be what makes it late: its extra work may come
 * first, and then the work that all ranks do. So its time is compared with a punctual rank's. */
#include "report/analysis/ranks/late_cause.h"

#include "report/analysis/ranks/job.h"
#include "report/analysis/ranks/rank_time.h"
#include "report/format.h"

/* One thing explains the delay if it takes longer by the first share of the cost. A kind of work,
 * or a call inside that thing, needs the second. */
#define EXPLAINING_SHARE 0.3
#define MOST_SHARE 0.5
/* Of things that explain about as much, such as a range and one around it, the smallest is named.
 */
#define RIVAL_SHARE 0.8

#define BALANCE_FIX                                                                                \
    "Give the ranks equal work, such as batches of equal size and length. Move what one rank "     \
    "alone does, such as logging or saving, to a background thread, or do it less often."
#define GPU_FIX                                                                                    \
    "Give the GPUs equal work, such as batches of equal size and length. If the work is equal, "   \
    "see whether this GPU is throttled or shared (`nvidia-smi -q -d PERFORMANCE`)."
#define CORE_FIX                                                                                   \
    "Give each rank cores of its own, and see what else runs on that host. "                       \
    "If the ranks have enough cores, give them equal work."

typedef struct {
    Pool *pool;
    Pool *scratch;
    const Job *job;
    const Delays *delays;
    int64_t cost_ns;
    GString *text;
    LateCause cause;
} Inquest;

typedef struct {
    const Spent *spent; /* NULL if nothing explains enough. */
    int64_t more_ns;
    int64_t all_more_ns; /* Of everything of its kind together. */
} Excess;

static Excess find_excess(const Inquest *inquest, Pursuit pursuit, double least_share)
{
    const Delays *delays = inquest->delays;
    const Spending own =
        rank_time(inquest->scratch, inquest->job, delays->rank, pursuit, delays->window, NULL);
    const Spending usual =
        rank_time(inquest->scratch, inquest->job, delays->peer, pursuit, delays->window, NULL);
    Excess excess = {.all_more_ns = own.total_ns - usual.total_ns};
    int64_t most_ns = 0;
    for (guint i = 0; i < own.items->len; i++) {
        const Spent *spent = own.items->pdata[i];
        most_ns = MAX(most_ns, spent->ns - spending_on(&usual, spent->name));
    }
    for (guint i = 0; i < own.items->len; i++) {
        const Spent *spent = own.items->pdata[i];
        int64_t more_ns = spent->ns - spending_on(&usual, spent->name);
        bool is_best = pursuit == PURSUIT_RANGES ? (double)more_ns >= RIVAL_SHARE * (double)most_ns
                                                 : more_ns == most_ns;
        if (is_best && (double)more_ns >= least_share * (double)inquest->cost_ns &&
            (excess.spent == NULL || spent->ns < excess.spent->ns)) {
            excess.spent = spent;
            excess.more_ns = more_ns;
        }
    }
    return excess;
}

static const char *name_line(Inquest *inquest, const Spent *spent)
{
    const Member *member = job_member(inquest->job, inquest->delays->rank->member);
    inquest->cause.line = own_line(inquest->pool, &member->subject, spent->label);
    return own_line_words(inquest->pool, &inquest->cause.line);
}

static void show_on(Inquest *inquest, const Spent *spent)
{
    inquest->cause.lane = inquest->cause.lane == NO_ID ? spent->lane : inquest->cause.lane;
}

static int peer_number(const Inquest *inquest)
{
    return (int)inquest->delays->peer->number;
}

static bool blame_gpu(Inquest *inquest)
{
    Excess work = find_excess(inquest, PURSUIT_GPU_WORK, EXPLAINING_SHARE);
    if ((double)work.all_more_ns < MOST_SHARE * (double)inquest->cost_ns) {
        return false;
    }
    g_string_append_printf(inquest->text, " Its GPU works for %s longer than that of rank %d",
                           format_ns(work.all_more_ns).text, peer_number(inquest));
    if (work.spent != NULL) {
        g_string_append_printf(inquest->text, ", and %s takes %s longer.", work.spent->name,
                               format_ns(work.more_ns).text);
        show_on(inquest, work.spent);
    } else {
        g_string_append(inquest->text, ", and no one kernel explains that.");
    }
    Excess line = find_excess(inquest, PURSUIT_LAUNCHING_LINES, EXPLAINING_SHARE);
    if (line.spent != NULL) {
        g_string_append_printf(inquest->text, " About %s of the extra work is launched by %s.",
                               format_ns(line.more_ns).text, name_line(inquest, line.spent));
    }
    inquest->cause.fix = GPU_FIX;
    return true;
}

/* Says that it spends longer in something, if it does. */
static bool blame_thread(Inquest *inquest, Pursuit pursuit, const char *what)
{
    bool is_first = inquest->text->len == 0;
    Excess excess = find_excess(inquest, pursuit, is_first ? EXPLAINING_SHARE : MOST_SHARE);
    if (excess.spent == NULL) {
        return false;
    }
    const char *quote = pursuit == PURSUIT_RANGES ? "\"" : "";
    const char *name =
        pursuit == PURSUIT_LINES ? name_line(inquest, excess.spent) : excess.spent->name;
    if (is_first) {
        g_string_append_printf(inquest->text, " It spends %s longer than rank %d in %s%s%s%s.",
                               format_ns(excess.more_ns).text, peer_number(inquest), what, quote,
                               name, quote);
    } else {
        g_string_append_printf(inquest->text, " It is also %s longer in %s%s%s%s.",
                               format_ns(excess.more_ns).text, what, quote, name, quote);
    }
    show_on(inquest, excess.spent);
    return true;
}

/* Where no one thing takes longer: where it mostly is during the waits. */
static void describe_meanwhile(Inquest *inquest)
{
    const Delays *delays = inquest->delays;
    const Spending lines = rank_time(inquest->scratch, inquest->job, delays->rank, PURSUIT_LINES,
                                     delays->window, delays->times);
    const Spent *top = NULL;
    for (guint i = 0; i < lines.items->len; i++) {
        const Spent *spent = lines.items->pdata[i];
        top = top == NULL || spent->ns > top->ns ? spent : top;
    }
    if (top != NULL && (double)top->ns >= EXPLAINING_SHARE * (double)delays->times->total_ns) {
        g_string_append_printf(
            inquest->text,
            " For %s of that time it is in %s, though no one line explains the delay.",
            format_share((double)top->ns, (double)delays->times->total_ns).text,
            name_line(inquest, top));
        show_on(inquest, top);
    } else if (top != NULL) {
        g_string_append(inquest->text, " No one line explains the delay.");
    }
}

static void blame_cpu(Inquest *inquest)
{
    bool has_line = blame_thread(inquest, PURSUIT_LINES, "");
    blame_thread(inquest, PURSUIT_RANGES, "the range ");
    if (!blame_thread(inquest, PURSUIT_OS_CALLS, "the system call ") &&
        !blame_thread(inquest, PURSUIT_CUDA_CALLS, "") && !has_line) {
        blame_thread(inquest, PURSUIT_FUNCTIONS, "the function ");
    }
    if (!has_line) {
        describe_meanwhile(inquest);
    }
    int64_t coreless_ns =
        rank_coreless_ns(inquest->job, inquest->delays->rank, inquest->delays->times->spans);
    int64_t all_ns = inquest->delays->times->total_ns;
    if ((double)coreless_ns >= MOST_SHARE * (double)all_ns) {
        g_string_append_printf(inquest->text,
                               " It has no core for %s of the wait, so other programs may be "
                               "slowing it.",
                               format_share((double)coreless_ns, (double)all_ns).text);
        inquest->cause.fix =
            has_line ? BALANCE_FIX " Also give each rank cores of its own." : CORE_FIX;
    }
    const Thread *thread = rank_lead_thread(inquest->job, inquest->delays->rank);
    if (thread == NULL || thread->python_samples.count == 0) {
        inquest->cause.fix = pool_printf(
            inquest->pool, "%s To see the line of Python, record with --python-sampling=true.",
            inquest->cause.fix);
    }
}

LateCause late_cause_find(Pool *pool, const Job *job, const Delays *delays, int64_t cost_ns)
{
    g_autoptr(Pool) scratch = pool_create();
    g_autoptr(GString) text = g_string_new(NULL);
    Inquest inquest = {
        pool, scratch, job, delays, cost_ns, text, {.fix = BALANCE_FIX, .lane = NO_ID}};
    if (!blame_gpu(&inquest)) {
        blame_cpu(&inquest);
    }
    inquest.cause.sentences = pool_text(pool, text->str);
    return inquest.cause;
}
