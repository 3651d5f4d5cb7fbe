#include "report/analysis/ranks/arrivals.h"

#include "base/limits.h"
#include "report/analysis/gpu/named_spans.h"
#include "report/analysis/ranks/gloo.h"
#include "report/format.h"

#define NCCL_ROOTED "Broadcast|_Reduce(_|$)"
#define MPI_MUTUAL "^MPI_(Allreduce|Barrier|Allgatherv?|Alltoall[vw]?|Reduce_scatter(_block)?)$"
/* A rank may leave these before some other has come. Exchanges count, as all ranks make them. */
#define MPI_OTHERS                                                                                 \
    "^MPI_(Bcast|Reduce|Gatherv?|Scatterv?|Scan|Exscan|Neighbor_.*|Sendrecv(_replace)?|Wait(all)?" \
    ")$"

typedef struct {
    Job *job;
    uint32_t member;
    const NsysIndex *index;
    guint first_rank;
    int64_t room; /* For how many more arrivals. */
} Survey;

Rank *arrivals_add_rank(Job *job, uint32_t member, uint32_t pid)
{
    const Subject *subject = &job_member(job, member)->subject;
    const char *stated = subject->manifest != NULL ? subject->manifest->host : NULL;
    const NsysIndex *index = subject->nsys;
    Rank rank = {
        .host = stated ? stated : index_optional_text(index, index->overview.recording.host),
        .member = member,
        .pid = pid,
        .gpu = NO_ID,
        .arrivals = pool_list(job->pool, sizeof(Arrival)),
    };
    g_array_append_val(job->ranks, rank);
    return job_rank(job, job->ranks->len - 1);
}

/* `gpu` is NO_ID for what the process does on the CPU, which goes to its first rank. */
static Rank *find_rank(const Survey *survey, uint32_t pid, uint32_t gpu)
{
    Job *job = survey->job;
    bool has_sibling = false;
    for (guint i = survey->first_rank; i < job->ranks->len; i++) {
        Rank *rank = job_rank(job, i);
        if (rank->pid == pid && (gpu == NO_ID || rank->gpu == gpu)) {
            return rank;
        }
        has_sibling |= rank->pid == pid;
        rank->has_one_gpu |= rank->pid == pid;
    }
    Rank *rank = arrivals_add_rank(job, survey->member, pid);
    rank->gpu = gpu;
    rank->has_one_gpu = has_sibling;
    return rank;
}

static uint32_t find_kind(const Job *job, CollectiveKind kind)
{
    for (guint i = 0; i < job->kinds->len; i++) {
        if (g_str_equal(job_kind(job, i)->name, kind.name)) {
            return i;
        }
    }
    g_array_append_val(job->kinds, kind);
    return job->kinds->len - 1;
}

/* The kind of the events of a name, or NO_ID if they are no collectives. */
static uint32_t kind_of_name(const Survey *survey, uint32_t name)
{
    EventKind kind = name_kind(survey->index, name);
    const char *text = name_short_text(survey->index, name);
    if (kind == KIND_KERNEL &&
        (g_str_has_prefix(text, "nccl") || g_str_has_prefix(text, "msccl"))) {
        bool is_rooted = g_regex_match_simple(NCCL_ROOTED, text, G_REGEX_RAW, 0);
        return find_kind(survey->job, (CollectiveKind){text, LIBRARY_NCCL, !is_rooted});
    }
    /* Older versions of nsys record the calls as NVTX ranges, in a domain. */
    bool is_range = kind == KIND_NVTX && g_str_has_prefix(text, "MPI:");
    if (kind != KIND_MPI && !is_range) {
        return NO_ID;
    }
    text += is_range ? strlen("MPI:") : 0;
    bool is_mutual = g_regex_match_simple(MPI_MUTUAL, text, G_REGEX_RAW, 0);
    return is_mutual || g_regex_match_simple(MPI_OTHERS, text, G_REGEX_RAW, 0)
               ? find_kind(survey->job, (CollectiveKind){text, LIBRARY_MPI, is_mutual})
               : NO_ID;
}

