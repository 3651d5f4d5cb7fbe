/* The reports that are open in NVIDIA's own GUI, each in an Nsight Streamer container. Everything
 * here may block, and is safe on any thread. */
#pragma once

#include "streamer/inputs.h"

typedef struct Streamers Streamers;

/* Copies `config` and its texts. If this user ever had a container, a thread removes those that
 * dead servers and daemons left; otherwise Docker is not touched. */
Streamers *streamers_create(const StreamersConfig *config);

/* Starts to close every streamer, wakes the calls that wait, and refuses new ones. */
void streamers_stop(Streamers *streamers);

/* Stops, and waits until our containers are removed. No other call may be under way. */
void streamers_destroy(Streamers *streamers);

/* These give a streamer as the API shows it, with its password. */
json_t *streamers_open(Streamers *streamers, const StreamerRequest *request, Error **error);
json_t *streamers_get(Streamers *streamers, const char *id, Error **error);
json_t *streamers_renew(Streamers *streamers, const char *id, int64_t lease_s, Error **error);

/* An array of all of them, the oldest first. */
json_t *streamers_list(Streamers *streamers);

/* Returns once its container is removed and its ports are free. */
bool streamers_close(Streamers *streamers, const char *id, Error **error);
