#include "library/indexing.h"

#include "base/clock.h"
#include "library/library_state.h"
#include "library/pending.h"
#include "library/story.h"
#include "library/view.h"

/* Jupyter relays each event to each client, on the thread that answers all its requests. */
#define PROGRESS_PAUSE_MS 500

/* Shared by all who are opening one report. */
typedef struct {
    Library *library;
    char *id;
    unsigned readers;
    Cancel *cancel;
    int awaited;         /* Whether a client has asked for it. */
    int64_t quiet_until; /* A deadline, before which no more progress is announced. */
} Reading;

static Reading *reading_join(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    Reading *reading = g_hash_table_lookup(library->readings, id);
    if (reading == NULL) {
        reading = g_new(Reading, 1);
        *reading = (Reading){.library = library, .id = g_strdup(id), .cancel = cancel_create()};
        g_hash_table_insert(library->readings, reading->id, reading);
    }
    if (library->stopping) {
        cancel_request(reading->cancel);
    }
    reading->readers++;
    return reading;
}

static void reading_leave(Reading *reading)
{
    Library *library = reading->library;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    if (--reading->readers == 0) {
        g_hash_table_remove(library->importing, reading->id);
        g_hash_table_remove(library->readings, reading->id);
        g_cond_broadcast(&library->changed);
        cancel_destroy(reading->cancel);
        g_free(reading->id);
        g_free(reading);
    }
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_leave)

/* Returns whether that is a change. */
static bool reading_set_importing(Reading *reading, bool importing)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->library->lock);
    GHashTable *ids = reading->library->importing;
    return importing ? g_hash_table_add(ids, reading->id) : g_hash_table_remove(ids, reading->id);
}

static bool reading_take_turn_to_announce(Reading *reading)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->library->lock);
    bool is_due = deadline_left_ms(reading->quiet_until) == 0;
    if (is_due) {
        reading->quiet_until = deadline_after_ms(PROGRESS_PAUSE_MS);
    }
    return is_due;
}

static void on_progress(void *data, const char *stage, double fraction)
{
    Reading *reading = data;
    if (reading_set_importing(reading, true)) {
        library_announce(reading->library, reading->id);
    }
    if (!reading_take_turn_to_announce(reading)) {
        return;
    }
    const Host *host = &reading->library->config.host;
    host->announce(host->data,
                   json_pack("{s:s, s:s, s:o, s:o}", "type", "progress", "report_id", reading->id,
                             "stage", json_text(stage), "fraction", json_finite(fraction)));
}

static void record_outcome(Reading *reading, const CatalogRow *row, const Report *report,
                           const Error *failure)
{
    Library *library = reading->library;
    bool is_news = report == NULL || !row->is_indexed;
    /* A file that was moved meanwhile has not failed. */
    bool is_gone = failure != NULL && g_str_equal(failure->reason, "file_not_found");
    if (is_news && !is_gone && cancel_check(reading->cancel, NULL)) {
        catalog_set_indexed(library->config.database, reading->id, failure, NULL);
    }
    if (report != NULL && !row->is_capture) {
        is_news |= story_adopt(library, row, report);
    }
    if (reading_set_importing(reading, false) || is_news) {
        library_announce(library, reading->id);
    }
}

typedef enum {
    OPEN_IN_BACKGROUND,
    OPEN_FOR_CLIENT,
    OPEN_IF_INDEXED,
} Purpose;

