/* The daemon of a kernel on its own, as its supervisor sees it. The supervisor stands where the
 * mount would. The daemon has a session of its own, so that it can finish a report after the
 * kernel's client has killed the supervisor. */
#pragma once

#include <sys/types.h>

#include "app/channel.h"

typedef struct {
    json_t *config; /* What `cellsight serve` reads first. */
    pid_t pid;      /* 0 once it has been reaped. */
    Channel *channel;
    GThread *serving;
} OwnDaemon;

/* `order` is that of supervisor.h, and `folder` becomes the daemon's scratch folder. */
void own_daemon_init(OwnDaemon *daemon, const char *folder, const json_t *order);

/* The socket that it offers to the kernel. Borrowed. */
const char *own_daemon_socket(const OwnDaemon *daemon);

/* Starts it, or its successor. That one picks up `kernel`, which is NULL for the first. */
bool own_daemon_start(OwnDaemon *daemon, json_t *kernel, Error **error);

/* Makes one of the provisioner's calls with `params`, which it takes. NULL if it has gone. */
json_t *own_daemon_call(OwnDaemon *daemon, const char *method, json_t *params);

/* Waits until it has written its reports and ended, and removes its folders. */
void own_daemon_finish(OwnDaemon *daemon);

/* For g_spawn: gives a child a session of its own, and unblocks its signals. */
void own_child_setup(void *unused);
