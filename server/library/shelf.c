#include "library/shelf.h"

#include "library/sweeper.h"

/* Enough for a few tabs and a comparison. */
#define OPEN_MAX 8
#define KNOWN_MAX 32
/* So that we notice in the end if the user's other server has taken a report off the list. */
#define KNOWN_US (10 * G_TIME_SPAN_MINUTE)

/* Counted, so that files are looked at outside the shelf's lock, which guards the last two fields.
 */
typedef struct {
    char *id;
    char *file;
    char *ncu_path;
    char *state;
    Manifest *fallback; /* If it was needed. */
    Report *report;     /* NULL once closed. */
    int64_t used_us;
} Slot;

struct Shelf {
    ReportCache *cache;
    int64_t open_us;
    Sweeper *sweeper;
    GMutex lock;  /* Of all below. */
    GQueue slots; /* The latest used first. */
};

static void slot_clear(void *data)
{
    Slot *slot = data;
    g_free(slot->id);
    g_free(slot->file);
    g_free(slot->ncu_path);
    g_free(slot->state);
    manifest_release(slot->fallback);
    report_close(slot->report);
}

static void slot_release(Slot *slot)
{
    g_atomic_rc_box_release_full(slot, slot_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, slot_release)

/* Returns when the last open report is due to be closed, or 0 if none is open. */
static int64_t close_unused(void *data)
{
    Shelf *shelf = data;
    int64_t now_us = g_get_monotonic_time();
    int64_t due_us = 0;
    unsigned position = 0;
    for (GList *link = shelf->slots.head; link != NULL; link = link->next, position++) {
        Slot *slot = link->data;
        if (position >= OPEN_MAX || slot->used_us + shelf->open_us <= now_us) {
            g_clear_pointer(&slot->report, report_close);
        } else if (slot->report != NULL) {
            due_us = MAX(due_us, slot->used_us + shelf->open_us);
        }
    }
    return due_us;
}

Shelf *shelf_create(ReportCache *cache, int64_t open_ms)
{
    Shelf *shelf = g_new0(Shelf, 1);
    shelf->cache = cache;
    shelf->open_us = open_ms * G_TIME_SPAN_MILLISECOND;
    shelf->sweeper = sweeper_create(&shelf->lock, close_unused, shelf);
    return shelf;
}

void shelf_destroy(Shelf *shelf)
{
    shelf_drop(shelf, NULL);
    sweeper_destroy(shelf->sweeper);
    g_free(shelf);
}

/* With the lock held, for a slot that is not in the queue. */
static void put_first(Shelf *shelf, Slot *slot, Report *report)
{
    Report *before = slot->report;
    slot->report = report_share(report);
    report_close(before);
    slot->used_us = g_get_monotonic_time();
    g_queue_push_head(&shelf->slots, slot);
    if (shelf->slots.length > KNOWN_MAX) {
        slot_release(g_queue_pop_tail(&shelf->slots));
    }
    sweeper_run(shelf->sweeper);
}

static int compare_id(const void *slot, const void *id)
{
    return id != NULL ? strcmp(((const Slot *)slot)->id, id) : 0;
}

static void remove_slots(Shelf *shelf, const char *id)
{
    for (GList *link = NULL; (link = g_queue_find_custom(&shelf->slots, id, compare_id)) != NULL;) {
        slot_release(link->data);
        g_queue_delete_link(&shelf->slots, link);
    }
}

void shelf_drop(Shelf *shelf, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    remove_slots(shelf, id);
    sweeper_wake(shelf->sweeper);
}

void shelf_put(Shelf *shelf, const char *id, Report *report, const ReportSource *source,
               const char *state)
{
    const Manifest *fallback = source->fallback;
    bool fell_back = fallback != NULL && fallback->document == report_manifest(report)->document;
    Slot *slot = g_atomic_rc_box_new0(Slot);
    *slot = (Slot){
        .id = g_strdup(id),
        .file = g_strdup(source->file),
        .ncu_path = g_strdup(source->tools.ncu),
        .state = g_strdup(state),
        .fallback = fell_back ? manifest_share(fallback) : NULL,
    };
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    remove_slots(shelf, id);
    put_first(shelf, slot, report);
}

static Slot *find_slot(Shelf *shelf, const char *id, Report **report)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    const GList *link = g_queue_find_custom(&shelf->slots, id, compare_id);
    Slot *slot = link != NULL ? link->data : NULL;
    if (slot == NULL || slot->used_us + KNOWN_US < g_get_monotonic_time()) {
        return NULL;
    }
    *report = slot->report != NULL ? report_share(slot->report) : NULL;
    return (Slot *)g_atomic_rc_box_acquire(slot);
}

static bool is_unchanged(const Slot *slot)
{
    g_autofree char *resolved = realpath(slot->file, NULL);
    g_autofree char *state = report_describe_files(slot->file);
    return g_strcmp0(resolved, slot->file) == 0 && g_str_equal(state, slot->state);
}

Report *shelf_take(Shelf *shelf, const char *id)
{
    g_autoptr(Report) report = NULL;
    g_autoptr(Slot) slot = find_slot(shelf, id, &report);
    if (slot == NULL) {
        return NULL;
    }
    if (report == NULL) {
        const ReportSource source = {.file = slot->file,
                                     .tools.ncu = slot->ncu_path,
                                     .fallback = slot->fallback,
                                     .indexed_only = true};
        report = report_open(shelf->cache, &source, NULL);
    }
    if (report == NULL || !report_index_is_intact(report) || !is_unchanged(slot)) {
        shelf_drop(shelf, id);
        return NULL;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->lock);
    if (g_queue_remove(&shelf->slots, slot)) {
        put_first(shelf, slot, report);
    }
    return g_steal_pointer(&report);
}
