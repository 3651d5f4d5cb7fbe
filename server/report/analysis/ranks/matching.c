#include "report/analysis/ranks/matching.h"

#include "base/clock.h"
#include "report/analysis/ranks/arrivals.h"
#include "report/shape.h"

/* Calls that miss each other by no more than this, and the clocks' error, may still be one. */
#define TOUCH_NS (50 * NS_PER_US)
/* A rank may leave an exchange just before its partner gets to wait: by this part of its call. */
#define TOUCH_DIVISOR 50
#define IN_ORDER_SHARE 0.9
/* A sampled call this many periods long was a wait for some rank. */
#define SAMPLED_WAIT_PERIODS 4

/* One rank's call in a collective. */
typedef struct {
    Arrival *arrival;
    uint32_t rank;
} Part;

/* The collectives of one kind so far, in time order: each spans all its calls, and has its id as
 * the label. */
typedef struct {
    Job *job;
    GPtrArray *by_kind; /* Of arrays of Span. */
    uint32_t count;
} Matcher;

static bool do_touch(const Job *job, const Span *known, const Arrival *call)
{
    int64_t slack_ns = job->slack_ns + TOUCH_NS;
    return call->span.start_ns <= known->end_ns + slack_ns &&
           known->start_ns <= call->span.end_ns + slack_ns;
}

static void join(Span *known, Arrival *call)
{
    call->collective = known->label;
    known->start_ns = MIN(known->start_ns, call->span.start_ns);
    known->end_ns = MAX(known->end_ns, call->span.end_ns);
}

/* Ranks call collectives in one order, so with as many calls the nth is the nth. */
static bool match_in_order(const Job *job, const GArray *known, const GPtrArray *calls,
                           bool is_mutual)
{
    guint touching = 0;
    for (guint i = 0; known->len == calls->len && i < calls->len; i++) {
        touching += !is_mutual || do_touch(job, spans_at(known, i), calls->pdata[i]);
    }
    if (known->len != calls->len || touching < IN_ORDER_SHARE * calls->len) {
        return false;
    }
    for (guint i = 0; i < calls->len; i++) {
        join(spans_at(known, i), calls->pdata[i]);
    }
    return true;
}

static int64_t distance_of(const GArray *known, guint i, const GPtrArray *calls, guint k)
{
    return i < known->len && k < calls->len
               ? llabs(spans_at(known, i)->end_ns - ((Arrival *)calls->pdata[k])->span.end_ns)
               : INT64_MAX;
}

/* Pairs calls that overlap and end nearest to each other. Gives the collectives with the new. */
static GArray *match_by_time(Matcher *matcher, const GArray *known, const GPtrArray *calls)
{
    GArray *merged = spans_create();
    for (guint i = 0, k = 0; i < known->len || k < calls->len;) {
        Arrival *call = k < calls->len ? calls->pdata[k] : NULL;
        Span *old = i < known->len ? spans_at(known, i) : NULL;
        int64_t distance_ns = distance_of(known, i, calls, k);
        if (call != NULL && old != NULL && do_touch(matcher->job, old, call) &&
            distance_ns <= distance_of(known, i + 1, calls, k) &&
            distance_ns <= distance_of(known, i, calls, k + 1)) {
            join(old, call);
            spans_add(merged, *old);
            i++;
            k++;
        } else if (old != NULL && (call == NULL || old->end_ns <= call->span.end_ns)) {
            spans_add(merged, *old);
            i++;
        } else if (call != NULL) {
            call->collective = matcher->count++;
            spans_add(merged, (Span){call->span.start_ns, call->span.end_ns, call->collective, 0});
            k++;
        }
    }
    return merged;
}

static void match_rank(Matcher *matcher, const Rank *rank)
{
    const Job *job = matcher->job;
    g_autoptr(GPtrArray) by_kind =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint kind = 0; kind < job->kinds->len; kind++) {
        g_ptr_array_add(by_kind, g_ptr_array_new());
    }
    for (guint i = 0; i < rank->arrivals->len; i++) {
        g_ptr_array_add(by_kind->pdata[rank_arrival(rank, i)->kind], rank_arrival(rank, i));
    }
    for (guint kind = 0; kind < job->kinds->len; kind++) {
        GArray *known = matcher->by_kind->pdata[kind];
        if (!match_in_order(job, known, by_kind->pdata[kind], job_kind(job, kind)->is_mutual)) {
            matcher->by_kind->pdata[kind] = match_by_time(matcher, known, by_kind->pdata[kind]);
            g_array_unref(known);
        }
    }
}

