/* How a part reaches what is outside the daemon, without knowing the transport. */
#pragma once

#include "base/error.h"

typedef struct {
    /* Sends `event`, which it takes, to every WebSocket client. Never blocks. */
    void (*announce)(void *data, json_t *event);
    /* Asks the mount in Jupyter to do `method` with `params`, which it takes, and waits. */
    json_t *(*call)(void *data, const char *method, json_t *params, Error **error);
    void *data;
} Host;
