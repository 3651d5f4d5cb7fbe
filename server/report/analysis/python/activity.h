/* What a thread was doing when Python was sampled. A sample says only where it was, so this comes
 * from its OS and CUDA calls, its context switches, and the libraries on its stack. */
#pragma once

#include "report/analysis/subject.h"

typedef enum {
    DOING_COMPUTE, /* Also while other programs have its core. */
    DOING_IMPORT,
    DOING_CUDA_CALL,
    /* The rest are waits. */
    DOING_FILES,
    DOING_NETWORK,
    DOING_GIL,
    DOING_GPU_WAIT,
    DOING_SLEEP,
    DOING_AWAIT,
    DOING_LOCK,
    DOING_WORKERS,
    DOING_NATIVE_WAIT, /* For a lock or a thread of a native library. */
    DOING_OTHER_WAIT,
    ACTIVITY_COUNT,
} Activity;

/* Sets of activities. */
#define DOING(name) (1U << DOING_##name)
#define DOING_ANYTHING ((1U << ACTIVITY_COUNT) - 1)
#define DOING_NO_WAIT (DOING(COMPUTE) | DOING(IMPORT) | DOING(CUDA_CALL))
#define DOING_WORK (DOING_NO_WAIT | DOING(FILES) | DOING(NETWORK) | DOING(GIL) | DOING(GPU_WAIT))

/* "computing", "waiting for a lock". */
const char *activity_words(Activity activity);

typedef struct ActivityReader ActivityReader;
ActivityReader *activity_reader_create(const Subject *subject);
void activity_reader_destroy(ActivityReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ActivityReader, activity_reader_destroy)

/* What a thread did at a time at which its stack was `site`, in the line `label`. Quickest for one
 * thread after another, each in time order. */
Activity activity_at(ActivityReader *reader, const Thread *thread, int64_t time_ns, uint32_t site,
                     uint32_t label);

/* Whether its context switches are known. */
bool thread_is_scheduled(const NsysIndex *index, const Thread *thread);

/* What the OS call with this name does, if its stack says nothing else. */
Activity os_call_activity(const char *name);
