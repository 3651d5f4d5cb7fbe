#include "net/events.h"

#include <errno.h>
#include <libwebsockets.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/json.h"
#include "base/limits.h"

#define CLOSE_TRY_AGAIN_LATER 1013
#define DESCRIPTOR_HEADROOM 32

typedef enum {
    CLIENT_NEW,     /* It needs a snapshot that is begun from now on. */
    CLIENT_WAITING, /* The snapshot that is being made is for it. */
    CLIENT_SERVED,
    CLIENT_REFUSED, /* Its snapshot failed. */
} ClientState;

typedef struct {
    struct lws *socket;
    ClientState state;
    GBytes *snapshot; /* Until it is sent. */
    GQueue backlog;   /* Of GBytes: the events since it joined that are not yet sent. */
    size_t backlog_bytes;
    bool overflowed;
} Client;

struct Events {
    struct lws_context *context;
    struct lws_protocols protocols[2];
    json_t *(*snapshot)(void *data);
    void *data;
    GThread *socket_thread;
    /* A snapshot may wait for the database, which the socket's thread must never do. */
    GThread *snapshot_thread;
    atomic_bool stopping;
    GMutex lock;   /* Of `clients` and all that they hold. */
    GCond changed; /* A client has joined, or we are stopping. */
    GPtrArray *clients;
};

/* Takes `event`. libwebsockets wants LWS_PRE bytes of its own in front of each message. */
static GBytes *message_create(json_t *event)
{
    g_autoptr(json_t) owned = event;
    g_autofree char *text = json_to_text(owned);
    return g_string_free_to_bytes(
        g_string_append(g_string_set_size(g_string_new(NULL), LWS_PRE), text));
}

static void client_clear(Client *client)
{
    g_clear_pointer(&client->snapshot, g_bytes_unref);
    g_queue_clear_full(&client->backlog, (GDestroyNotify)g_bytes_unref);
    client->backlog_bytes = 0;
}

static void client_leave(Events *events, Client *client)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    if (g_ptr_array_remove_fast(events->clients, client)) {
        client_clear(client);
    }
}

static bool client_join(Events *events, Client *client, struct lws *socket)
{
    *client = (Client){.socket = socket, .state = CLIENT_NEW};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    if (events->clients->len >= LIMIT_EVENT_CLIENTS) {
        unsigned char reason[] = "Too many clients. Close some tabs.";
        lws_close_reason(socket, CLOSE_TRY_AGAIN_LATER, reason, sizeof reason - 1);
        return false;
    }
    /* Joined first, so that no change falls between the snapshot and the events after it. */
    g_ptr_array_add(events->clients, client);
    g_cond_signal(&events->changed);
    return true;
}

static bool client_has_news(const Client *client)
{
    return client->state == CLIENT_REFUSED ||
           (client->state == CLIENT_SERVED &&
            (client->snapshot != NULL || client->backlog.length > 0));
}

static GBytes *client_take_message(Client *client)
{
    if (client->snapshot != NULL) {
        return g_steal_pointer(&client->snapshot);
    }
    GBytes *message = g_queue_pop_head(&client->backlog);
    client->backlog_bytes -= g_bytes_get_size(message);
    return message;
}

static bool client_write(Events *events, Client *client)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    if (client->overflowed || !client_has_news(client)) {
        return true;
    }
    if (client->state == CLIENT_REFUSED) {
        unsigned char reason[] = "The database cannot be read just now.";
        lws_close_reason(client->socket, CLOSE_TRY_AGAIN_LATER, reason, sizeof reason - 1);
        return false;
    }
    g_autoptr(GBytes) message = client_take_message(client);
    g_clear_pointer(&locker, g_mutex_locker_free);

    size_t size = g_bytes_get_size(message);
    /* Clients share the message, but only this thread writes into its margin. */
    unsigned char *text = (unsigned char *)g_bytes_get_data(message, NULL) + LWS_PRE;
    lws_callback_on_writable(client->socket);
    return lws_write(client->socket, text, size - LWS_PRE, LWS_WRITE_TEXT) >= 0;
}

static void wake_clients(Events *events)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    for (unsigned i = 0; i < events->clients->len; i++) {
        Client *client = events->clients->pdata[i];
        if (client->overflowed) {
            lws_set_timeout(client->socket, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_ASYNC);
        } else if (client_has_news(client)) {
            lws_callback_on_writable(client->socket);
        }
    }
}

