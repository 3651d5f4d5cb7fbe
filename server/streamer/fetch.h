/* One blocking HTTP request, through libcurl. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/cancel.h"

/* A request body that is read as it is sent. `read` gives the bytes it wrote, or -1. */
typedef struct {
    const char *content_type;
    int64_t size;
    ssize_t (*read)(void *data, char *bytes, size_t room);
    void *data;
} FetchUpload;

typedef struct {
    const char *method; /* NULL for GET. */
    const char *url;
    const json_t *json; /* The body, if it is JSON. */
    const FetchUpload *upload;
    /* Optional: takes the lines of a successful reply as they come, in place of `body`. */
    void (*on_line)(void *data, const char *line);
    void *data;

    int64_t timeout_ms; /* For the whole request; 0 lets it run for as long as bytes flow. */
    const Cancel *cancel;

    const char *socket_path; /* Connect here, whatever host `url` names. */
    const char *tls_folder;  /* Holds ca.pem, cert.pem and key.pem, as Docker lays them out. */
    bool any_certificate;    /* Only for a request that carries and learns nothing. */
    bool use_proxy;          /* Honour https_proxy and its kin. */
} FetchSpec;

typedef struct {
    long status;
    GString *body;
} FetchReply;

/* True for a reply of any status; false if none came ("fetch_failed") or if cancelled. Finish
 * `reply` either way: `g_auto(FetchReply) reply = {0};`. */
bool fetch(const FetchSpec *spec, FetchReply *reply, Error **error);

bool fetch_reply_ok(const FetchReply *reply);

/* The body as JSON, or NULL if it is something else. */
json_t *fetch_reply_json(const FetchReply *reply);

void fetch_reply_finish(FetchReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FetchReply, fetch_reply_finish)
