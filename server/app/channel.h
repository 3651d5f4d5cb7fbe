/* The private channel to the mount: one JSON object a line on standard input and output, with calls
 * in both directions. A call is {id, method, params}; its answer is {id, result} or {id, error}. */
#pragma once

#include "base/error.h"

typedef struct Channel Channel;

/* Answers one of the mount's calls, on a thread of its own. */
typedef json_t *(*ChannelHandler)(void *data, const char *method, const json_t *params);

/* Takes over standard input and output, so that nothing else can write into the channel. */
Channel *channel_create(void);

/* The other end, for a supervisor that stands where the mount would. Takes both descriptors. */
Channel *channel_connect(int input, int output);

/* Tells the other end that we have gone. What it still writes can be read. */
void channel_hang_up(Channel *channel);

/* The next line; NULL once the mount has gone. */
json_t *channel_read(Channel *channel);

/* Sends a line, which it takes. */
void channel_write(Channel *channel, json_t *message);

/* Serves the mount's calls until it has gone. Our own calls fail from then on. */
void channel_serve(Channel *channel, ChannelHandler handler, void *data);

/* Calls the mount with `params`, which it takes, and waits. Safe on any thread. */
json_t *channel_call(Channel *channel, const char *method, json_t *params, Error **error);

/* Waits for the handlers that are running. */
void channel_drain(Channel *channel);
void channel_destroy(Channel *channel);
