#include "report/analysis/ranks/straggler.h"

#include <math.h>

#include "base/clock.h"
#include "report/analysis/gpu/communication.h"
#include "report/analysis/ranks/job.h"
#include "report/analysis/ranks/late_cause.h"
#include "report/analysis/ranks/rank_time.h"
#include "report/format.h"
#include "report/shape.h"

/* The least cost, as a share of the time between collectives. Times on a CPU vary more, and there
 * the scheduler alone can make a rank late by tens of milliseconds. */
#define GPU_SHARE 0.05
#define CPU_SHARE 0.10
#define GPU_LEAST_NS NS_PER_MS
#define CPU_LEAST_NS (50 * NS_PER_MS)
/* What only the lack of a core explains is noise, unless it is this share of the time. */
#define CORELESS_SHARE 0.4
/* It must be this many times as late as the typical other rank. */
#define DOMINANCE 3
/* How likely ranks that are late in turn may be to look so one-sided, by Chernoff's bound. */
#define CHANCE 0.15
/* A few delays count by themselves if they are this long, and come after the first collectives. */
#define RARE_LEAST_NS NS_PER_S
#define RARE_SHARE 0.25
#define START_UP_COLLECTIVES 4
/* A rank is named beside the latest if it is late for this share as long. */
#define COMPANION_SHARE 0.6
#define COMPANIONS_NAMED 8

/* How late one rank is in the collectives that are judged. */
typedef struct {
    double total_ns;
    double on_gpu_ns;
    double after_start_up_ns;
    int64_t times_last;
    const Arrival *worst;
} Lateness;

typedef struct {
    const Job *job;
    ReportWindow window; /* From the end of the first collective to that of the last. */
    guint first;         /* The collectives that are judged. */
    guint end;
    Lateness *ranks;
    guint callers;        /* How many ranks take part. */
    double delay_ns;      /* Of all those collectives. */
    double delay_squares; /* Likewise. */
} Trial;

/* The first collective is left out: ranks come to it from their start-up, or from before the
 * recording. */
static void choose_collectives(Trial *trial, ReportWindow window)
{
    const Job *job = trial->job;
    trial->first = 1;
    while (trial->first < job->collectives->len &&
           job_collective(job, trial->first)->span.end_ns <= window.start_ns) {
        trial->first++;
    }
    for (trial->end = trial->first; trial->end < job->collectives->len; trial->end++) {
        const Collective *collective = job_collective(job, trial->end);
        if (collective->span.end_ns > window.end_ns) {
            break;
        }
        double delay_ns = collective->delay_ns > job->slack_ns ? (double)collective->delay_ns : 0;
        trial->delay_ns += delay_ns;
        trial->delay_squares += delay_ns * delay_ns;
        trial->window = (ReportWindow){job_collective(job, trial->first - 1)->span.end_ns,
                                       collective->span.end_ns};
    }
}

static bool is_judged(const Trial *trial, const Arrival *arrival)
{
    return arrival->collective >= trial->first && arrival->collective < trial->end;
}

static bool is_late(const Trial *trial, const Arrival *arrival)
{
    return is_judged(trial, arrival) && arrival->late_ns > trial->job->slack_ns;
}

static void weigh_rank(Trial *trial, uint32_t position)
{
    const Rank *rank = job_rank(trial->job, position);
    Lateness *lateness = &trial->ranks[position];
    bool takes_part = false;
    for (guint i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        takes_part |= is_judged(trial, arrival);
        if (!is_late(trial, arrival)) {
            continue;
        }
        const Collective *collective = job_collective(trial->job, arrival->collective);
        double late_ns = (double)arrival->late_ns;
        lateness->total_ns += late_ns;
        lateness->on_gpu_ns += collective->library == LIBRARY_NCCL ? late_ns : 0;
        lateness->after_start_up_ns += arrival->collective >= START_UP_COLLECTIVES ? late_ns : 0;
        lateness->times_last += collective->last == position;
        if (lateness->worst == NULL || arrival->late_ns > lateness->worst->late_ns) {
            lateness->worst = arrival;
        }
    }
    trial->callers += takes_part;
}

static bool stands_out(const Trial *trial, const Lateness *own)
{
    guint about_as_late = 0;
    for (guint i = 0; i < trial->job->ranks->len; i++) {
        about_as_late += DOMINANCE * trial->ranks[i].total_ns > own->total_ns;
    }
    return 2 * about_as_late <= trial->callers;
}

