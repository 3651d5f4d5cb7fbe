/* One streamer, from its blueprint to the removal of its container. Private to this folder. */
#pragma once

#include "streamer/blueprint.h"

/* What the streamers of a daemon share. */
typedef struct {
    StreamersConfig config;
    GMutex mutex; /* Guards what is below, and what changes in each streamer. */
    GCond changed;
    GPtrArray *open; /* The oldest first. */
    PortSet ports;
} StreamerHost;

typedef enum {
    STREAMER_PREPARING,
    STREAMER_PULLING,
    STREAMER_COPYING,
    STREAMER_STARTING,
    STREAMER_READY,
    STREAMER_FAILED,
} StreamerState;

typedef struct {
    StreamerHost *host;
    Blueprint *blueprint;
    Cancel *cancel; /* Requested to close it. */
    char *id;
    char *container_name;
    char *report_id;
    char *report_name;
    int64_t created_ns;

    /* Under the host's mutex. */
    StreamerState state;
    double fraction;
    char *image;
    Access access;
    json_t *warnings;
    Error *error;
    Error *removal_error;   /* Why its container is still there. */
    int64_t lease_deadline; /* 0 for none. */
    bool ended;
} Streamer;

/* Takes `blueprint`. Streamers are counted references. */
Streamer *streamer_create(StreamerHost *host, Blueprint *blueprint, const json_t *report,
                          Error **error);
Streamer *streamer_ref(Streamer *streamer);
void streamer_unref(Streamer *streamer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Streamer, streamer_unref)

/* Starts the container, watches it and removes it, announcing each change. Returns once the
 * streamer is closed or its lease has run out; a failed one stays a while, to be asked why. */
void streamer_run(Streamer *streamer);

/* The open streamer with this id, borrowed, or NULL. Hold the host's mutex. */
Streamer *streamer_find(const StreamerHost *host, const char *id);

/* Removes the containers that no open streamer, here or in a live server, owns. */
void streamer_host_tidy(StreamerHost *host, const Engine *engine, const Cancel *cancel);

/* As the API shows it, without the password. Hold the host's mutex. */
json_t *streamer_to_json(const Streamer *streamer);
