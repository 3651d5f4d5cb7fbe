/* Hears, on a thread of its own, which cells a kernel runs, whoever sent them. It asks the kernel
 * for no output, so a huge one costs us nothing. */
#pragma once

#include "capture/wire/cell_news.h"
#include "capture/wire/connection.h"

typedef struct Monitor Monitor;

Monitor *monitor_create(Connection *connection, CellListener listener, Error **error);

/* Its connection must be shut first. */
void monitor_destroy(Monitor *monitor);

/* Whether to hear of cells that fail. That takes their errors, which can be of any size. */
void monitor_hear_errors(Monitor *monitor, bool wanted);

/* Whether the kernel's news has begun to reach it. */
bool monitor_has_heard(Monitor *monitor);

/* Waits up to `timeout_ms` until the main shell runs no cell, and says whether that is so. */
bool monitor_wait_idle(Monitor *monitor, int timeout_ms);

/* Follows the request with this id, which must be sent afterwards. */
void monitor_follow(Monitor *monitor, const char *id);
void monitor_unfollow(Monitor *monitor, const char *id);

/* Waits up to `timeout_ms` to hear that the kernel has begun it, and says whether we have. */
bool monitor_wait_begun(Monitor *monitor, const char *id, int timeout_ms);
