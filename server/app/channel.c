#include "app/channel.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/workers.h"

#define READ_BYTES 16384

struct Channel {
    Fd input;
    Fd output;
    GString *unread;
    Workers *workers;
    GMutex writing;
    GMutex lock; /* Of all below. */
    GCond changed;
    json_t *answers; /* By id, until their callers take them. */
    unsigned last_id;
    bool closed;
};

typedef struct {
    Channel *channel;
    ChannelHandler handler;
    void *data;
    json_t *call;
} Job;

Channel *channel_connect(int input, int output)
{
    Channel *channel = g_new0(Channel, 1);
    channel->input = input;
    channel->output = output;
    channel->unread = g_string_new(NULL);
    channel->workers = workers_create();
    channel->answers = json_object();
    return channel;
}

Channel *channel_create(void)
{
    Channel *channel = channel_connect(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                       fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return channel;
}

void channel_hang_up(Channel *channel)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->writing);
    fd_close(&channel->output);
}

json_t *channel_read(Channel *channel)
{
    for (;;) {
        const char *end = memchr(channel->unread->str, '\n', channel->unread->len);
        if (end != NULL) {
            size_t size = (size_t)(end - channel->unread->str);
            json_t *message = json_loadb(channel->unread->str, size, 0, NULL);
            g_string_erase(channel->unread, 0, (gssize)size + 1);
            return message != NULL ? message : json_object();
        }
        char bytes[READ_BYTES];
        ssize_t size = read(channel->input, bytes, sizeof bytes);
        if (size <= 0) {
            return NULL;
        }
        g_string_append_len(channel->unread, bytes, size);
    }
}

void channel_write(Channel *channel, json_t *message)
{
    g_autoptr(json_t) owned = message;
    g_autofree char *text = json_to_text(owned);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->writing);
    fd_write_all(channel->output, line, strlen(line));
}

static void answer_job(void *data)
{
    g_autofree Job *job = data;
    g_autoptr(json_t) call = job->call;
    json_t *result =
        job->handler(job->data, json_get_text(call, "method"), json_object_get(call, "params"));
    channel_write(job->channel,
                  json_pack("{s:O?, s:o?}", "id", json_object_get(call, "id"), "result", result));
}

void channel_serve(Channel *channel, ChannelHandler handler, void *data)
{
    for (json_t *message = NULL; (message = channel_read(channel)) != NULL;) {
        if (json_get_text(message, "method") != NULL) {
            Job job = {.channel = channel, .handler = handler, .data = data, .call = message};
            workers_run(channel->workers, answer_job, g_memdup2(&job, sizeof job));
            continue;
        }
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->lock);
        json_object_set_new(channel->answers, json_get_text(message, "id"), message);
        g_cond_broadcast(&channel->changed);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->lock);
    channel->closed = true;
    g_cond_broadcast(&channel->changed);
}

json_t *channel_call(Channel *channel, const char *method, json_t *params, Error **error)
{
    g_autofree char *id = g_strdup_printf("%u", g_atomic_int_add(&channel->last_id, 1));
    channel_write(channel,
                  json_pack("{s:s, s:s, s:o?}", "id", id, "method", method, "params", params));

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->lock);
    while (!channel->closed && json_object_get(channel->answers, id) == NULL) {
        g_cond_wait(&channel->changed, &channel->lock);
    }
    g_autoptr(json_t) answer = json_incref(json_object_get(channel->answers, id));
    json_object_del(channel->answers, id);
    const json_t *failure = json_object_get(answer, "error");
    if (answer == NULL) {
        error_set(error, ERROR_UNAVAILABLE, "server_stopping", "Start Jupyter again.",
                  "Jupyter is stopping.");
    } else if (failure != NULL) {
        int64_t kind = CLAMP(json_get_int(failure, "status"), ERROR_INVALID, ERROR_NO_SPACE);
        error_set_from_json(error, (ErrorKind)kind, failure);
    }
    return json_incref(json_object_get(answer, "result"));
}

void channel_drain(Channel *channel)
{
    workers_wait(channel->workers);
}

void channel_destroy(Channel *channel)
{
    workers_destroy(channel->workers);
    fd_close(&channel->input);
    fd_close(&channel->output);
    g_string_free(channel->unread, true);
    json_decref(channel->answers);
    g_free(channel);
}