static void add_arrival(Survey *survey, Rank *rank, Arrival arrival)
{
    if (survey->room-- > 0) {
        arrival.collective = NO_ID;
        g_array_append_val(rank->arrivals, arrival);
    }
}

static void survey_lane(Survey *survey, uint32_t id, const uint32_t *kinds)
{
    const NsysIndex *index = survey->index;
    const Lane *lane = index_lane(index, id);
    Rank *rank = NULL;
    for (uint32_t event = lane->run.first; event < run_end(lane->run); event++) {
        uint32_t kind = kinds[event_name(index, event)];
        if (kind == NO_ID) {
            continue;
        }
        if (rank == NULL) {
            rank = find_rank(survey, index_group(index, lane->group)->pid,
                             lane->kind == LANE_GPU ? stream_gpu(index, lane->group) : NO_ID);
        }
        add_arrival(
            survey, rank,
            (Arrival){
                .span = event_window(index, event), .kind = kind, .lane = id, .event = event});
    }
}

static void survey_named(Survey *survey)
{
    const NsysIndex *index = survey->index;
    g_autofree uint32_t *kinds = g_new0(uint32_t, index_count(index, SECTION_NAMES));
    bool wanted[LANE_KIND_COUNT] = {0};
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        kinds[name] = kind_of_name(survey, name);
        wanted[event_kind_lane(name_kind(index, name))] |= kinds[name] != NO_ID;
    }
    for (uint32_t id = 0; id < index->overview.shown_lanes; id++) {
        if (wanted[index_lane(index, id)->kind]) {
            survey_lane(survey, id, kinds);
        }
    }
}

static bool has_rank(const Survey *survey, uint32_t pid)
{
    for (guint i = survey->first_rank; i < survey->job->ranks->len; i++) {
        if (job_rank(survey->job, i)->pid == pid) {
            return true;
        }
    }
    return false;
}

static void survey_process(Survey *survey, const Group *process, const char *const *sampled)
{
    g_autoptr(GArray) found = g_array_new(false, true, sizeof(Arrival));
    CollectiveKind kind = {"gloo collective", LIBRARY_GLOO, true};
    bool is_rank = gloo_find_worked(survey->index, process->pid, sampled, found);
    if (!is_rank && !has_rank(survey, process->pid)) {
        kind = (CollectiveKind){"torch.distributed collective", LIBRARY_SAMPLED, true};
        is_rank = gloo_find_sampled(survey->index, process->pid, sampled, found);
    }
    Rank *rank = is_rank || process->rank != NO_ID ? find_rank(survey, process->pid, NO_ID) : NULL;
    for (guint i = 0; rank != NULL && i < found->len; i++) {
        Arrival arrival = g_array_index(found, Arrival, i);
        arrival.kind = find_kind(survey->job, kind);
        add_arrival(survey, rank, arrival);
    }
}

int arrivals_compare(const void *left, const void *right)
{
    return compare_numbers(((const Arrival *)left)->span.start_ns,
                           ((const Arrival *)right)->span.start_ns);
}

void arrivals_find(Job *job, uint32_t member)
{
    const NsysIndex *index = job_member(job, member)->subject.nsys;
    int64_t room = LIMIT_JOB_COLLECTIVE_CALLS / job->members->len;
    Survey survey = {job, member, index, job->ranks->len, room};
    survey_named(&survey);
    g_autofree const char **sampled = gloo_name_call_sites(index);
    for (size_t i = 0; i < index_count(index, SECTION_GROUPS); i++) {
        if (index_group(index, i)->kind == GROUP_PROCESS) {
            survey_process(&survey, index_group(index, i), sampled);
        }
    }
    for (guint i = survey.first_rank; i < job->ranks->len; i++) {
        g_array_sort(job_rank(job, i)->arrivals, arrivals_compare);
    }
    if (survey.room < 0 && job->warnings->len == 0) {
        job_warn(job, pool_printf(job->pool,
                                  "Only the first %s calls of collectives in each file are used.",
                                  format_count(room).text));
    }
}
