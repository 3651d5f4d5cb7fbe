#include "library/set_shelf.h"

#include "base/limits.h"
#include "library/sweeper.h"
#include "report/sets/report_set.h"

/* Enough for two tabs and a comparison. */
#define OPEN_MAX 4

typedef struct {
    char *id;
    json_t *description;
    ReportSet *set; /* NULL unless it is open. */
    int64_t used_us;
} Entry;

struct SetShelf {
    int64_t open_us;
    Sweeper *sweeper;
    GMutex lock;    /* Of all below. */
    GQueue entries; /* The latest used first. */
};

static void entry_destroy(void *data)
{
    Entry *entry = data;
    g_free(entry->id);
    json_decref(entry->description);
    report_set_close(entry->set);
    g_free(entry);
}

/* Returns when the next open set is due to be closed, or 0 if none is open. */
static int64_t close_unused(void *data)
{
    SetShelf *shelf = data;
    int64_t due_us = 0;
    unsigned open = 0;
    for (GList *link = shelf->entries.head; link != NULL; link = link->next) {
        Entry *entry = link->data;
        if (open == OPEN_MAX || entry->used_us + shelf->open_us <= g_get_monotonic_time()) {
            g_clear_pointer(&entry->set, report_set_close);
        } else if (entry->set != NULL) {
            due_us = entry->used_us + shelf->open_us;
            open++;
        }
    }
    return due_us;
}

SetShelf *set_shelf_create(int64_t open_ms)
{
    SetShelf *shelf = g_new0(SetShelf, 1);
    shelf->open_us = open_ms * G_TIME_SPAN_MILLISECOND;
    shelf->sweeper = sweeper_create(&shelf->lock, close_unused, shelf);
    return shelf;
}

void set_shelf_close_all(SetShelf *shelf)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    for (GList *link = shelf->entries.head; link != NULL; link = link->next) {
        g_clear_pointer(&((Entry *)link->data)->set, report_set_close);
    }
    sweeper_wake(shelf->sweeper);
}

void set_shelf_destroy(SetShelf *shelf)
{
    set_shelf_close_all(shelf);
    sweeper_destroy(shelf->sweeper);
    g_queue_clear_full(&shelf->entries, entry_destroy);
    g_free(shelf);
}

/* With the lock held. The entry becomes the latest used. */
static Entry *use_entry(SetShelf *shelf, const char *id)
{
    for (GList *link = shelf->entries.head; link != NULL; link = link->next) {
        Entry *entry = link->data;
        if (g_str_equal(entry->id, id)) {
            g_queue_unlink(&shelf->entries, link);
            g_queue_push_head_link(&shelf->entries, link);
            entry->used_us = g_get_monotonic_time();
            return entry;
        }
    }
    return NULL;
}

void set_shelf_put(SetShelf *shelf, const char *id, const json_t *description)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    const Entry *known = use_entry(shelf, id);
    if (known != NULL && json_equal(known->description, description)) {
        return;
    }
    if (known != NULL) {
        entry_destroy(g_queue_pop_head(&shelf->entries));
    }
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.id = g_strdup(id), .description = json_deep_copy(description)};
    g_queue_push_head(&shelf->entries, entry);
    if (shelf->entries.length > LIMIT_SETS) {
        entry_destroy(g_queue_pop_tail(&shelf->entries));
    }
}

json_t *set_shelf_describe(SetShelf *shelf, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    const Entry *entry = use_entry(shelf, id);
    return entry != NULL ? json_deep_copy(entry->description) : NULL;
}

ReportSet *set_shelf_take(SetShelf *shelf, const char *id)
{
    g_mutex_lock(&shelf->lock);
    const Entry *entry = use_entry(shelf, id);
    g_autoptr(ReportSet) set = entry && entry->set ? report_set_share(entry->set) : NULL;
    g_mutex_unlock(&shelf->lock);
    return set != NULL && report_set_is_current(set) ? g_steal_pointer(&set) : NULL;
}

void set_shelf_keep(SetShelf *shelf, const char *id, ReportSet *set)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    Entry *entry = use_entry(shelf, id);
    if (entry == NULL) {
        return;
    }
    report_set_close(entry->set);
    entry->set = report_set_share(set);
    sweeper_run(shelf->sweeper);
}