/* The last rank leaves a collective so soon that no sample need fall in it. So a rank with no call
 * in a long one, though it was being sampled, came at its end. */
static void add_unsampled(const Matcher *matcher, Rank *rank, uint32_t kind)
{
    const Job *job = matcher->job;
    const Overview *overview = &rank_index(job, rank)->overview;
    ReportWindow recorded = {time_clamp(overview->start_ns), time_clamp(overview->end_ns)};
    int64_t period_ns = CLAMP(overview->recording.sample_period_ns, NS_PER_MS, NS_PER_S);
    g_autofree bool *has_call = g_new0(bool, matcher->count + 1);
    for (guint i = 0; i < rank->arrivals->len; i++) {
        has_call[rank_arrival(rank, i)->collective] = true;
        if (rank_arrival(rank, i)->kind != kind) {
            return;
        }
    }
    const GArray *known = matcher->by_kind->pdata[kind];
    for (guint i = 0; rank->pid != NO_ID && i < known->len; i++) {
        const Span *call = spans_at(known, i);
        ReportWindow end = {call->end_ns, call->end_ns};
        if (!has_call[call->label] && window_meets(recorded, rank_window(job, rank, end)) &&
            call->end_ns - call->start_ns >= SAMPLED_WAIT_PERIODS * period_ns) {
            Arrival arrival = {.span = end,
                               .kind = kind,
                               .collective = call->label,
                               .lane = NO_ID,
                               .event = NO_ID};
            g_array_append_val(rank->arrivals, arrival);
        }
    }
    g_array_sort(rank->arrivals, arrivals_compare);
}

static int compare_parts(const void *left, const void *right)
{
    const Part *a = left;
    const Part *b = right;
    int order = arrivals_compare(a->arrival, b->arrival);
    return order != 0 ? order : compare_numbers(a->rank, b->rank);
}

/* The last of the sorted parts that came before one left. It cannot have waited for any later,
 * which keeps apart the groups of ranks that call a collective side by side. */
