#include "base/workers.h"

#include <glib.h>

struct Workers {
    GMutex lock;
    GCond changed;
    unsigned running;
    /* The thread that ended last. Each joins the one before it, so none outlives the owner. */
    GThread *ended;
};

typedef struct {
    Workers *workers;
    void (*job)(void *data);
    void *data;
} Job;

Workers *workers_create(void)
{
    Workers *workers = g_new0(Workers, 1);
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->changed);
    return workers;
}

static void *job_main(void *data)
{
    g_autofree Job *job = data;
    Workers *workers = job->workers;
    job->job(job->data);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workers->lock);
    g_clear_pointer(&workers->ended, g_thread_join);
    workers->ended = g_thread_ref(g_thread_self());
    workers->running--;
    g_cond_broadcast(&workers->changed);
    return NULL;
}

void workers_run(Workers *workers, void (*job)(void *data), void *data)
{
    Job *started = g_new(Job, 1);
    *started = (Job){.workers = workers, .job = job, .data = data};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workers->lock);
    workers->running++;
    g_thread_unref(g_thread_new("worker", job_main, started));
}

void workers_wait(Workers *workers)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&workers->lock);
    while (workers->running > 0) {
        g_cond_wait(&workers->changed, &workers->lock);
    }
    g_clear_pointer(&workers->ended, g_thread_join);
}

void workers_destroy(Workers *workers)
{
    workers_wait(workers);
    g_mutex_clear(&workers->lock);
    g_cond_clear(&workers->changed);
    g_free(workers);
}
