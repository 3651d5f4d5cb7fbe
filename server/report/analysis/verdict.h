/* Whether a change helped, and how sure that is. docs/verdicts.md states the same rule. */
#pragma once

#include "report/analysis/totals.h"

typedef enum {
    VERDICT_UNCLEAR,
    VERDICT_FASTER,
    VERDICT_SLOWER,
} Verdict;

/* The API's words, NULL-terminated. */
extern const char *const verdict_words[];

/* Why a verdict is unclear. */
#define REASON_NOISE "noise"
#define REASON_DIFFERENT_WORK "different_work"
#define REASON_INCOMPLETE "incomplete"

typedef struct {
    Verdict verdict;
    const char *reason; /* NULL unless it is unclear. */
    const char *message;
    const Total *measure; /* The one that decided; NULL if nothing could be compared. */
    GArray *measures;     /* Of Total. */
    bool busy;            /* Whether either capture waited much for a core. */
    bool is_untimed;      /* Whether one of them recorded no times. */
    /* If steps or launches were compared instead of runs: how many a run has. Else zeros. */
    int64_t base_pieces;
    int64_t new_pieces;
} Judgement;

/* The launches of the kernels that do nearly all the GPU work in both captures, in the same mix.
 * Zeros if there are no such kernels. */
typedef struct {
    Pace base;
    Pace new;
} SharedLaunches;

/* Both measurements must be of one tool. */
Judgement verdict_reach(Pool *pool, const Measurement *base, const Measurement *new,
                        SharedLaunches launches);
