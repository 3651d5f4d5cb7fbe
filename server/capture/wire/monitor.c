#include "capture/wire/monitor.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/limits.h"

struct Monitor {
    Connection *connection;
    CellListener listener;
    GThread *thread;
    Fd wake;
    atomic_bool wants_errors;
    atomic_bool has_heard;

    /* The thread's own. */
    Channel *iopub;
    char *topic_prefix; /* What a topic has before the message's type, once we know. */
    bool hears_errors;

    GMutex lock; /* Of all below. */
    GCond changed;
    GHashTable *running;  /* By shell, the request of the cell that runs there now. */
    GHashTable *followed; /* By request: whether it has begun. */
};

static void want_type(Monitor *monitor, const char *type, bool wanted)
{
    g_autofree char *topic = g_strconcat(monitor->topic_prefix, type, NULL);
    channel_want(monitor->iopub, topic, wanted);
}

/* By convention a topic ends with the message's type. A kernel that has none sends us all. */
static void narrow_topics(Monitor *monitor, const Message *status)
{
    size_t size = 0;
    const char *bytes = status->topic != NULL ? g_bytes_get_data(status->topic, &size) : NULL;
    g_autofree char *topic = g_strndup(size > 0 ? bytes : "", size);
    if (g_str_has_suffix(topic, "status")) {
        monitor->topic_prefix = g_strndup(topic, strlen(topic) - strlen("status"));
        want_type(monitor, "status", true);
        want_type(monitor, "execute_input", true);
    }
}

static void follow_wishes(Monitor *monitor, bool narrowed_now)
{
    bool wanted = monitor->wants_errors;
    if (monitor->topic_prefix != NULL && wanted != monitor->hears_errors) {
        want_type(monitor, "error", wanted);
        monitor->hears_errors = wanted;
    }
    if (narrowed_now) {
        channel_want(monitor->iopub, "", false);
    }
}

static void tell(const Monitor *monitor, const Message *message, CellNews news)
{
    /* By the kernel's own clock, which is the report's, unless we cannot read its date. */
    news.epoch_ns = clock_epoch_ns();
    clock_parse(json_get_text(message->header, "date"), &news.epoch_ns);
    news.shell = message->shell;
    monitor->listener.hear(monitor->listener.data, &news);
}

static bool is_of_running_cell(const Monitor *monitor, const Message *message)
{
    const char *running = g_hash_table_lookup(monitor->running, message->shell);
    return g_strcmp0(running, message->parent_id) == 0;
}

static void note_input(Monitor *monitor, const Message *message)
{
    bool fits = g_bytes_get_size(message->content) <= LIMIT_CELL_SOURCES_BYTES;
    g_autoptr(json_t) content = fits ? message_content(message) : NULL;
    tell(monitor, message,
         (CellNews){.change = CELL_BEGAN,
                    .source = json_get_text(content, "code"),
                    .execution_count = json_get_int(content, "execution_count")});
    g_hash_table_insert(monitor->running, g_strdup(message->shell), g_strdup(message->parent_id));
}

static void note_error(const Monitor *monitor, const Message *message)
{
    g_autoptr(json_t) content = message_content(message);
    bool interrupted = g_strcmp0(json_get_text(content, "ename"), "KeyboardInterrupt") == 0;
    tell(monitor, message, (CellNews){.change = interrupted ? CELL_INTERRUPTED : CELL_RAISED});
}

static void note_status(Monitor *monitor, const Message *message)
{
    if (message_says_idle(message) && is_of_running_cell(monitor, message)) {
        tell(monitor, message, (CellNews){.change = CELL_ENDED});
        g_hash_table_remove(monitor->running, message->shell);
    }
    if (g_hash_table_contains(monitor->followed, message->parent_id)) {
        g_hash_table_insert(monitor->followed, g_strdup(message->parent_id), monitor);
    }
    monitor->has_heard = true;
    if (monitor->topic_prefix == NULL) {
        narrow_topics(monitor, message);
    }
    g_cond_broadcast(&monitor->changed);
}

static void note(Monitor *monitor, const Message *message)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    if (g_str_equal(message->type, "status")) {
        note_status(monitor, message);
    } else if (g_str_equal(message->type, "execute_input")) {
        note_input(monitor, message);
    } else if (g_str_equal(message->type, "error") && is_of_running_cell(monitor, message)) {
        note_error(monitor, message);
    }
}

static void *listen_to_kernel(void *data)
{
    Monitor *monitor = data;
    while (!connection_is_shut(monitor->connection)) {
        channel_wait(monitor->iopub, NULL, monitor->wake, -1);
        eventfd_t count = 0;
        eventfd_read(monitor->wake, &count);
        bool was_wide = monitor->topic_prefix == NULL;
        g_auto(Message) message = {0};
        if (channel_receive(monitor->iopub, 0, &message)) {
            note(monitor, &message);
        }
        follow_wishes(monitor, was_wide && monitor->topic_prefix != NULL);
    }
    channel_close(monitor->iopub);
    return NULL;
}

Monitor *monitor_create(Connection *connection, CellListener listener, Error **error)
{
    Channel *iopub = channel_open(connection, "iopub", error);
    if (iopub == NULL) {
        return NULL;
    }
    Monitor *monitor = g_new0(Monitor, 1);
    monitor->connection = connection;
    monitor->listener = listener;
    monitor->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    monitor->iopub = iopub;
    monitor->running = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    monitor->followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    monitor->thread = g_thread_new("iopub", listen_to_kernel, monitor);
    return monitor;
}

void monitor_destroy(Monitor *monitor)
{
    g_thread_join(monitor->thread);
    fd_close(&monitor->wake);
    g_hash_table_unref(monitor->running);
    g_hash_table_unref(monitor->followed);
    g_free(monitor->topic_prefix);
    g_free(monitor);
}

void monitor_hear_errors(Monitor *monitor, bool wanted)
{
    monitor->wants_errors = wanted;
    eventfd_write(monitor->wake, 1);
}

bool monitor_has_heard(Monitor *monitor)
{
    return monitor->has_heard;
}

bool monitor_wait_idle(Monitor *monitor, int timeout_ms)
{
    int64_t deadline = deadline_after_ms(timeout_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    while (g_hash_table_contains(monitor->running, "") &&
           g_cond_wait_until(&monitor->changed, &monitor->lock, deadline)) {
    }
    return !g_hash_table_contains(monitor->running, "");
}

void monitor_follow(Monitor *monitor, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    g_hash_table_insert(monitor->followed, g_strdup(id), NULL);
}

void monitor_unfollow(Monitor *monitor, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    g_hash_table_remove(monitor->followed, id);
}

bool monitor_wait_begun(Monitor *monitor, const char *id, int timeout_ms)
{
    int64_t deadline = deadline_after_ms(timeout_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    while (g_hash_table_lookup(monitor->followed, id) == NULL &&
           g_cond_wait_until(&monitor->changed, &monitor->lock, deadline)) {
    }
    return g_hash_table_lookup(monitor->followed, id) != NULL;
}
