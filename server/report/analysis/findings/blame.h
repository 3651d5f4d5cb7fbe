/* What the CPU was doing during some stretches of time, and what to do about it. */
#pragma once

#include "report/analysis/findings/evidence.h"

#define MPI_FIX                                                                                    \
    "Overlap communication with GPU work: start it early with MPI_Isend, MPI_Irecv or "            \
    "MPI_Iallreduce, queue the work that does not need it, and wait last. A call also waits for "  \
    "the slowest rank, so check that the ranks have equal work."

typedef struct {
    const Cover *time; /* The stretches in question. */
    int64_t whole_ns;  /* What a suspect's share is of. */
    uint32_t group;    /* Of the thread whose calls count. */

    /* Of blame_steps. */
    bool is_in_steps;
    int64_t longest_ns; /* A longer range lies around the steps, and explains none. */
    const Cover *usual;
    double usual_scale;
} Inquiry;

typedef struct {
    const char *name; /* NULL if there is no suspect. */
    double share;
    Tally tally; /* Its overlap with the time in question. */
    int64_t total_ns;
    double usual_ns;
} Suspect;

typedef struct {
    Suspect suspects[LANE_KIND_COUNT];
} Blame;

/* The group of the thread that the GPU waited for longest: the one whose launches end the gaps. */
uint32_t blame_awaited_thread(const Evidence *evidence);

Blame blame_find(const Evidence *evidence, const Inquiry *inquiry);

/* What takes `excess_ns` longer in some steps than in the usual ones. `long_steps` has their spans,
 * with NO_ID as labels. */
Blame blame_steps(const Evidence *evidence, const GArray *long_steps, int64_t excess_ns);

/* The suspect that is named first, or NULL. */
const Suspect *blame_first(const Blame *blame);

/* " The CPU is in … for 70% of `of_what`.", or "" if there is no suspect. */
const char *blame_sentence(Pool *pool, const Blame *blame, const char *of_what);

const char *blame_fix(const Blame *blame);
