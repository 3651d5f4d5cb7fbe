#include "net/events.h"

#include <errno.h>
#include <libwebsockets.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/json.h"
#include "base/limits.h"

#define CLOSE_TRY_AGAIN_LATER 1013
#define DESCRIPTOR_HEADROOM 32

typedef struct {
    struct lws *socket;
    GQueue backlog; /* Of GBytes. */
    size_t backlog_bytes;
    bool overflowed;
} Client;

struct Events {
    struct lws_context *context;
    struct lws_protocols protocols[2];
    json_t *(*snapshot)(void *data);
    void *data;
    GThread *thread;
    atomic_bool stopping;
    GMutex lock; /* Of `clients` and their backlogs. */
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
    *client = (Client){.socket = socket};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&events->lock);
    if (events->clients->len >= LIMIT_EVENT_CLIENTS) {
        unsigned char reason[] = "Too many clients. Close some tabs.";
        lws_close_reason(socket, CLOSE_TRY_AGAIN_LATER, reason, sizeof reason - 1);
        return false;
    }
    g_ptr_array_add(events->clients, client);
    g_clear_pointer(&locker, g_mutex_locker_free);

    /* Joined first, so that no change falls between the snapshot and the events after it. */
    json_t *state = events->snapshot(events->data);
    if (state == NULL) {
        unsigned char reason[] = "The database cannot be read just now.";
        lws_close_reason(socket, CLOSE_TRY_AGAIN_LATER, reason, sizeof reason - 1);
        client_leave(events, client);
        return false;
    }
    GBytes *snapshot = message_create(state);
    locker = g_mutex_locker_new(&events->lock);
    g_queue_push_head(&client->backlog, snapshot);
    lws_callback_on_writable(socket);
    return true;
}

static bool client_write(Events *events, Client *client)
{
    g_mutex_lock(&events->lock);
    g_autoptr(GBytes) message = g_queue_pop_head(&client->backlog);
    size_t size = message != NULL ? g_bytes_get_size(message) : 0;
    client->backlog_bytes -= MIN(size, client->backlog_bytes);
    g_mutex_unlock(&events->lock);
    if (message == NULL) {
        return true;
    }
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
        } else if (client->backlog.length > 0) {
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

void events_start(Events *events)
{
    events->thread = g_thread_new("events", serve, events);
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
    if (events->thread != NULL) {
        events->stopping = true;
        lws_cancel_service(events->context);
        g_clear_pointer(&events->thread, g_thread_join);
    }
}

void events_destroy(Events *events)
{
    events_stop(events);
    g_clear_pointer(&events->context, lws_context_destroy);
    g_ptr_array_unref(events->clients);
    g_mutex_clear(&events->lock);
    g_free(events);
}
