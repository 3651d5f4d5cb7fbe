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
    json_t *parent;
    GBytes *content; /* Unparsed, since most messages are of no interest and some are huge. */
} Message;

/* The frames of a request, as an array of GBytes. */
GPtrArray *message_encode(const Signer *signer, const char *id, const char *type,
                          const json_t *content);

/* Reads an array of GBytes. False if it is malformed or its signature is wrong. Finish `message`
 * either way: `g_auto(Message) message = {0};`. */
bool message_decode(Message *message, const Signer *signer, const GPtrArray *frames);

/* Its content, or NULL if that is not a JSON object. */
json_t *message_content(const Message *message);

void message_finish(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_finish)
