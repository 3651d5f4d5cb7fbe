#include "report/import/nsys/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    size_t count;
    void (*work)(void *data, size_t part, size_t thread);
    void *data;
    atomic_size_t next_part;
    atomic_size_t next_thread;
} Team;

static size_t count_threads(void)
{
    /* GLib counts the machine's cores, of which a cluster's job may have only some. */
    cpu_set_t cores;
    int count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : PARALLEL_THREADS_MAX;
    return (size_t)CLAMP(count, 1, PARALLEL_THREADS_MAX);
}

static void *take_parts(void *data)
{
    Team *team = data;
    size_t thread = team->next_thread++;
    for (size_t part = team->next_part++; part < team->count; part = team->next_part++) {
        team->work(team->data, part, thread);
    }
    return NULL;
}

void parallel_run(size_t count, void (*work)(void *data, size_t part, size_t thread), void *data)
{
    Team team = {.count = count, .work = work, .data = data};
    GThread *helpers[PARALLEL_THREADS_MAX] = {NULL};
    size_t threads = count_threads();
    /* The parts of a thread that cannot be started fall to the others. */
    for (size_t i = 1; i < MIN(threads, count); i++) {
        helpers[i] = g_thread_try_new("import", take_parts, &team, NULL);
    }
    take_parts(&team);
    for (size_t i = 0; i < PARALLEL_THREADS_MAX; i++) {
        if (helpers[i]) {
            g_thread_join(helpers[i]);
        }
    }
}