/* Delays count by their lengths, so a few long ones among many short are few. */
static bool is_beyond_chance(const Trial *trial, const Lateness *own)
{
    double delays = trial->delay_ns * trial->delay_ns / trial->delay_squares;
    double share = fmin(own->total_ns / trial->delay_ns, 1);
    double fair = 1.0 / trial->callers;
    double surprise = share * log(share / fair);
    surprise += share < 1 ? (1 - share) * log((1 - share) / (1 - fair)) : 0;
    return share > fair && delays * surprise >= log(trial->callers / CHANCE);
}

static bool is_rare_but_long(const Trial *trial, const Lateness *own)
{
    return own->after_start_up_ns >= (double)RARE_LEAST_NS &&
           own->after_start_up_ns >= RARE_SHARE * (double)window_length(trial->window) &&
           DOMINANCE * (trial->delay_ns - own->total_ns) <= own->total_ns;
}

static bool is_on_gpu(const Lateness *own)
{
    return 2 * own->on_gpu_ns > own->total_ns;
}

/* When the others wait for a rank, and which of them waits for it longest. */
static GArray *list_delays(const Trial *trial, const Rank *rank, const Rank **peer)
{
    const Job *job = trial->job;
    g_autofree double *waits = g_new0(double, job->ranks->len);
    uint32_t longest = 0;
    GArray *delays = spans_create();
    for (guint i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        if (is_late(trial, arrival)) {
            int64_t came_ns = arrival->span.start_ns;
            spans_add(delays, (Span){came_ns - arrival->late_ns, came_ns, 0, 0});
            waits[arrival->peer] += (double)arrival->late_ns;
            longest = waits[arrival->peer] > waits[longest] ? arrival->peer : longest;
        }
    }
    spans_unite(delays);
    *peer = job_rank(job, longest);
    return delays;
}

/* A GPU that computes while its collective waits on another stream loses nothing. */
static int64_t measure_cost(const Trial *trial, const Delays *delays, bool on_gpu)
{
    const Job *job = trial->job;
    const Rank *peer = delays->peer;
    if (!on_gpu || peer->gpu == NO_ID) {
        return delays->times->total_ns;
    }
    g_autoptr(GArray) exposed = communication_exposed(rank_index(job, peer), peer->gpu,
                                                      rank_window(job, peer, trial->window));
    int64_t cost_ns = 0;
    for (guint i = 0; i < exposed->len; i++) {
        ReportWindow span = {spans_at(exposed, i)->start_ns, spans_at(exposed, i)->end_ns};
        cost_ns +=
            covered_ns(delays->times, window_shift(span, job_member(job, peer->member)->offset_ns));
    }
    /* Ranks that share a GPU compute while each other waits. */
    bool is_shared = peer->member == delays->rank->member && peer->gpu == delays->rank->gpu;
    return is_shared ? delays->times->total_ns : cost_ns;
}

static bool is_material(const Trial *trial, int64_t cost_ns, bool on_gpu)
{
    double share = on_gpu ? GPU_SHARE : CPU_SHARE;
    double least_ns = on_gpu ? (double)GPU_LEAST_NS
                             : fmin((double)CPU_LEAST_NS,
                                    CPU_SHARE * (double)window_length(job_bounds(trial->job)));
    return (double)cost_ns >= fmax(least_ns, (double)GPU_LEAST_NS) &&
           (double)cost_ns >= share * (double)window_length(trial->window);
}

static int64_t coreless_between_calls(const Trial *trial, const Rank *rank)
{
    g_autoptr(GArray) all = spans_create();
    spans_add(all, (Span){trial->window.start_ns, trial->window.end_ns, 0, 0});
    g_autoptr(GArray) between = spans_subtract(all, rank->communicating->spans);
    return rank_coreless_ns(trial->job, rank, between);
}

/* On a busy machine the scheduler may favour one rank for a while. */
static bool is_scheduling_noise(const Trial *trial, const Delays *delays, int64_t cost_ns)
{
    int64_t more_ns =
        coreless_between_calls(trial, delays->rank) - coreless_between_calls(trial, delays->peer);
    return (double)cost_ns < CORELESS_SHARE * (double)window_length(trial->window) &&
           2 * more_ns > cost_ns && !is_material(trial, cost_ns - more_ns, false);
}

