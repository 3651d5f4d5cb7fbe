/* The ranks of a collective leave it together, so the right offset between two clocks is the one
 * that brings the ends of their collectives closest. */
#include "report/analysis/ranks/alignment.h"

#include <math.h>

#include "base/clock.h"
#include "report/format.h"
#include "report/shape.h"
#include "report/workload.h"

/* On one clock the ends of a collective differ by up to this, so less is no sign of an offset. */
#define END_SPREAD_NS (50 * NS_PER_US)
/* Offsets are proposed by pairing a few calls with this many of the other rank's on either side. */
#define ANCHORS 5
#define NEIGHBOURS 48
#define SCORED_CALLS 128
/* An offset further from the wall clock's must bring the ends this much closer, as a logarithm. */
#define BETTER_BY 0.35
#define ERROR_QUANTILE 0.9
#define OVERLAPPING_SHARE 0.8
/* By chance, an end is a quarter of the distance between calls from the nearest. */
#define FIT_SHARE_OF_SPACING 0.1
#define FEW_PAIRS 10
#define GROUPS_MAX 16

/* One rank's mutual collectives, by the wall clock. */
typedef struct {
    GArray *all;        /* Of Span, whose label is the kind. */
    GPtrArray *by_kind; /* The same, in the order of their ends. */
    ReportWindow recorded;
} Calls;

static int compare_ends(const void *left, const void *right)
{
    return compare_numbers(((const Span *)left)->end_ns, ((const Span *)right)->end_ns);
}

