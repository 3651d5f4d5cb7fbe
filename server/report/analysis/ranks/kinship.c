#include "report/analysis/ranks/kinship.h"

#include "base/clock.h"
#include "report/analysis/ranks/roster.h"
#include "report/format.h"
#include "report/shape.h"

/* The clocks of two hosts may differ by this much, if their collectives end this close together. */
#define SKEW_MAX_NS (60 * NS_PER_S)
#define SKEWED_ERROR_MAX_NS NS_PER_MS

static bool refuse(const Member *first, const Member *second, const char *why, Error **error)
{
    return error_set(error, ERROR_UNPROCESSABLE, "not_one_job",
                     "Choose the files of one run, one for each rank. To see what changed between "
                     "two runs, compare them.",
                     "%s and %s are not of one job: %s.", first->name, second->name, why);
}

static const Recording *recording_of(const Member *member)
{
    return &member->subject.nsys->overview.recording;
}

static const Member *member_of(const Job *job, size_t rank)
{
    return job_member(job, job_rank(job, rank)->member);
}

static bool is_copy(const Job *job, const Rank *a, const Rank *b)
{
    const NsysIndex *first = rank_index(job, a);
    const NsysIndex *second = rank_index(job, b);
    return first->overview.recording.epoch_ns == second->overview.recording.epoch_ns &&
           first->overview.start_ns == second->overview.start_ns &&
           first->overview.end_ns == second->overview.end_ns && index_event_count(first) > 0 &&
           g_bytes_equal(first->bytes, second->bytes);
}

static bool have_other_ids(const Member *first, const Member *second)
{
    const char *stated[] = {first->subject.manifest ? first->subject.manifest->job : NULL,
                            second->subject.manifest ? second->subject.manifest->job : NULL};
    if (stated[0] != NULL && stated[1] != NULL) {
        return !g_str_equal(stated[0], stated[1]);
    }
    uint64_t hashes[] = {recording_of(first)->job, recording_of(second)->job};
    return hashes[0] != 0 && hashes[1] != 0 && hashes[0] != hashes[1];
}

/* NULL if nothing speaks against it. */
static const char *compare_claims(const Job *job, const Rank *a, const Rank *b)
{
    const Member *first = job_member(job, a->member);
    const Member *second = job_member(job, b->member);
    if (a->number == b->number) {
        return pool_printf(job->pool, "both are rank %d", (int)a->number);
    }
    int64_t sizes[] = {roster_stated_size(first), roster_stated_size(second)};
    if (sizes[0] > 0 && sizes[1] > 0 && sizes[0] != sizes[1]) {
        return pool_printf(job->pool, "one is from a job of %d ranks, and the other from one of %d",
                           (int)sizes[0], (int)sizes[1]);
    }
    if (have_other_ids(first, second)) {
        return "their launchers gave them different job ids";
    }
    return is_copy(job, a, b) ? "they are copies of one recording" : NULL;
}

/* A member that communicates must have some kind of collective in common with another. */
static bool check_kinds(const Job *job, Error **error)
{
    g_autofree uint32_t *users = g_new0(uint32_t, job->kinds->len + 1); /* A member plus one. */
    g_autofree bool *shares = g_new0(bool, job->members->len);
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        for (guint k = 0; k < rank->arrivals->len; k++) {
            uint32_t *user = &users[rank_arrival(rank, k)->kind];
            if (*user != 0 && *user != rank->member + 1) {
                shares[*user - 1] = shares[rank->member] = true;
            }
            *user = rank->member + 1;
        }
    }
    for (guint i = 0; i < job->ranks->len; i++) {
        const Rank *rank = job_rank(job, i);
        for (guint k = 0; !shares[rank->member] && rank->arrivals->len > 0 && k < job->ranks->len;
             k++) {
            const Rank *other = job_rank(job, k);
            if (other->member != rank->member && other->arrivals->len > 0) {
                return refuse(member_of(job, i), member_of(job, k),
                              "they have no collective in common", error);
            }
        }
    }
    return true;
}

bool kinship_check_claims(const Job *job, Error **error)
{
    for (guint i = 0; i < job->ranks->len; i++) {
        for (guint k = i + 1; k < job->ranks->len; k++) {
            const Rank *a = job_rank(job, i);
            const Rank *b = job_rank(job, k);
            const char *why = a->member != b->member ? compare_claims(job, a, b) : NULL;
            if (why != NULL) {
                return refuse(member_of(job, i), member_of(job, k), why, error);
            }
        }
    }
    return check_kinds(job, error);
}

/* When a member was recorded, by the wall clock, with its rank's position as the label. */
static Span recorded_when(const Member *member, uint32_t rank)
{
    const Overview *overview = &member->subject.nsys->overview;
    int64_t epoch_ns = CLAMP(overview->recording.epoch_ns, 0, INT64_MAX - (4 * TIME_MAX_NS));
    int64_t length_ns = MAX(time_clamp(overview->end_ns) - time_clamp(overview->recording.first_ns),
                            time_clamp(overview->recording.duration_ns));
    return (Span){epoch_ns, epoch_ns + MAX(length_ns, 0), rank, 0};
}

static bool may_be_skew(const Job *job, uint32_t earlier, uint32_t later, int64_t gap_ns)
{
    const char *hosts[] = {job_rank(job, earlier)->host, job_rank(job, later)->host};
    int64_t error_ns = job->alignment.error_ns;
    return gap_ns <= SKEW_MAX_NS && g_strcmp0(hosts[0], hosts[1]) != 0 && error_ns != NO_NUMBER &&
           error_ns <= SKEWED_ERROR_MAX_NS;
}

bool kinship_check_times(const Job *job, Error **error)
{
    g_autoptr(GArray) times = spans_create();
    for (guint i = 0; i < job->ranks->len; i++) {
        if (recording_of(member_of(job, i))->epoch_ns > 0) {
            spans_add(times, recorded_when(member_of(job, i), i));
        }
    }
    spans_sort(times);
    for (guint i = 1, last = 0; i < times->len; i++) {
        const Span *earlier = spans_at(times, last);
        const Span *later = spans_at(times, i);
        int64_t gap_ns = later->start_ns - earlier->end_ns;
        if (gap_ns > 0 && !may_be_skew(job, earlier->label, later->label, gap_ns)) {
            const char *why = pool_printf(
                job->pool, "the second began %s after the first had ended", format_ns(gap_ns).text);
            return refuse(member_of(job, earlier->label), member_of(job, later->label), why, error);
        }
        last = later->end_ns > earlier->end_ns ? i : last;
    }
    return true;
}
