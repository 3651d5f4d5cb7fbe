/* Listens to all that a kernel publishes, on a thread of its own: which cells run, whoever sent
 * them, and what our own requests put out. */
#pragma once

#include "capture/wire/connection.h"

typedef struct Monitor Monitor;

/* What has been heard of one request. */
typedef enum {
    HEARD_NOTHING,
    HEARD_BUSY,
    HEARD_IDLE,
} Heard;

/* Cells are written to the journal at `journal`. */
Monitor *monitor_create(Connection *connection, const char *journal, Error **error);

/* Its connection must be shut first. */
void monitor_destroy(Monitor *monitor);

/* Waits up to `timeout_ms` until the kernel runs no cell, and says whether that is so. */
bool monitor_wait_idle(Monitor *monitor, int timeout_ms);

/* Follows the request with this id, which must be sent afterwards. */
void monitor_follow(Monitor *monitor, const char *id);

/* Waits up to `timeout_ms` to hear at least `wanted` of it, and says whether we have. */
bool monitor_wait(Monitor *monitor, const char *id, Heard wanted, int timeout_ms);

/* Stops following it, and returns its outputs. */
json_t *monitor_unfollow(Monitor *monitor, const char *id);