static guint find_awaited(const Job *job, const Part *parts, guint count, guint own)
{
    ReportWindow span = parts[own].arrival->span;
    int64_t until_ns = span.end_ns + job->slack_ns + (window_length(span) / TOUCH_DIVISOR);
    guint low = own;
    for (guint high = count - 1; low < high;) {
        guint middle = (low + high + 1) / 2;
        if (parts[middle].arrival->span.start_ns <= until_ns) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

/* Of one part, and of the parts that wait for it. */
typedef struct {
    guint awaited;
    guint waiters;
    guint seen;
    guint typical; /* The middle one of them and itself; of two, the earlier. */
} Queue;

static void note_lateness(const Part *parts, guint own, guint typical)
{
    Arrival *arrival = parts[own].arrival;
    int64_t late_ns = arrival->span.start_ns - parts[typical].arrival->span.start_ns;
    if (late_ns > arrival->late_ns) {
        arrival->late_ns = late_ns;
        arrival->peer = parts[typical].rank;
    }
}

static void divide_time(const Job *job, const Part *parts, guint count, Queue *queues)
{
    for (guint i = 0; i < count; i++) {
        queues[i] = (Queue){.awaited = find_awaited(job, parts, count, i), .typical = i};
    }
    for (guint i = 0; i < count; i++) {
        queues[queues[i].awaited].waiters += queues[i].awaited != i;
    }
    for (guint i = 0; i < count; i++) {
        Queue *queue = &queues[queues[i].awaited];
        if (queues[i].awaited != i && queue->seen++ == queue->waiters / 2) {
            queue->typical = i;
        }
    }
    for (guint i = 0; i < count; i++) {
        Arrival *arrival = parts[i].arrival;
        int64_t last_ns = parts[queues[i].awaited].arrival->span.start_ns;
        arrival->wait_ns = MIN(last_ns, arrival->span.end_ns) - arrival->span.start_ns;
        note_lateness(parts, i, queues[i].typical);
        note_lateness(parts, i, queues[queues[i].awaited].typical);
    }
}

static Collective sum_parts(const Job *job, const Part *parts, guint count)
{
    const CollectiveKind *kind = job_kind(job, parts[0].arrival->kind);
    Collective whole = {
        .library = kind->library,
        .span = parts[0].arrival->span,
        .ranks = count,
        .last = parts[count - 1].rank,
    };
    for (guint i = 0; i < count; i++) {
        const Arrival *arrival = parts[i].arrival;
        whole.name = whole.name ? whole.name : arrival->name;
        whole.span.end_ns = MAX(whole.span.end_ns, arrival->span.end_ns);
        whole.delay_ns = MAX(whole.delay_ns, arrival->late_ns);
        whole.wait_ns = sum_capped(whole.wait_ns, arrival->wait_ns);
        whole.transfer_ns =
            sum_capped(whole.transfer_ns, window_length(arrival->span) - arrival->wait_ns);
    }
    whole.name = whole.name ? whole.name : kind->name;
    return whole;
}

/* Puts the parts of each collective side by side, and gives in `places` where each has them: its
 * label is the first, its link their count, and its start the time of their last end. */
static Part *gather_parts(const Job *job, GArray *places)
{
    for (guint r = 0; r < job->ranks->len; r++) {
        for (guint i = 0; i < job_rank(job, r)->arrivals->len; i++) {
            const Arrival *arrival = rank_arrival(job_rank(job, r), i);
            Span *place = spans_at(places, arrival->collective);
            int64_t end_ns = arrival->span.end_ns;
            place->start_ns = place->link++ == 0 ? end_ns : MAX(place->start_ns, end_ns);
            place->end_ns = place->start_ns;
        }
    }
    uint32_t total = 0;
    for (guint i = 0; i < places->len; i++) {
        total += spans_at(places, i)->link;
        spans_at(places, i)->label = total;
    }
    Part *parts = g_new0(Part, total + 1);
    for (guint r = 0; r < job->ranks->len; r++) {
        for (guint i = 0; i < job_rank(job, r)->arrivals->len; i++) {
            Arrival *arrival = rank_arrival(job_rank(job, r), i);
            parts[--spans_at(places, arrival->collective)->label] = (Part){arrival, r};
        }
    }
    spans_sort(places);
    return parts;
}

static void list_collectives(Job *job, uint32_t count)
{
    g_autoptr(GArray) places = g_array_new(false, true, sizeof(Span));
    g_autofree Part *all = gather_parts(job, g_array_set_size(places, count));
    g_autofree Queue *queues = g_new0(Queue, job->ranks->len);
    for (guint i = 0; i < places->len; i++) {
        Part *parts = all + spans_at(places, i)->label;
        guint ranks = spans_at(places, i)->link;
        for (guint k = 0; k < ranks; k++) {
            parts[k].arrival->collective = ranks > 1 ? job->collectives->len : NO_ID;
        }
        if (ranks > 1) {
            qsort(parts, ranks, sizeof *parts, compare_parts);
            divide_time(job, parts, ranks, queues);
            Collective whole = sum_parts(job, parts, ranks);
            g_array_append_val(job->collectives, whole);
        }
    }
}

void collectives_match(Job *job)
{
    g_autoptr(GPtrArray) by_kind = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint kind = 0; kind < job->kinds->len; kind++) {
        g_ptr_array_add(by_kind, spans_create());
    }
    Matcher matcher = {job, by_kind, 0};
    for (guint i = 0; i < job->ranks->len; i++) {
        match_rank(&matcher, job_rank(job, i));
    }
    for (guint kind = 0; kind < job->kinds->len; kind++) {
        for (guint i = 0; job_kind(job, kind)->library == LIBRARY_SAMPLED && i < job->ranks->len;
             i++) {
            add_unsampled(&matcher, job_rank(job, i), kind);
        }
    }
    list_collectives(job, matcher.count);
}
