/* What the rest of the daemon tells this folder: once, and for each streamer. */
#pragma once

#include <stdint.h>

#include "store/settings.h"

typedef struct {
    Settings *settings;
    const char *owner; /* Names this Jupyter server process, whichever daemon serves it. */
    bool (*owner_is_alive)(const char *owner);
    const char *data_dir; /* Private and lasting. */
    /* Jupyter's own. The files are absolute, or NULL. */
    const char *listen_ip;
    const char *base_url;
    const char *certfile;
    const char *keyfile;
    /* Takes an event for every WebSocket client. It must not call back into this module. */
    void (*announce)(void *data, json_t *event);
    void *data;
} StreamersConfig;

typedef struct {
    const json_t *report;     /* As the API shows it; its file is written. */
    const char *browser_host; /* The host name by which the user reaches Jupyter, or NULL. */
    int64_t lease_s;          /* Close it if it is not renewed for so long; 0 for never. */
    bool wait;                /* Answer only once it is ready, or with the reason why not. */
} StreamerRequest;
