/* What a handler sees: one request, and the reply that it fills in. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "net/producer.h"

#define STATUS_OK 200
#define STATUS_ACCEPTED 202
#define STATUS_NO_CONTENT 204

typedef struct {
    const struct Route *route; /* The route that matched. */
    GHashTable *params;        /* The route's {placeholders}. */
    GHashTable *query;
    json_t *body;       /* Always an object. */
    const char *kernel; /* The caller's id if it came through the kernels' socket, else NULL. */
    const char *host;   /* The host name by which the client reached Jupyter, or NULL. */

    unsigned status;
    const char *content_type;
    char *download_name;
    char *allowed_methods; /* With a 405. */
    GBytes *content; /* The whole reply, or the first piece of one that `producer` goes on with. */
    Producer producer;
    int64_t streamed_size; /* With a producer: the bytes of the whole reply, or -1 if unknown. */
} Request;

void request_init(Request *request);
void request_finish(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_finish)

/* Adds a decoded query parameter; `value` may be NULL. */
bool request_add_query(Request *request, const char *name, const char *value, size_t value_size,
                       Error **error);

/* Reads the body as a JSON object; an empty one is `{}`. */
bool request_set_body(Request *request, const char *bytes, size_t size, Error **error);

/* The path segment that matched `{name}`. */
const char *request_param(const Request *request, const char *name);

/* A query parameter, or NULL. It is valid UTF-8 of at most LIMIT_TEXT_BYTES. */
const char *request_query(const Request *request, const char *name);

/* The readers below leave `*value` alone where the field is absent or null, and refuse a value of
 * the wrong type or out of range. */
bool request_query_int(const Request *request, const char *name, int64_t min, int64_t max,
                       int64_t *value, Error **error);
bool request_query_bool(const Request *request, const char *name, bool *value, Error **error);
bool request_body_text(const Request *request, const char *name, int64_t bytes_max,
                       const char **value, Error **error);
bool request_body_bool(const Request *request, const char *name, bool *value, Error **error);

/* Fails with "missing_field" if `value` is NULL. */
bool request_require(const char *name, const void *value, Error **error);

/* Refuses a body with a field that is not in the NULL-terminated `names`. */
bool request_body_only(const Request *request, const char *const *names, Error **error);

/* Replies with `value`, which it takes. False for NULL, so that a handler can end with
 * `return request_reply(request, STATUS_OK, work(..., error));`. */
bool request_reply(Request *request, unsigned status, json_t *value);

/* The three below reply 200 with any bytes: as a file to save under `name`, unless that is NULL.
 * `content_type` must be a constant. */

/* Takes `bytes`. False for NULL. */
bool request_reply_bytes(Request *request, const char *content_type, const char *name,
                         GBytes *bytes);

/* Takes `producer`, and asks it for its first piece at once: if that fails, so does this call.
 * The others are made after the handler has returned, so they cannot use `request`. A failure
 * then breaks the connection off, so that the client cannot take the reply for whole. */
bool request_reply_stream(Request *request, const char *content_type, const char *name,
                          Producer producer, Error **error);

/* Streams the regular file at `fd`, which it takes, from its start and with its present size. */
bool request_reply_fd(Request *request, const char *content_type, const char *name, Fd fd,
                      Error **error);

/* Replies 204. Always true. */
bool request_reply_empty(Request *request);
