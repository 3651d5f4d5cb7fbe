/* A kernel's connection file, and ZeroMQ sockets to the channels that it names. */
#pragma once

#include "capture/wire/message.h"

typedef struct Connection Connection;

/* One socket, for one thread at a time. */
typedef struct Channel Channel;

Connection *connection_create(const char *file, Error **error);

/* Makes every channel_receive on it return false, now and later. */
void connection_shut(Connection *connection);
bool connection_is_shut(const Connection *connection);

/* Its channels must be closed first. */
void connection_destroy(Connection *connection);

/* Opens "shell" or "iopub", over tcp or ipc, and with CurveZMQ where the file has a key. */
Channel *channel_open(Connection *connection, const char *name, Error **error);
void channel_close(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_close)

/* An iopub channel begins with all topics, which is the topic "". The kernel sends it only messages
 * whose topic starts with one that it wants. */
void channel_want(Channel *channel, const char *topic, bool wanted);

/* Waits up to `timeout_ms` (-1: for ever) until a channel has a message or `fd` is readable.
 * `other` may be NULL, and `fd` -1. */
void channel_wait(Channel *channel, Channel *other, int fd, int timeout_ms);

/* Queues a request. */
void channel_send(Channel *channel, const char *id, const char *type, const json_t *content);

/* Waits up to `timeout_ms` (-1: for ever) for a message. False also for a forged one. */
bool channel_receive(Channel *channel, int timeout_ms, Message *message);
