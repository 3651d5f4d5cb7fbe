/* The private channel to the mount: one JSON object a line on standard input and output, with calls
 * in both directions. A call is {id, method, params}; its answer is {id, result} or {id, error}. */
#pragma once

#include "base/error.h"

typedef struct Link Link;

/* Answers one of the mount's calls, on a thread of its own. */
typedef json_t *(*LinkHandler)(void *data, const char *method, const json_t *params);

/* Takes over standard input and output, so that nothing else can write into the channel. */
Link *link_create(void);

/* The next line; NULL once the mount has gone. */
json_t *link_read(Link *link);

/* Sends a line, which it takes. */
void link_write(Link *link, json_t *message);

/* Serves the mount's calls until it has gone. Our own calls fail from then on. */
void link_serve(Link *link, LinkHandler handler, void *data);

/* Calls the mount with `params`, which it takes, and waits. Safe on any thread. */
json_t *link_call(Link *link, const char *method, json_t *params, Error **error);

/* Waits for the handlers that are running. */
void link_drain(Link *link);
void link_destroy(Link *link);
