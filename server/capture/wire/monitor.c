#include "capture/wire/monitor.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/limits.h"
#include "capture/journal.h"
#include "capture/wire/outputs.h"

typedef struct {
    Heard heard;
    Outputs *outputs;
} Followed;

struct Monitor {
    Connection *connection;
    Channel *iopub;
    char *journal;
    GThread *thread;
    GMutex lock;
    GCond changed;
    char *running; /* The request of the cell that runs now. */
    GHashTable *followed;
};

static void followed_destroy(void *data)
{
    g_autofree Followed *followed = data;
    outputs_destroy(followed->outputs);
}

/* By the kernel's own clock, which is the report's, unless it writes a date that we cannot read. */
static int64_t time_of(const Message *message)
{
    int64_t epoch_ns = clock_epoch_ns();
    clock_parse(json_get_text(message->header, "date"), &epoch_ns);
    return epoch_ns;
}

static void note_input(Monitor *monitor, const Message *message)
{
    bool fits = g_bytes_get_size(message->content) <= LIMIT_CELL_SOURCES_BYTES;
    g_autoptr(json_t) content = fits ? message_content(message) : NULL;
    journal_begin(monitor->journal, json_get_text(content, "code"),
                  json_get_int(content, "execution_count"), time_of(message));
    g_free(monitor->running);
    monitor->running = g_strdup(message->parent_id);
}

static void note_status(Monitor *monitor, const Message *message, Followed *followed)
{
    g_autoptr(json_t) content = message_content(message);
    bool idle = g_strcmp0(json_get_text(content, "execution_state"), "idle") == 0;
    if (idle && g_strcmp0(monitor->running, message->parent_id) == 0) {
        journal_end(monitor->journal, time_of(message));
        g_clear_pointer(&monitor->running, g_free);
    }
    if (followed != NULL) {
        followed->heard = idle ? HEARD_IDLE : HEARD_BUSY;
    }
    g_cond_broadcast(&monitor->changed);
}

static void note(Monitor *monitor, const Message *message)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    Followed *followed = g_hash_table_lookup(monitor->followed, message->parent_id);
    if (g_str_equal(message->type, "status")) {
        note_status(monitor, message, followed);
    } else if (g_str_equal(message->type, "execute_input")) {
        note_input(monitor, message);
    } else if (followed != NULL) {
        outputs_add(followed->outputs, message);
    }
}

static void *listen_to_kernel(void *data)
{
    Monitor *monitor = data;
    while (!connection_is_shut(monitor->connection)) {
        g_auto(Message) message = {0};
        if (channel_receive(monitor->iopub, -1, &message)) {
            note(monitor, &message);
        }
    }
    channel_close(monitor->iopub);
    return NULL;
}

Monitor *monitor_create(Connection *connection, const char *journal, Error **error)
{
    Channel *iopub = channel_open(connection, "iopub", error);
    if (iopub == NULL) {
        return NULL;
    }
    Monitor *monitor = g_new0(Monitor, 1);
    monitor->connection = connection;
    monitor->iopub = iopub;
    monitor->journal = g_strdup(journal);
    monitor->followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, followed_destroy);
    monitor->thread = g_thread_new("iopub", listen_to_kernel, monitor);
    return monitor;
}

void monitor_destroy(Monitor *monitor)
{
    g_thread_join(monitor->thread);
    g_hash_table_unref(monitor->followed);
    g_free(monitor->running);
    g_free(monitor->journal);
    g_free(monitor);
}

bool monitor_wait_idle(Monitor *monitor, int timeout_ms)
{
    int64_t deadline = deadline_after_ms(timeout_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    while (monitor->running != NULL &&
           g_cond_wait_until(&monitor->changed, &monitor->lock, deadline)) {
    }
    return monitor->running == NULL;
}

void monitor_follow(Monitor *monitor, const char *id)
{
    Followed *followed = g_new(Followed, 1);
    *followed = (Followed){.heard = HEARD_NOTHING, .outputs = outputs_create()};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    g_hash_table_insert(monitor->followed, g_strdup(id), followed);
}

bool monitor_wait(Monitor *monitor, const char *id, Heard wanted, int timeout_ms)
{
    int64_t deadline = deadline_after_ms(timeout_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    const Followed *followed = g_hash_table_lookup(monitor->followed, id);
    while (followed->heard < wanted &&
           g_cond_wait_until(&monitor->changed, &monitor->lock, deadline)) {
    }
    return followed->heard >= wanted;
}

json_t *monitor_unfollow(Monitor *monitor, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);
    const Followed *followed = g_hash_table_lookup(monitor->followed, id);
    json_t *outputs = outputs_to_json(followed->outputs);
    g_hash_table_remove(monitor->followed, id);
    return outputs;
}
