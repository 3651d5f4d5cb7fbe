/* Jupyter's messages as signed frames. */
#pragma once

#include "base/error.h"

/* A connection's `key` and `signature_scheme`. With an empty key nothing is signed. */
typedef struct {
    const char *key;
    GChecksumType digest;
} Signer;

typedef struct {
    json_t *header;
    const char *type;      /* Never NULL; borrowed, like the next two. */
    const char *parent_id; /* Of the request that caused it; "" if none did. */
    const char *parent_type;
    const char *shell; /* The subshell that ran the request; "" for the main shell. */
    json_t *parent;
    GBytes *topic;   /* The first frame before the delimiter, or NULL. */
    GBytes *content; /* Unparsed, since most messages are of no interest and some are huge. */
} Message;

/* The frames of a request, as an array of GBytes. */
GPtrArray *message_encode(const Signer *signer, const char *id, const char *type,
                          const json_t *content);

/* Reads an array of GBytes. False if it is malformed or its signature is wrong. A content past
 * LIMIT_MESSAGE_BYTES is never read, not even for its signature: only its size counts. Finish
 * `message` either way: `g_auto(Message) message = {0};`. */
bool message_decode(Message *message, const Signer *signer, const GPtrArray *frames);

/* Its content, or NULL if that is not a JSON object or is too large. */
json_t *message_content(const Message *message);

/* Whether it is the status that ends all that its request publishes. */
bool message_says_idle(const Message *message);

void message_finish(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_finish)
