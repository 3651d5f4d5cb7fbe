/* Closes what its owner keeps open, once that has gone unused. Its thread ends with the last open
 * thing, so that an idle daemon has no timer. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Sweeper Sweeper;

/* Called with the owner's lock held. Closes what is due, and returns the monotonic time at which to
 * be called again, or 0 if nothing is open. */
typedef int64_t (*Sweep)(void *owner);

Sweeper *sweeper_create(GMutex *lock, Sweep sweep, void *owner);

/* Waits for the thread, so first close everything and call sweeper_wake. Without the lock. */
void sweeper_destroy(Sweeper *sweeper);

/* With the lock held, after something was opened. Sweeps now, and again whenever that is due. */
void sweeper_run(Sweeper *sweeper);

/* With the lock held, after something was closed early. */
void sweeper_wake(Sweeper *sweeper);
