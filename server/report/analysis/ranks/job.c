#include "report/analysis/ranks/job.h"

#include "report/analysis/ranks/alignment.h"
#include "report/analysis/ranks/arrivals.h"
#include "report/analysis/ranks/kinship.h"
#include "report/analysis/ranks/matching.h"
#include "report/analysis/ranks/roster.h"
#include "report/index/runs.h"
#include "report/shape.h"

static void add_stretch(GArray *spans, int64_t start_ns, int64_t length_ns)
{
    if (length_ns > 0) {
        spans_add(spans, (Span){start_ns, start_ns + length_ns, 0, 0});
    }
}

static void cover_arrivals(const Job *job, Rank *rank)
{
    GArray *waiting = spans_create();
    GArray *communicating = spans_create();
    GArray *late = spans_create();
    for (guint i = 0; i < rank->arrivals->len; i++) {
        const Arrival *arrival = rank_arrival(rank, i);
        if (arrival->collective != NO_ID) {
            int64_t start_ns = arrival->span.start_ns;
            add_stretch(waiting, start_ns, arrival->wait_ns);
            add_stretch(communicating, start_ns, window_length(arrival->span));
            add_stretch(late, start_ns - arrival->late_ns, arrival->late_ns);
        }
    }
    rank->waiting = cover_create(job->pool, waiting);
    rank->communicating = cover_create(job->pool, communicating);
    rank->late = cover_create(job->pool, late);
}

/* The position of the one GPU whose streams are exactly a rank's; NO_ID if there is none. */
static uint32_t find_own_gpu(const Job *job, const Rank *rank)
{
    const NsysIndex *index = rank_index(job, rank);
    uint32_t own = NO_ID;
    uint32_t last_of_others = NO_ID;
    uint32_t gpus = 0;
    for (uint32_t group = 0; group < index_count(index, SECTION_GROUPS); group++) {
        gpus += index_group(index, group)->kind == GROUP_GPU;
        if (index_group(index, group)->kind != GROUP_STREAM) {
            continue;
        }
        if (!rank_owns_group(job, rank, group)) {
            last_of_others = gpus - 1;
        } else if (own == NO_ID || own == gpus - 1) {
            own = gpus - 1;
        } else {
            return NO_ID;
        }
        if (own == last_of_others) {
            return NO_ID;
        }
    }
    return own;
}

static void cover_work(const Job *job, Rank *rank)
{
    const NsysIndex *index = rank_index(job, rank);
    uint32_t gpu = find_own_gpu(job, rank);
    if (gpu != NO_ID) {
        rank->busy_run = index_gpu(index, gpu)->busy;
        return;
    }
    g_autoptr(GArray) work = spans_create();
    for (uint32_t id = 0; id < index->overview.shown_lanes; id++) {
        const Lane *lane = index_lane(index, id);
        bool is_own = lane->kind == LANE_GPU && rank_owns_group(job, rank, lane->group);
        for (uint32_t event = lane->run.first; is_own && event < run_end(lane->run); event++) {
            ReportWindow span = event_window(index, event);
            spans_add(work, (Span){span.start_ns, span.end_ns, 0, 0});
        }
    }
    rank->busy = work->len > 0 ? cover_create(job->pool, g_steal_pointer(&work)) : NULL;
}

static Job *job_begin(Pool *pool, GArray *members)
{
    Job *job = pool_new(pool, Job);
    *job = (Job){
        .pool = pool,
        .members = members,
        .ranks = pool_list(pool, sizeof(Rank)),
        .kinds = pool_list(pool, sizeof(CollectiveKind)),
        .collectives = pool_list(pool, sizeof(Collective)),
        .problems = pool_list(pool, sizeof(Problem)),
        .warnings = pool_list(pool, sizeof(char *)),
    };
    return job;
}

static Job *job_complete(Job *job)
{
    collectives_match(job);
    for (guint i = 0; i < job->ranks->len; i++) {
        cover_arrivals(job, job_rank(job, i));
        cover_work(job, job_rank(job, i));
    }
    return job;
}

Job *job_of_members(Pool *pool, GArray *members, Error **error)
{
    Job *job = job_begin(pool, members);
    for (uint32_t member = 0; member < members->len; member++) {
        guint earlier = job->ranks->len;
        if (job_member(job, member)->subject.nsys == NULL) {
            continue;
        }
        arrivals_find(job, member);
        if (job->ranks->len == earlier) {
            arrivals_add_rank(job, member, NO_ID);
        }
    }
    roster_number(job);
    if (!kinship_check_claims(job, error)) {
        return NULL;
    }
    clocks_align(job);
    if (!kinship_check_times(job, error)) {
        return NULL;
    }
    roster_list_problems(job);
    return job_complete(job);
}

static Job *find_ranks(Pool *pool, const Subject *subject)
{
    GArray *members = pool_list(pool, sizeof(Member));
    g_array_append_vals(members, &(Member){.subject = *subject}, 1);
    Job *job = job_begin(pool, members);
    if (subject->nsys != NULL) {
        arrivals_find(job, 0);
    }
    return job->ranks->len > 1 ? job : NULL;
}

Job *job_of_report(Pool *pool, const Subject *subject)
{
    Job *job = find_ranks(pool, subject);
    if (job == NULL) {
        return NULL;
    }
    roster_number(job);
    clocks_align(job);
    return job_complete(job);
}

bool report_has_ranks(const Subject *subject)
{
    g_autoptr(Pool) pool = pool_create();
    return find_ranks(pool, subject) != NULL;
}

ReportWindow job_bounds(const Job *job)
{
    ReportWindow all = {TIME_MAX_NS, -TIME_MAX_NS};
    for (guint i = 0; i < job->members->len; i++) {
        const Member *member = job_member(job, i);
        ReportWindow own =
            member->subject.nsys ? index_bounds(member->subject.nsys, true) : (ReportWindow){0};
        if (own.start_ns != 0 || own.end_ns != 0) {
            own = window_shift(own, member->offset_ns);
            all = (ReportWindow){MIN(all.start_ns, own.start_ns), MAX(all.end_ns, own.end_ns)};
        }
    }
    return all.start_ns <= all.end_ns ? all : (ReportWindow){0};
}

int64_t covered_ns(const Cover *cover, ReportWindow window)
{
    const Span *cursor = NULL;
    ReportWindow clamped = {time_clamp(window.start_ns), time_clamp(window.end_ns)};
    return cover_within(cover, clamped, &cursor);
}

int64_t rank_busy_ns(const Job *job, const Rank *rank, ReportWindow window)
{
    ReportWindow own = rank_window(job, rank, window);
    if (rank->busy != NULL) {
        return covered_ns(rank->busy, own);
    }
    return rank->busy_run.count > 0 ? run_busy(rank_index(job, rank), rank->busy_run, own)
                                    : NO_NUMBER;
}