static const char *describe_rank(Pool *pool, const Job *job, const Rank *rank)
{
    bool has_other_host = false;
    for (guint i = 0; i < job->ranks->len; i++) {
        has_other_host |= g_strcmp0(job_rank(job, i)->host, rank->host) != 0;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Rank %d", (int)rank->number);
    const char *file = job_member(job, rank->member)->name;
    if (rank->is_guessed && rank->has_one_gpu) {
        g_string_append_printf(text, " (GPU %d)",
                               (int)index_gpu(rank_index(job, rank), rank->gpu)->device);
    } else if (rank->is_guessed) {
        g_string_append_printf(text, " (process %u%s%s)", rank->pid, file ? " of " : "",
                               file ? file : "");
    }
    if (has_other_host && rank->host != NULL) {
        g_string_append_printf(text, " on %s", rank->host);
    }
    return pool_text(pool, text->str);
}

static const char *describe_companions(Pool *pool, const Trial *trial, const Lateness *own)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < trial->job->ranks->len; i++) {
        const Lateness *other = &trial->ranks[i];
        if (other != own && other->total_ns >= COMPANION_SHARE * own->total_ns &&
            count++ < COMPANIONS_NAMED) {
            g_string_append_printf(numbers, "%s%d", count > 1 ? ", " : "",
                                   (int)job_rank(trial->job, i)->number);
        }
    }
    return count == 0
               ? ""
               : pool_printf(pool, " %s %s%s %s nearly as late.", count > 1 ? "Ranks" : "Rank",
                             numbers->str, count > COMPANIONS_NAMED ? " and more" : "",
                             count > 1 ? "are" : "is");
}

/* The cause may lie anywhere after the rank's collective before. */
static ReportWindow place_delay(const Rank *rank, const Arrival *arrival)
{
    ReportWindow place = {arrival->span.start_ns - arrival->late_ns, arrival->span.end_ns};
    if (arrival != rank_arrival(rank, 0)) {
        place.start_ns = MIN(place.start_ns, arrival[-1].span.end_ns);
    }
    return place;
}

static Straggler *describe(Pool *pool, const Trial *trial, const Delays *delays,
                           const Lateness *own, int64_t cost_ns)
{
    const Job *job = trial->job;
    const Rank *rank = delays->rank;
    const Collective *worst = job_collective(job, own->worst->collective);
    const LateCause cause = late_cause_find(pool, job, delays, cost_ns);
    const char *who = job->ranks->len == 2
                          ? pool_printf(pool, "rank %d waits", (int)delays->peer->number)
                          : "the others wait";
    Straggler *straggler = pool_new(pool, Straggler);
    straggler->rank = rank;
    straggler->finding = (Finding){
        .id = "straggler",
        .title = pool_printf(pool, "Rank %d holds the others up", (int)rank->number),
        .message = pool_printf(
            pool,
            "%s comes last to %s of %s collectives after the first, and %s for it for %s (%s of "
            "the time), longest in %s.%s%s",
            describe_rank(pool, job, rank), format_count(own->times_last).text,
            format_count(trial->end - trial->first).text, who, format_ns(cost_ns).text,
            format_share((double)cost_ns, (double)window_length(trial->window)).text, worst->name,
            cause.sentences, describe_companions(pool, trial, own)),
        .fix = cause.fix,
        .file = cause.line.file,
        .line = cause.line.file != NULL ? cause.line.line : NO_NUMBER,
        .function = cause.line.function,
        .cost_ns = cost_ns,
        .place = place_delay(rank, own->worst),
        .lane = cause.lane != NO_ID ? (int64_t)cause.lane : NO_NUMBER,
        .rank = rank->number,
    };
    if (cause.lane == NO_ID && own->worst->lane != NO_ID) {
        straggler->finding.lane = own->worst->lane;
    }
    return straggler;
}

Straggler *straggler_find(Pool *pool, const Job *job, ReportWindow window)
{
    g_autofree Lateness *ranks = g_new0(Lateness, job->ranks->len);
    Trial trial = {.job = job, .ranks = ranks};
    choose_collectives(&trial, window);
    uint32_t latest = 0;
    for (uint32_t i = 0; i < job->ranks->len; i++) {
        weigh_rank(&trial, i);
        latest = ranks[i].total_ns > ranks[latest].total_ns ? i : latest;
    }
    const Lateness *own = &ranks[latest];
    if (own->worst == NULL || !stands_out(&trial, own) ||
        !(is_beyond_chance(&trial, own) || is_rare_but_long(&trial, own))) {
        return NULL;
    }
    g_auto(Cover) times;
    Delays delays = {.rank = job_rank(job, latest), .window = trial.window, .times = &times};
    cover_init(&times, list_delays(&trial, delays.rank, &delays.peer));
    int64_t cost_ns = measure_cost(&trial, &delays, is_on_gpu(own));
    bool is_noise = !is_on_gpu(own) && is_scheduling_noise(&trial, &delays, cost_ns);
    return is_material(&trial, cost_ns, is_on_gpu(own)) && !is_noise
               ? describe(pool, &trial, &delays, own, cost_ns)
               : NULL;
}
