/* What a job is made of. A job is the ranks that ran together, from one report or from several.
 * docs/ranks.md gives the rules. Times are on the job's clock unless a comment says otherwise. */
#pragma once

#include "report/analysis/subject.h"
#include "report/index/spans.h"

/* One file of a job. */
typedef struct {
    const char *name;
    const char *reference; /* Its id in the catalogue, or NULL. */
    Subject subject;       /* With no index if it cannot be read, */
    const char *failure;   /* and then why. */
    int64_t offset_ns;     /* What to add to its times. */
    int64_t error_ns;      /* How far off that may be; NO_NUMBER if no collective tells. */
} Member;

typedef enum {
    LIBRARY_NCCL,
    LIBRARY_MPI,
    LIBRARY_GLOO,
    LIBRARY_SAMPLED, /* torch.distributed, known only from Python samples. */
} CollectiveLibrary;

/* Calls of one kind on different ranks may be parts of one collective. */
typedef struct {
    const char *name;
    CollectiveLibrary library;
    bool is_mutual; /* No rank leaves it before all have come. */
} CollectiveKind;

/* One rank's part in one collective. */
typedef struct {
    ReportWindow span;
    int64_t wait_ns; /* From its start until the last rank came. The rest is transfer. */
    int64_t late_ns; /* How long after the typical rank that waited it came, */
    uint32_t peer;   /* and that rank's position. */
    uint32_t kind;
    uint32_t collective; /* NO_ID if no other rank's call matches it. */
    uint32_t lane;       /* In its member's index, like the next. */
    uint32_t event;      /* Or NO_ID. */
    const char *name;    /* If that says more than its kind's; else NULL. */
} Arrival;

typedef struct {
    const char *name;
    CollectiveLibrary library;
    ReportWindow span; /* From the first rank's start to the last one's end. */
    uint32_t ranks;
    uint32_t last;    /* The position of the rank that came last. */
    int64_t delay_ns; /* The largest `late_ns` of its ranks. */
    int64_t wait_ns;  /* Of all its ranks together, like the next. */
    int64_t transfer_ns;
} Collective;

/* A process, or one GPU of a process that has several communicate. */
typedef struct {
    int64_t number;
    bool is_guessed; /* Nothing states its number, which follows from the order of processes. */
    const char *host;
    uint32_t member;
    uint32_t pid;     /* NO_ID for all of a file in which no process communicates. */
    uint32_t gpu;     /* The position of the GPU that runs its collectives, or NO_ID. */
    bool has_one_gpu; /* Whether the process's other GPUs are other ranks. */
    GArray *arrivals; /* Of Arrival, by their starts. */
    /* When its GPUs work, on its member's clock: a run of the index, unless `busy` is set. */
    Run busy_run;
    const Cover *busy;
    const Cover *waiting;
    const Cover *communicating; /* In collectives that were matched, waiting included. */
    const Cover *late;
} Rank;

typedef struct {
    int64_t rank;     /* Or NO_NUMBER. */
    const char *name; /* Of its file, or NULL. */
    const char *kind; /* "missing", "damaged" or "short". */
    const char *message;
} Problem;

typedef struct {
    const char *method; /* "one_clock", "wall_time" or "collectives". */
    int64_t error_ns;   /* The largest of its members'; NO_NUMBER if any is unknown. */
    const char *message;
} Alignment;

typedef struct {
    Pool *pool;
    GArray *members;     /* Of Member. */
    GArray *ranks;       /* Of Rank, by their numbers. */
    GArray *kinds;       /* Of CollectiveKind. */
    GArray *collectives; /* Of Collective, by their ends. Each has two ranks or more. */
    GArray *problems;    /* Of Problem. */
    GArray *warnings;    /* Of texts. */
    Alignment alignment;
    int64_t slack_ns; /* By how much two ranks' times may be off each other. */
} Job;

static inline Member *job_member(const Job *job, size_t position)
{
    return &g_array_index(job->members, Member, position);
}

static inline Rank *job_rank(const Job *job, size_t position)
{
    return &g_array_index(job->ranks, Rank, position);
}

static inline const CollectiveKind *job_kind(const Job *job, size_t position)
{
    return &g_array_index(job->kinds, CollectiveKind, position);
}

static inline Collective *job_collective(const Job *job, size_t position)
{
    return &g_array_index(job->collectives, Collective, position);
}

static inline Arrival *rank_arrival(const Rank *rank, size_t position)
{
    return &g_array_index(rank->arrivals, Arrival, position);
}

static inline const NsysIndex *rank_index(const Job *job, const Rank *rank)
{
    return job_member(job, rank->member)->subject.nsys;
}

static inline void job_warn(const Job *job, const char *warning)
{
    g_array_append_vals(job->warnings, (const void *)&warning, 1);
}

/* A window moved by `ns`. An open side stays open. */
static inline ReportWindow window_shift(ReportWindow window, int64_t ns)
{
    return (ReportWindow){
        window.start_ns == INT64_MIN ? INT64_MIN : time_clamp(time_clamp(window.start_ns) + ns),
        window.end_ns == INT64_MAX ? INT64_MAX : time_clamp(time_clamp(window.end_ns) + ns)};
}

static inline int64_t window_length(ReportWindow window)
{
    return window.end_ns - window.start_ns;
}

/* A window of the job, on the clock of a rank's file. */
static inline ReportWindow rank_window(const Job *job, const Rank *rank, ReportWindow window)
{
    return window_shift(window, -job_member(job, rank->member)->offset_ns);
}

/* The position of the GPU that a stream's group is on. */
static inline uint32_t stream_gpu(const NsysIndex *index, uint32_t group)
{
    uint32_t gpus = 0;
    for (uint32_t earlier = 0; earlier < MIN(group, index_count(index, SECTION_GROUPS));
         earlier++) {
        gpus += index_group(index, earlier)->kind == GROUP_GPU;
    }
    return MAX(gpus, 1) - 1;
}

/* Whether a stream, a process or a thread of its member is a rank's. */
static inline bool rank_owns_group(const Job *job, const Rank *rank, uint32_t group)
{
    const NsysIndex *index = rank_index(job, rank);
    const Group *asked = index_group(index, group);
    return (rank->pid == NO_ID || asked->pid == rank->pid) &&
           (!rank->has_one_gpu || asked->kind != GROUP_STREAM ||
            stream_gpu(index, group) == rank->gpu);
}
