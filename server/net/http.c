#include "net/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"

/* Room for a URL as long as Jupyter accepts, so that our own error answers it. */
#define CONNECTION_MEMORY_BYTES (160 * KIB)
#define IDLE_TIMEOUT_S 60
/* A download may be paused, and a piece may take long to make. */
#define STREAM_TIMEOUT_S 600U
/* Connections that are accepted past the limit, so that they can be told why they are refused. */
#define REFUSALS_AT_ONCE 128

struct Http {
    struct MHD_Daemon *daemon;
    HttpCallers callers;
    const Router *router;
    atomic_int serving;
};

typedef struct {
    Request *request;
    Error **error;
} QueryReader;

/* A reply that is being sent. It counts as a request that is being served. */
typedef struct {
    Http *http;
    Producer producer;
    GString *piece;
    size_t sent; /* Of `piece`. */
} Stream;

static enum MHD_Result read_query(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                  const char *name, size_t name_size G_GNUC_UNUSED,
                                  const char *value, size_t value_size)
{
    QueryReader *reader = data;
    return request_add_query(reader->request, name, value, value_size, reader->error) ? MHD_YES
                                                                                      : MHD_NO;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool serve(const Http *http, struct MHD_Connection *connection, const char *method,
                  const char *path, const GString *body, Request *request, Error **error)
{
    if (http->callers == HTTP_FROM_KERNELS) {
        const char *kernel = header(connection, "Cellsight-Kernel");
        request->kernel = kernel != NULL ? kernel : "";
    }
    request->host = header(connection, "Cellsight-Host");
    unsigned grants = router_parse_grants(header(connection, "Cellsight-Grants"));
    const Route *route = router_find(http->router, method, path, grants, request, error);
    if (route == NULL) {
        return false;
    }
    if (body->len > LIMIT_BODY_BYTES) {
        return error_set(error, ERROR_TOO_LARGE, "body_too_large",
                         "Keep data in files, and send only the code that reads them.",
                         "The body is larger than %d MiB.", (int)(LIMIT_BODY_BYTES / MIB));
    }
    QueryReader reader = {.request = request, .error = error};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_query, &reader);
    return *error == NULL && request_set_body(request, body->str, body->len, error) &&
           route->handle(http->router->services, request, error);
}

static bool refuse_crowd(Error **error)
{
    return error_set(error, ERROR_UNAVAILABLE, "too_many_requests",
                     "Try again when some have been answered.",
                     "Cellsight is serving %d requests, which is the limit.", LIMIT_CONNECTIONS);
}

static ssize_t stream_read(void *data, uint64_t position G_GNUC_UNUSED, char *buffer, size_t room)
{
    Stream *stream = data;
    if (stream->sent == stream->piece->len) {
        g_autoptr(Error) error = NULL;
        stream->sent = 0;
        g_string_truncate(stream->piece, 0);
        if (!stream->producer.next(stream->producer.data, stream->piece, &error)) {
            g_message("A reply was broken off. %s", error != NULL ? error->message : "");
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
        if (stream->piece->len == 0) {
            return MHD_CONTENT_READER_END_OF_STREAM;
        }
    }
    size_t count = MIN(room, stream->piece->len - stream->sent);
    memcpy(buffer, stream->piece->str + stream->sent, count);
    stream->sent += count;
    return (ssize_t)count;
}

static void stream_destroy(void *data)
{
    g_autofree Stream *stream = data;
    producer_finish(&stream->producer);
    g_string_free(stream->piece, true);
    stream->http->serving--;
}

static struct MHD_Response *response_create(Http *http, struct MHD_Connection *connection,
                                            Request *request)
{
    size_t size = 0;
    char *content = g_bytes_unref_to_data(g_steal_pointer(&request->content), &size);
    if (request->producer.next == NULL) {
        return MHD_create_response_from_buffer_with_free_callback(size, content, g_free);
    }
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){
        .http = http,
        .producer = request->producer,
        .piece = g_string_new_len(content, (gssize)size),
    };
    g_free(content);
    request->producer = (Producer){0};
    http->serving++;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, STREAM_TIMEOUT_S);
    return MHD_create_response_from_callback(
        request->streamed_size < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)request->streamed_size,
        PRODUCER_PIECE_BYTES, stream_read, stream, stream_destroy);
}

static enum MHD_Result send_reply(Http *http, struct MHD_Connection *connection, Request *request)
{
    struct MHD_Response *response = response_create(http, connection, request);
    if (request->content_type != NULL) {
        MHD_add_response_header(response, "Content-Type", request->content_type);
    }
    if (request->allowed_methods != NULL) {
        MHD_add_response_header(response, "Allow", request->allowed_methods);
    }
    if (request->download_name != NULL) {
        g_autofree char *name = g_uri_escape_string(request->download_name, NULL, false);
        g_autofree char *value = g_strconcat("attachment; filename*=UTF-8''", name, NULL);
        MHD_add_response_header(response, "Content-Disposition", value);
    }
    enum MHD_Result queued = MHD_queue_response(connection, request->status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *upload, size_t *upload_size, void **state)
{
    if (*state == NULL) {
        *state = g_string_new(NULL);
        return MHD_YES;
    }
    GString *body = *state;
    if (*upload_size > 0) {
        /* One byte past the limit is enough to refuse it. */
        size_t room = (size_t)LIMIT_BODY_BYTES + 1 - body->len;
        g_string_append_len(body, upload, (gssize)MIN(*upload_size, room));
        *upload_size = 0;
        return MHD_YES;
    }

    g_auto(Request) request;
    request_init(&request);
    g_autoptr(Error) error = NULL;
    Http *http = data;
    bool served = ++http->serving <= LIMIT_CONNECTIONS
                      ? serve(http, connection, method, path, body, &request, &error)
                      : refuse_crowd(&error);
    http->serving--;
    if (!served) {
        error_set(&error, ERROR_INTERNAL, "internal_error", "Please report this as a bug.",
                  "%s %s failed without a cause.", method, path);
        request_reply(&request, error->kind, error_to_json(error));
    }
    return send_reply(http, connection, &request);
}

static void on_completed(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
                         void **state, enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    if (*state != NULL) {
        g_string_free(g_steal_pointer(state), true);
    }
}

static Fd listen_at(const char *path, Error **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        error_set_errno(error, ENAMETOOLONG, "Cannot listen at %s", path);
        return -1;
    }
    unlink(path);
    Fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        error_set_errno(error, errno, "Cannot listen at %s", path);
        fd_close(&fd);
    }
    return fd;
}

Http *http_create(const char *path, HttpCallers callers, const Router *router, Error **error)
{
    Fd fd = listen_at(path, error);
    if (fd < 0) {
        return NULL;
    }
    g_autofree Http *http = g_new(Http, 1);
    *http = (Http){.callers = callers, .router = router};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, LIMIT_CONNECTIONS + REFUSALS_AT_ONCE, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    http->daemon =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                         0, NULL, NULL, on_request, http, MHD_OPTION_NOTIFY_COMPLETED, on_completed,
                         NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (http->daemon == NULL) {
        error_set_errno(error, errno, "Cannot serve HTTP at %s", path);
        return NULL;
    }
    return g_steal_pointer(&http);
}

void http_destroy(Http *http)
{
    MHD_stop_daemon(http->daemon);
    g_free(http);
}