static int on_socket(struct lws *socket, enum lws_callback_reasons reason, void *client,
                     void *input G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    Events *events = socket != NULL ? lws_context_user(lws_get_context(socket)) : NULL;
    switch (reason) {
    case LWS_CALLBACK_ESTABLISHED:
        return client_join(events, client, socket) ? 0 : -1;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return client_write(events, client) ? 0 : -1;
    case LWS_CALLBACK_CLOSED:
        client_leave(events, client);
        return 0;
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        wake_clients(events);
        return 0;
    case LWS_CALLBACK_HTTP:
        return -1;
    default:
        return 0;
    }
}

static void log_line(int level G_GNUC_UNUSED, const char *line)
{
    g_debug("libwebsockets: %s", line);
}

Events *events_create(const char *path, json_t *(*snapshot)(void *data), void *data, Error **error)
{
    /* The peer is the mount, on this machine: it needs no pings, and they would wake us. */
    static const lws_retry_bo_t no_pings = {0};

    Events *events = g_new0(Events, 1);
    g_mutex_init(&events->lock);
    g_cond_init(&events->changed);
    events->clients = g_ptr_array_new();
    events->snapshot = snapshot;
    events->data = data;
    events->protocols[0] = (struct lws_protocols){
        .name = "events", .callback = on_socket, .per_session_data_size = sizeof(Client)};

    lws_set_log_level(LLL_ERR, log_line);
    unlink(path);
    struct lws_context_creation_info info = {
        .iface = path,
        .options = LWS_SERVER_OPTION_UNIX_SOCK,
        .protocols = events->protocols,
        .user = events,
        .uid = -1,
        .gid = -1,
        .retry_and_idle_policy = &no_pings,
        /* Otherwise it sizes its tables by the descriptor limit, a billion in some containers. */
        .fd_limit_per_thread = 2 * LIMIT_EVENT_CLIENTS + DESCRIPTOR_HEADROOM,
    };
    events->context = lws_create_context(&info);
    if (events->context == NULL) {
        error_set_errno(error, errno, "Cannot serve events at %s", path);
        g_clear_pointer(&events, events_destroy);
    }
    return events;
}

static void *serve(void *data)
{
    Events *events = data;
    while (!events->stopping && lws_service(events->context, 0) >= 0) {
    }
    return NULL;
}

/* Waits for new clients, and marks them as those of the next snapshot. False when stopping. */
static bool await_new_clients(Events *events)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    while (!events->stopping) {
        bool found = false;
        for (unsigned i = 0; i < events->clients->len; i++) {
            Client *client = events->clients->pdata[i];
            if (client->state == CLIENT_NEW) {
                client->state = CLIENT_WAITING;
                found = true;
            }
        }
        if (found) {
            return true;
        }
        g_cond_wait(&events->changed, &events->lock);
    }
    return false;
}

static void *make_snapshots(void *data)
{
    Events *events = data;
    while (await_new_clients(events)) {
        json_t *state = events->snapshot(events->data);
        g_autoptr(GBytes) snapshot = state != NULL ? message_create(state) : NULL;
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
        for (unsigned i = 0; i < events->clients->len; i++) {
            Client *client = events->clients->pdata[i];
            if (client->state == CLIENT_WAITING) {
                client->state = snapshot != NULL ? CLIENT_SERVED : CLIENT_REFUSED;
                client->snapshot = snapshot != NULL ? g_bytes_ref(snapshot) : NULL;
            }
        }
        lws_cancel_service(events->context);
    }
    return NULL;
}

void events_start(Events *events)
{
    events->socket_thread = g_thread_new("events", serve, events);
    events->snapshot_thread = g_thread_new("snapshots", make_snapshots, events);
}

void events_announce(Events *events, json_t *event)
{
    g_autoptr(GBytes) message = message_create(event);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    for (unsigned i = 0; i < events->clients->len; i++) {
        Client *client = events->clients->pdata[i];
        client->backlog_bytes += g_bytes_get_size(message);
        client->overflowed |= client->backlog_bytes > LIMIT_EVENT_BACKLOG_BYTES;
        if (client->overflowed) {
            client_clear(client);
        } else {
            g_queue_push_tail(&client->backlog, g_bytes_ref(message));
        }
    }
    if (events->clients->len > 0) {
        lws_cancel_service(events->context);
    }
}

void events_stop(Events *events)
{
    if (events->socket_thread != NULL) {
        g_mutex_lock(&events->lock);
        events->stopping = true;
        g_cond_signal(&events->changed);
        g_mutex_unlock(&events->lock);
        lws_cancel_service(events->context);
        g_clear_pointer(&events->socket_thread, g_thread_join);
        g_clear_pointer(&events->snapshot_thread, g_thread_join);
    }
}

void events_destroy(Events *events)
{
    events_stop(events);
    g_clear_pointer(&events->context, lws_context_destroy);
    g_ptr_array_unref(events->clients);
    g_mutex_clear(&events->lock);
    g_cond_clear(&events->changed);
    g_free(events);
}
