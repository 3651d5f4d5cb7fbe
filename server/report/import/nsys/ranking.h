/* The order in which threads are shown, and which of them only waited. */
#pragma once

#include "report/import/nsys/draft.h"

/* A thread, with what decides its place: the busiest process first, and in it the busiest thread.
 */
typedef struct {
    DraftThread *thread;
    int64_t own_events; /* Those that the user's code causes. */
    int64_t cpu_ns;
    int64_t process_events;
    bool idle;
} Ranked;

/* An array of Ranked, in order. Also pairs each thread's context switches. */
GArray *draft_rank_threads(Draft *draft);
