#include "app/link.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/workers.h"

#define READ_BYTES 16384

struct Link {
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
    Link *link;
    LinkHandler handler;
    void *data;
    json_t *call;
} Job;

Link *link_create(void)
{
    Link *link = g_new0(Link, 1);
    link->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    link->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    link->unread = g_string_new(NULL);
    link->workers = workers_create();
    link->answers = json_object();
    return link;
}

json_t *link_read(Link *link)
{
    for (;;) {
        const char *end = memchr(link->unread->str, '\n', link->unread->len);
        if (end != NULL) {
            size_t size = (size_t)(end - link->unread->str);
            json_t *message = json_loadb(link->unread->str, size, 0, NULL);
            g_string_erase(link->unread, 0, (gssize)size + 1);
            return message != NULL ? message : json_object();
        }
        char bytes[READ_BYTES];
        ssize_t size = read(link->input, bytes, sizeof bytes);
        if (size <= 0) {
            return NULL;
        }
        g_string_append_len(link->unread, bytes, size);
    }
}

void link_write(Link *link, json_t *message)
{
    g_autoptr(json_t) owned = message;
    g_autofree char *text = json_to_text(owned);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->writing);
    fd_write_all(link->output, line, strlen(line));
}

static void answer_job(void *data)
{
    g_autofree Job *job = data;
    g_autoptr(json_t) call = job->call;
    json_t *result =
        job->handler(job->data, json_get_text(call, "method"), json_object_get(call, "params"));
    link_write(job->link,
               json_pack("{s:O?, s:o?}", "id", json_object_get(call, "id"), "result", result));
}

void link_serve(Link *link, LinkHandler handler, void *data)
{
    for (json_t *message = NULL; (message = link_read(link)) != NULL;) {
        if (json_get_text(message, "method") != NULL) {
            Job job = {.link = link, .handler = handler, .data = data, .call = message};
            workers_run(link->workers, answer_job, g_memdup2(&job, sizeof job));
            continue;
        }
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
        json_object_set_new(link->answers, json_get_text(message, "id"), message);
        g_cond_broadcast(&link->changed);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    link->closed = true;
    g_cond_broadcast(&link->changed);
}

json_t *link_call(Link *link, const char *method, json_t *params, Error **error)
{
    g_autofree char *id = g_strdup_printf("%u", g_atomic_int_add(&link->last_id, 1));
    link_write(link, json_pack("{s:s, s:s, s:o?}", "id", id, "method", method, "params", params));

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->lock);
    while (!link->closed && json_object_get(link->answers, id) == NULL) {
        g_cond_wait(&link->changed, &link->lock);
    }
    g_autoptr(json_t) answer = json_incref(json_object_get(link->answers, id));
    json_object_del(link->answers, id);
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

void link_drain(Link *link)
{
    workers_wait(link->workers);
}

void link_destroy(Link *link)
{
    workers_destroy(link->workers);
    fd_close(&link->input);
    fd_close(&link->output);
    g_string_free(link->unread, true);
    json_decref(link->answers);
    g_free(link);
}
