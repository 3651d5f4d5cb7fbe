#include "capture/wire/connection.h"

#include <errno.h>
#include <stdatomic.h>
#include <zmq.h>

#include "base/json.h"

/* A starting kernel opens its ports late; a short pause between tries finds it sooner. */
#define RECONNECT_MS 20
/* libzmq's 1,000 would let a flood of images fill our memory. The rest waits in the kernel. */
#define QUEUED_MESSAGES_MAX 16

struct Connection {
    json_t *info;
    Signer signer;
    void *context;
    atomic_bool shut;
};

struct Channel {
    const Connection *connection;
    void *socket;
};

static bool find_digest(const char *scheme, GChecksumType *digest)
{
    static const struct {
        const char *scheme;
        GChecksumType digest;
    } schemes[] = {
        {"hmac-sha256", G_CHECKSUM_SHA256}, {"hmac-sha384", G_CHECKSUM_SHA384},
        {"hmac-sha512", G_CHECKSUM_SHA512}, {"hmac-sha1", G_CHECKSUM_SHA1},
        {"hmac-md5", G_CHECKSUM_MD5},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        if (scheme == NULL || g_str_equal(scheme, schemes[i].scheme)) {
            *digest = schemes[i].digest;
            return true;
        }
    }
    return false;
}

Connection *connection_create(const char *file, Error **error)
{
    g_autoptr(json_t) info = json_load_file(file, 0, NULL);
    Signer signer = {.key = json_get_text(info, "key")};
    if (signer.key == NULL || json_get_text(info, "ip") == NULL ||
        !find_digest(json_get_text(info, "signature_scheme"), &signer.digest)) {
        error_set(error, ERROR_UNPROCESSABLE, "kernel_unreachable",
                  "Use a kernel that Jupyter starts itself, with the default signature scheme.",
                  "The connection file %s is missing or of a kind that Cellsight does not know.",
                  file);
        return NULL;
    }
    Connection *connection = g_new0(Connection, 1);
    connection->info = g_steal_pointer(&info);
    connection->signer = signer;
    connection->context = zmq_ctx_new();
    return connection;
}

void connection_shut(Connection *connection)
{
    connection->shut = true;
    zmq_ctx_shutdown(connection->context);
}

bool connection_is_shut(const Connection *connection)
{
    return connection->shut;
}

void connection_destroy(Connection *connection)
{
    zmq_ctx_term(connection->context);
    json_decref(connection->info);
    g_free(connection);
}

static bool set_number(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_text(void *socket, int option, const char *value)
{
    return zmq_setsockopt(socket, option, value, strlen(value)) == 0;
}

/* Jupyter's clients prove themselves with the kernel's own pair of keys. */
static bool set_curve_keys(void *socket, const json_t *info)
{
    const char *public_key = json_get_text(info, "curve_publickey");
    const char *secret_key = json_get_text(info, "curve_secretkey");
    return public_key == NULL || secret_key == NULL ||
           (set_text(socket, ZMQ_CURVE_SERVERKEY, public_key) &&
            set_text(socket, ZMQ_CURVE_PUBLICKEY, public_key) &&
            set_text(socket, ZMQ_CURVE_SECRETKEY, secret_key));
}

static char *endpoint_of(const json_t *info, const char *name)
{
    g_autofree char *key = g_strconcat(name, "_port", NULL);
    int port = (int)json_get_int(info, key);
    const char *ip = json_get_text(info, "ip");
    if (g_strcmp0(json_get_text(info, "transport"), "ipc") == 0) {
        return g_strdup_printf("ipc://%s-%d", ip, port);
    }
    bool any_address = g_str_equal(ip, "*") || g_str_equal(ip, "0.0.0.0");
    return g_strdup_printf("tcp://%s:%d", any_address ? "127.0.0.1" : ip, port);
}

Channel *channel_open(Connection *connection, const char *name, Error **error)
{
    bool listens = g_str_equal(name, "iopub");
    void *socket = zmq_socket(connection->context, listens ? ZMQ_SUB : ZMQ_DEALER);
    g_autofree char *endpoint = endpoint_of(connection->info, name);
    if (socket == NULL || !set_number(socket, ZMQ_LINGER, 0) ||
        !set_number(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) ||
        !set_number(socket, ZMQ_IPV6, strchr(json_get_text(connection->info, "ip"), ':') != NULL) ||
        !set_number(socket, ZMQ_RCVHWM, QUEUED_MESSAGES_MAX) ||
        (listens && !set_text(socket, ZMQ_SUBSCRIBE, "")) ||
        !set_curve_keys(socket, connection->info) || zmq_connect(socket, endpoint) != 0) {
        error_set(error, ERROR_UPSTREAM, "kernel_unreachable", "Restart the kernel.",
                  "Cannot connect to the kernel at %s: %s.", endpoint, zmq_strerror(errno));
        zmq_close(socket);
        return NULL;
    }
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){.connection = connection, .socket = socket};
    return channel;
}

void channel_close(Channel *channel)
{
    zmq_close(channel->socket);
    g_free(channel);
}

void channel_want(Channel *channel, const char *topic, bool wanted)
{
    set_text(channel->socket, wanted ? ZMQ_SUBSCRIBE : ZMQ_UNSUBSCRIBE, topic);
}

void channel_wait(Channel *channel, Channel *other, int fd, int timeout_ms)
{
    zmq_pollitem_t items[] = {
        {.socket = channel->socket, .events = ZMQ_POLLIN},
        {.socket = other != NULL ? other->socket : NULL, .fd = -1, .events = ZMQ_POLLIN},
        {.fd = fd, .events = ZMQ_POLLIN},
    };
    zmq_poll(items, G_N_ELEMENTS(items), timeout_ms);
}

void channel_send(Channel *channel, const char *id, const char *type, const json_t *content)
{
    g_autoptr(GPtrArray) frames = message_encode(&channel->connection->signer, id, type, content);
    for (unsigned i = 0; i < frames->len; i++) {
        size_t size = 0;
        const void *data = g_bytes_get_data(frames->pdata[i], &size);
        zmq_send(channel->socket, data, size,
                 ZMQ_DONTWAIT | (i + 1 < frames->len ? ZMQ_SNDMORE : 0));
    }
}

static void part_destroy(void *part)
{
    zmq_msg_close(part);
    g_free(part);
}

bool channel_receive(Channel *channel, int timeout_ms, Message *message)
{
    set_number(channel->socket, ZMQ_RCVTIMEO, timeout_ms);
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (bool more = true; more;) {
        zmq_msg_t *part = g_new(zmq_msg_t, 1);
        zmq_msg_init(part);
        if (zmq_msg_recv(part, channel->socket, 0) < 0) {
            part_destroy(part);
            return false;
        }
        more = zmq_msg_more(part);
        g_ptr_array_add(frames, g_bytes_new_with_free_func(zmq_msg_data(part), zmq_msg_size(part),
                                                           part_destroy, part));
    }
    return message_decode(message, &channel->connection->signer, frames);
}
