/* A Docker engine, reached as the docker client reaches it: through DOCKER_HOST, DOCKER_TLS_VERIFY
 * and DOCKER_CERT_PATH, else at /var/run/docker.sock. */
#pragma once

#include "streamer/fetch.h"

/* What any call may take that moves no image and no report. */
#define ENGINE_TIMEOUT_MS 60000

typedef struct Engine Engine;

/* Finds the engine and agrees on an API version. Fails with "engine_unavailable",
 * "engine_forbidden" or "engine_unsupported". */
Engine *engine_connect(const Cancel *cancel, Error **error);
void engine_destroy(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_destroy)

/* The host in a tcp:// address, or NULL for a unix socket. */
const char *engine_remote_host(const Engine *engine);

/* Sends `call`, whose `url` is a path of the Engine API. A refusal becomes an error with the
 * engine's own words: "engine_not_found" for a 404, else "engine_forbidden" or "engine_failed".
 * `reply` may be NULL. */
bool engine_call(const Engine *engine, const FetchSpec *call, FetchReply *reply, Error **error);

/* The JSON at a path of the Engine API. */
json_t *engine_get(const Engine *engine, const char *path, const Cancel *cancel, Error **error);

/* `path` with a query that keeps only the objects whose `filter` is `value`. */
char *engine_filtered_path(const char *path, const char *filter, const char *value);

/* Whether a failed call's error says that the object does not exist. */
bool engine_error_is_not_found(const Error *error);