static Calls list_calls(Pool *pool, const Job *job, const Rank *rank)
{
    const Member *member = job_member(job, rank->member);
    const Overview *overview = &member->subject.nsys->overview;
    Calls calls = {
        .all = pool_list(pool, sizeof(Span)),
        .by_kind = pool_keep(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
        .recorded = window_shift(
            (ReportWindow){time_clamp(overview->start_ns), time_clamp(overview->end_ns)},
            member->offset_ns),
    };
    for (guint kind = 0; kind < job->kinds->len; kind++) {
        g_ptr_array_add(calls.by_kind, pool_list(pool, sizeof(Span)));
    }
    for (guint i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        ReportWindow span = window_shift(arrival->span, member->offset_ns);
        const CollectiveKind *kind = job_kind(job, arrival->kind);
        if (kind->is_mutual && kind->library != LIBRARY_SAMPLED) {
            Span call = {span.start_ns, span.end_ns, arrival->kind, 0};
            spans_add(calls.all, call);
            spans_add(calls.by_kind->pdata[arrival->kind], call);
        }
    }
    for (guint kind = 0; kind < job->kinds->len; kind++) {
        g_array_sort(calls.by_kind->pdata[kind], compare_ends);
    }
    return calls;
}

/* The position of the call that ends nearest to a time. There must be some. */
static guint find_nearest(const GArray *calls, int64_t end_ns)
{
    guint low = 0;
    for (guint high = calls->len - 1; low < high;) {
        guint middle = (low + high) / 2;
        if (spans_at(calls, middle)->end_ns < end_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool is_before = low > 0 && end_ns - spans_at(calls, low - 1)->end_ns <
                                    spans_at(calls, low)->end_ns - end_ns;
    return low - is_before;
}

/* The mean logarithm of the distance between ends, where both ranks were being recorded. */
static double score_offset(const Calls *reference, const Calls *own, int64_t offset_ns)
{
    guint stride = (own->all->len / SCORED_CALLS) + 1;
    double sum = 0;
    guint count = 0;
    for (guint i = 0; i < own->all->len; i += stride) {
        const Span *call = spans_at(own->all, i);
        const GArray *others = reference->by_kind->pdata[call->label];
        int64_t end_ns = call->end_ns + offset_ns;
        if (others->len > 0 && end_ns >= reference->recorded.start_ns &&
            end_ns <= reference->recorded.end_ns + END_SPREAD_NS) {
            int64_t distance_ns = spans_at(others, find_nearest(others, end_ns))->end_ns - end_ns;
            sum += log1p((double)llabs(distance_ns) / (double)END_SPREAD_NS);
            count++;
        }
    }
    /* Any offset fits the one pair that proposed it, so a few pairs prove little. */
    guint wanted = MIN(MIN(own->all->len, reference->all->len), SCORED_CALLS) / 4;
    return count > MIN(wanted, FEW_PAIRS) ? (sum + 1) / count : INFINITY;
}

typedef struct {
    int64_t offset_ns;
    double score;
    bool is_in_order; /* It pairs the nth call with the nth, and both ranks have as many. */
} Proposal;

static void propose_from(const Calls *reference, const Calls *own, const Span *anchor,
                         GArray *proposals)
{
    const GArray *others = reference->by_kind->pdata[anchor->label];
    const GArray *siblings = own->by_kind->pdata[anchor->label];
    if (others->len == 0) {
        return;
    }
    guint nearest = find_nearest(others, anchor->end_ns);
    guint same = find_nearest(siblings, anchor->end_ns);
    for (guint i = 0; i < others->len; i++) {
        if (i == same || (i + NEIGHBOURS >= nearest && i <= nearest + NEIGHBOURS)) {
            int64_t offset_ns = spans_at(others, i)->end_ns - anchor->end_ns;
            Proposal proposal = {offset_ns, score_offset(reference, own, offset_ns),
                                 i == same && others->len == siblings->len};
            g_array_append_val(proposals, proposal);
        }
    }
}

/* A regular job fits about as well a whole step off. Then the order of the calls decides, and
 * failing that the wall clock. */
static Proposal choose_offset(const Calls *reference, const Calls *own)
{
    g_autoptr(GArray) proposals = g_array_new(false, false, sizeof(Proposal));
    Proposal wall = {0, score_offset(reference, own, 0), false};
    g_array_append_val(proposals, wall);
    guint anchors = MIN(ANCHORS, own->all->len);
    for (size_t i = 0; i < anchors; i++) {
        size_t middle = ((2 * i) + 1) * own->all->len / (2 * (size_t)anchors);
        propose_from(reference, own, spans_at(own->all, middle), proposals);
    }
    double best = INFINITY;
    for (guint i = 0; i < proposals->len; i++) {
        best = fmin(best, g_array_index(proposals, Proposal, i).score);
    }
    const Proposal *chosen = NULL;
    for (guint i = 0; i < proposals->len && wall.score > best + BETTER_BY; i++) {
        const Proposal *each = list_item(proposals, i);
        if (each->score <= best + BETTER_BY &&
            (chosen == NULL || each->is_in_order > chosen->is_in_order ||
             (each->is_in_order == chosen->is_in_order &&
              llabs(each->offset_ns) < llabs(chosen->offset_ns)))) {
            chosen = each;
        }
    }
    return chosen != NULL ? *chosen : wall;
}

typedef struct {
    int64_t offset_ns;
    int64_t error_ns; /* NO_NUMBER if the calls do not fit. */
    guint pairs;
} Fit;

/* The distance from each call's end to that of its partner, where each is the other's nearest. */
static GArray *pair_ends(const GArray *others, const GArray *own, int64_t offset_ns,
                         GArray *partners)
{
    GArray *distances = g_array_new(false, false, sizeof(double));
    for (guint i = 0; others->len > 0 && i < own->len; i++) {
        const Span *call = spans_at(own, i);
        const Span *other = spans_at(others, find_nearest(others, call->end_ns + offset_ns));
        if (find_nearest(own, other->end_ns - offset_ns) == i) {
            double distance_ns = (double)(other->end_ns - call->end_ns);
            g_array_append_val(distances, distance_ns);
            /* The offsets at which the two calls overlap. */
            spans_add(partners,
                      (Span){other->start_ns - call->end_ns, other->end_ns - call->start_ns, 0, 0});
        }
    }
    return distances;
}

static Fit fit_kind(const GArray *others, const GArray *own, int64_t offset_ns)
{
    g_autoptr(GArray) overlaps = spans_create();
    g_autoptr(GArray) distances = pair_ends(others, own, offset_ns, overlaps);
    guint pairs = distances->len;
    if (pairs == 0 || pairs < MIN(MIN(others->len, own->len), 3)) {
        return (Fit){.error_ns = NO_NUMBER};
    }
    Fit fit = {llround(median_of(distances)), 0, pairs};
    guint overlapping = 0;
    for (guint i = 0; i < pairs; i++) {
        double *distance_ns = list_item(distances, i);
        *distance_ns = fabs(*distance_ns - (double)fit.offset_ns);
        overlapping += spans_at(overlaps, i)->start_ns - END_SPREAD_NS <= fit.offset_ns &&
                       fit.offset_ns <= spans_at(overlaps, i)->end_ns + END_SPREAD_NS;
    }
    double typical_ns = median_of(distances);
    fit.error_ns = llround(g_array_index(distances, double, (guint)(ERROR_QUANTILE * pairs)));
    if (pairs == 1) {
        /* One pair has no spread. It only says that the two calls overlap. */
        const Span *open = spans_at(overlaps, 0);
        fit.error_ns = MIN(fit.offset_ns - open->start_ns, open->end_ns - fit.offset_ns);
        return fit;
    }
    double spacing_ns =
        (double)(spans_at(own, own->len - 1)->end_ns - spans_at(own, 0)->end_ns) / (own->len - 1);
    bool are_all_paired = pairs == own->len && pairs == others->len;
    bool is_close = typical_ns <= FIT_SHARE_OF_SPACING * spacing_ns;
    bool do_overlap = overlapping >= OVERLAPPING_SHARE * pairs;
    return is_close || (do_overlap && are_all_paired) ? fit : (Fit){.error_ns = NO_NUMBER};
}

static double doubt_of(Fit fit)
{
    return (double)(fit.error_ns + END_SPREAD_NS) * (1 + ((double)FEW_PAIRS / fit.pairs));
}

/* Some kinds may be called by groups of ranks apart, so the kind that fits best counts. */
static Fit fit_calls(const Calls *reference, const Calls *own)
{
    int64_t offset_ns = choose_offset(reference, own).offset_ns;
    Fit best = {.error_ns = NO_NUMBER};
    for (guint kind = 0; kind < own->by_kind->len; kind++) {
        Fit fit = fit_kind(reference->by_kind->pdata[kind], own->by_kind->pdata[kind], offset_ns);
        if (fit.error_ns != NO_NUMBER && (best.pairs == 0 || doubt_of(fit) < doubt_of(best))) {
            best = fit;
        }
    }
    if (best.pairs > 0 && llabs(best.offset_ns) <= END_SPREAD_NS) {
        return (Fit){0, best.error_ns + llabs(best.offset_ns), best.pairs};
    }
    return best;
}

/* A member that does not say when it began is taken to have begun with the first. */
static void align_by_wall_time(const Job *job)
{
    int64_t first_ns = INT64_MAX;
    for (guint i = 0; i < job->ranks->len; i++) {
        int64_t epoch_ns = rank_index(job, job_rank(job, i))->overview.recording.epoch_ns;
        first_ns = epoch_ns > 0 ? MIN(first_ns, epoch_ns) : first_ns;
    }
    for (guint i = 0; i < job->members->len; i++) {
        Member *member = job_member(job, i);
        member->error_ns = NO_NUMBER;
        if (member->subject.nsys != NULL) {
            const Recording *recording = &member->subject.nsys->overview.recording;
            int64_t later_ns = recording->epoch_ns > 0 ? recording->epoch_ns - first_ns : 0;
            member->offset_ns = time_clamp(time_clamp(later_ns) - time_clamp(recording->first_ns));
        }
    }
}

/* The rank with the most calls, of one member or for NO_ID of all. */
static const Rank *busiest_rank(const Job *job, uint32_t member)
{
    const Rank *busiest = NULL;
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        if ((member == NO_ID || rank->member == member) &&
            (busiest == NULL || rank->arrivals->len > busiest->arrivals->len)) {
            busiest = rank;
        }
    }
    return busiest;
}

typedef struct {
    guint refined;
    guint unrefined;
    int64_t largest_shift_ns;
    int64_t largest_error_ns;
} Outcome;

/* Aligns with `leader` each member that is not yet `settled` and whose calls fit. Gives how many.
 */
static guint follow(const Job *job, const Rank *leader, bool *settled, Outcome *outcome)
{
    g_autoptr(Pool) pool = pool_create();
    const Calls reference = list_calls(pool, job, leader);
    bool is_known = job_member(job, leader->member)->error_ns != NO_NUMBER;
    guint count = 0;
    settled[leader->member] = true;
    for (uint32_t i = 0; reference.all->len > 0 && i < job->members->len; i++) {
        const Rank *rank = settled[i] ? NULL : busiest_rank(job, i);
        if (rank == NULL) {
            continue;
        }
        g_autoptr(Pool) scratch = pool_create();
        const Calls own = list_calls(scratch, job, rank);
        Fit fit = fit_calls(&reference, &own);
        if (fit.pairs > 0) {
            Member *member = job_member(job, i);
            member->offset_ns = time_clamp(member->offset_ns + fit.offset_ns);
            member->error_ns = is_known ? fit.error_ns : NO_NUMBER;
            outcome->largest_shift_ns = MAX(outcome->largest_shift_ns, llabs(fit.offset_ns));
            outcome->largest_error_ns = MAX(outcome->largest_error_ns, fit.error_ns);
            settled[i] = true;
            count++;
        }
    }
    return count;
}

/* Groups of ranks that share no collective with the first are aligned among themselves. */
static Outcome refine(const Job *job)
{
    g_autofree bool *settled = g_new0(bool, job->members->len);
    const Rank *busiest = busiest_rank(job, NO_ID);
    job_member(job, busiest->member)->error_ns = 0;
    Outcome outcome = {0};
    outcome.refined = follow(job, busiest, settled, &outcome);
    for (uint32_t i = 0; i < job->members->len; i++) {
        const Rank *rank = settled[i] ? NULL : busiest_rank(job, i);
        if (rank != NULL && outcome.unrefined++ < GROUPS_MAX) {
            outcome.refined += follow(job, rank, settled, &outcome);
        }
    }
    return outcome;
}

static Alignment describe(Pool *pool, Outcome outcome)
{
    if (outcome.refined == 0 && outcome.unrefined == 0) {
        return (Alignment){"one_clock", 0, "All ranks are on the clock of one report."};
    }
    if (outcome.refined == 0) {
        return (Alignment){"wall_time", NO_NUMBER,
                           "The clocks are aligned by wall time alone, as no collectives line up. "
                           "On one host that is right to a few milliseconds; between hosts it is "
                           "as good as their clocks."};
    }
    const char *moved = outcome.largest_shift_ns > 0
                            ? pool_printf(pool, "which moved them by up to %s",
                                          format_ns(outcome.largest_shift_ns).text)
                            : "which agree with it";
    const char *rest = outcome.unrefined > 0
                           ? " Between ranks that share no collective, only wall time counts."
                           : "";
    return (Alignment){"collectives", outcome.unrefined > 0 ? NO_NUMBER : outcome.largest_error_ns,
                       pool_printf(pool,
                                   "The clocks are aligned by wall time and by the ends of "
                                   "collectives, %s. An error of up to %s remains.%s",
                                   moved, format_ns(outcome.largest_error_ns).text, rest)};
}

void clocks_align(Job *job)
{
    align_by_wall_time(job);
    Outcome outcome = refine(job);
    job->alignment = describe(job->pool, outcome);
    job->slack_ns = outcome.largest_error_ns;
    int64_t zero_ns = INT64_MAX;
    for (guint i = 0; i < job->ranks->len; i++) {
        zero_ns = MIN(zero_ns, job_member(job, job_rank(job, i)->member)->offset_ns);
    }
    for (guint i = 0; i < job->members->len; i++) {
        job_member(job, i)->offset_ns = time_clamp(job_member(job, i)->offset_ns - zero_ns);
    }
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        for (guint k = 0; k < rank->arrivals->len; k++) {
            ReportWindow *span = &rank_arrival(rank, k)->span;
            *span = window_shift(*span, job_member(job, rank->member)->offset_ns);
        }
    }
}
