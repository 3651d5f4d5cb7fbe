/* The `events` WebSocket, on a unix socket and threads of its own. */
#pragma once

#include "base/error.h"

typedef struct Events Events;

/* Listens at `path`. `snapshot` makes the first message for each new client, or NULL to turn it
 * away. It may be slow: meanwhile the other clients are served, and the new one's events are kept.
 * Nobody is served before events_start. */
Events *events_create(const char *path, json_t *(*snapshot)(void *data), void *data, Error **error);
void events_start(Events *events);

/* Sends `event`, which it takes, to every client. Never blocks; safe on any thread. */
void events_announce(Events *events, json_t *event);

/* Stops serving, and so calling `snapshot`. Announcing stays harmless. */
void events_stop(Events *events);
void events_destroy(Events *events);
