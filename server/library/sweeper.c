#include "library/sweeper.h"

#include <stdbool.h>

#include "base/workers.h"

struct Sweeper {
    Sweep sweep;
    void *owner;
    Workers *workers;
    GMutex *lock; /* The owner's, and of all below. */
    GCond woken;
    bool is_running;
};

Sweeper *sweeper_create(GMutex *lock, Sweep sweep, void *owner)
{
    Sweeper *sweeper = g_new(Sweeper, 1);
    *sweeper = (Sweeper){.sweep = sweep, .owner = owner, .workers = workers_create(), .lock = lock};
    g_cond_init(&sweeper->woken);
    return sweeper;
}

void sweeper_destroy(Sweeper *sweeper)
{
    workers_destroy(sweeper->workers);
    g_cond_clear(&sweeper->woken);
    g_free(sweeper);
}

static void sweep_job(void *data)
{
    Sweeper *sweeper = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(sweeper->lock);
    for (int64_t due_us = 0; (due_us = sweeper->sweep(sweeper->owner)) != 0;) {
        g_cond_wait_until(&sweeper->woken, sweeper->lock, due_us);
    }
    sweeper->is_running = false;
}

void sweeper_run(Sweeper *sweeper)
{
    sweeper->sweep(sweeper->owner);
    if (!sweeper->is_running) {
        sweeper->is_running = true;
        workers_run(sweeper->workers, sweep_job, sweeper);
    }
}

void sweeper_wake(Sweeper *sweeper)
{
    g_cond_signal(&sweeper->woken);
}
