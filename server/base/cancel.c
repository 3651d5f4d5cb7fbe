#include "base/cancel.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Cancel {
    atomic_bool requested;
    int fd;
};

Cancel *cancel_create(void)
{
    Cancel *cancel = g_new0(Cancel, 1);
    cancel->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return cancel;
}

void cancel_destroy(Cancel *cancel)
{
    if (cancel != NULL) {
        close(cancel->fd);
        g_free(cancel);
    }
}

void cancel_request(Cancel *cancel)
{
    atomic_store(&cancel->requested, true);
    eventfd_write(cancel->fd, 1);
}

bool cancel_check(const Cancel *cancel, Error **error)
{
    if (cancel == NULL || !atomic_load(&cancel->requested)) {
        return true;
    }
    return error_set(error, ERROR_CONFLICT, "cancelled", "Start it again if you still need it.",
                     "The work was cancelled.");
}

int cancel_fd(const Cancel *cancel)
{
    return cancel != NULL ? cancel->fd : -1;
}