static Report *open_row(Reading *reading, const CatalogRow *row, ToolPaths tools, Purpose purpose,
                        Error **error)
{
    Library *library = reading->library;
    g_autoptr(Manifest) fallback = story_recall(library, row);
    const ReportSource source = {
        .file = row->file,
        .tools = tools,
        .fallback = fallback,
        .on_progress = on_progress,
        .data = reading,
        .cancel = reading->cancel,
        .indexed_only = purpose == OPEN_IF_INDEXED,
        .awaited = &reading->awaited,
    };
    g_autofree char *state = report_describe_files(row->file);
    Report *report = report_open(library->cache, &source, error);
    if (report != NULL && fallback != NULL && story_complete(library, row, report)) {
        report_close(report);
        g_free(state);
        state = report_describe_files(row->file);
        report = report_open(library->cache, &source, error);
    }
    if (report != NULL && purpose != OPEN_IN_BACKGROUND) {
        shelf_put(library->shelf, row->id, report, &source, state);
    }
    return report;
}

static Report *reading_open(Reading *reading, Purpose purpose, Error **error)
{
    Library *library = reading->library;
    g_autoptr(CatalogRow) row = library_row_when_ready(library, reading->id, STORY_DETAILS, error);
    g_autoptr(json_t) settings = row ? settings_get(library->config.settings, error) : NULL;
    if (settings == NULL) {
        if (reading_set_importing(reading, false)) {
            library_announce(library, reading->id);
        }
        return NULL;
    }
    g_autoptr(Error) failure = NULL;
    Report *report =
        open_row(reading, row, (ToolPaths)SETTINGS_TOOL_PATHS(settings), purpose, &failure);
    if (report != NULL || purpose != OPEN_IF_INDEXED) {
        record_outcome(reading, row, report, failure);
    }
    if (report == NULL) {
        error_propagate(error, failure);
    }
    return report;
}

Report *library_open(Library *library, const char *id, Error **error)
{
    Report *kept = shelf_take(library->shelf, id);
    if (kept != NULL) {
        return kept;
    }
    g_autoptr(Reading) reading = reading_join(library, id);
    g_atomic_int_set(&reading->awaited, true);
    return reading_open(reading, OPEN_FOR_CLIENT, error);
}

void library_close_all(Library *library)
{
    shelf_drop(library->shelf, NULL);
    set_shelf_close_all(library->sets);
}

static void index_job(void *data)
{
    g_autoptr(Reading) reading = data;
    report_close(reading_open(reading, OPEN_IN_BACKGROUND, NULL));
}

void library_index_later(Library *library, const char *id)
{
    Reading *reading = reading_join(library, id);
    reading_set_importing(reading, true);
    library_announce(library, id);
    workers_run(library->workers, index_job, reading);
}

Report *library_open_indexed(Library *library, const char *id)
{
    Report *report = shelf_take(library->shelf, id);
    if (report != NULL || library_is_delivering(library, id)) {
        return report;
    }
    g_autoptr(Reading) reading = reading_join(library, id);
    g_autoptr(Error) failure = NULL;
    report = reading_open(reading, OPEN_IF_INDEXED, &failure);
    if (report == NULL && g_str_equal(failure->reason, "not_indexed")) {
        library_index_in_turn(library, id);
    }
    return report;
}

static void queue_job(void *data)
{
    Library *library = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    for (const char *id = NULL; (id = g_queue_peek_head(&library->unindexed)) != NULL;) {
        if (!library->stopping) {
            g_clear_pointer(&locker, g_mutex_locker_free);
            index_job(reading_join(library, id));
            locker = g_mutex_locker_new(&library->lock);
        }
        g_free(g_queue_pop_head(&library->unindexed));
    }
}

void library_index_in_turn(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    g_queue_push_tail(&library->unindexed, g_strdup(id));
    if (library->unindexed.length == 1) {
        workers_run(library->workers, queue_job, library);
    }
}

static gboolean cancel_if_named(void *key, void *value, void *id)
{
    const Reading *reading = value;
    bool named = id == NULL || g_str_equal(key, id);
    if (named) {
        cancel_request(reading->cancel);
    }
    return named;
}

void library_cancel_imports(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    while (g_hash_table_find(library->readings, cancel_if_named, (void *)id) != NULL) {
        g_cond_wait(&library->changed, &library->lock);
    }
}
