#include "library/retry.h"

#include "base/clock.h"
#include "library/library_state.h"

#define RETRY_MS 1000

typedef struct {
    Library *library;
    LibraryAttempt *attempt;
    json_t *subject;
} Retry;

/* False once we are stopping. */
static bool pause_unless_stopping(Library *library)
{
    int64_t deadline = deadline_after_ms(RETRY_MS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    while (!library->stopping && g_cond_wait_until(&library->changed, &library->lock, deadline)) {
    }
    return !library->stopping;
}

static void retry_job(void *data)
{
    g_autofree Retry *retry = data;
    while (pause_unless_stopping(retry->library) &&
           !retry->attempt(retry->library, retry->subject)) {
    }
    json_decref(retry->subject);
}

bool library_persist(Library *library, LibraryAttempt *attempt, json_t *subject)
{
    if (attempt(library, subject)) {
        return true;
    }
    Retry retry = {.library = library, .attempt = attempt, .subject = json_deep_copy(subject)};
    workers_run(library->workers, retry_job, g_memdup2(&retry, sizeof retry));
    return false;
}

bool library_is_stopping(Library *library)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    return library->stopping;
}
