/* Opening a listed report: its import's progress, cancellation and outcome. */
#include "base/json.h"
#include "library/internal.h"
#include "store/catalog.h"

/* Shared by all who are opening one report. */
typedef struct {
    Library *library;
    char *id;
    unsigned readers;
    Cancel *cancel;
    bool importing;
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
    bool changed = reading->importing != importing;
    reading->importing = importing;
    return changed;
}

static void on_progress(void *data, const char *stage, double fraction)
{
    Reading *reading = data;
    if (reading_set_importing(reading, true)) {
        library_announce(reading->library, reading->id);
    }
    const Host *host = &reading->library->config.host;
    host->announce(host->data,
                   json_pack("{s:s, s:s, s:o, s:o}", "type", "progress", "report_id", reading->id,
                             "stage", json_text(stage), "fraction", json_finite(fraction)));
}

static void record_outcome(Reading *reading, const json_t *row, const Report *report,
                           const Error *failure)
{
    const char *state = report != NULL ? "ready" : "failed";
    bool cancelled = !cancel_check(reading->cancel, NULL);
    bool is_news = report == NULL || g_strcmp0(json_get_text(row, "index_state"), state) != 0;
    if (is_news && !cancelled) {
        g_autoptr(json_t) fields =
            json_pack("{s:s, s:o}", "index_state", state, "error", library_store_error(failure));
        if (report != NULL && json_array_size(json_object_get(row, "sources")) > 0) {
            json_object_set_new(fields, "sources", report_used_sources(report));
        }
        catalog_update(reading->library->config.database, reading->id, fields, NULL);
    }
    if (reading_set_importing(reading, false) || is_news) {
        library_announce(reading->library, reading->id);
    }
}

static Report *reading_open(Reading *reading, Error **error)
{
    Library *library = reading->library;
    g_autoptr(json_t) row = library_row_when_ready(library, reading->id, "cells, sources", error);
    g_autoptr(json_t) settings = row ? settings_get(library->config.settings, error) : NULL;
    if (settings == NULL) {
        if (reading_set_importing(reading, false)) {
            library_announce(library, reading->id);
        }
        return NULL;
    }
    const json_t *cells = json_object_get(row, "cells");
    const json_t *sources = json_object_get(row, "sources");
    ReportSource source = {
        .file = json_get_text(row, "file"),
        .tools = SETTINGS_TOOL_PATHS(settings),
        .cells = json_is_array(cells) ? cells : NULL,
        .sources = json_is_array(sources) ? sources : NULL,
        .on_progress = on_progress,
        .data = reading,
        .cancel = reading->cancel,
    };
    g_autoptr(Error) failure = NULL;
    Report *report = report_open(library->cache, &source, &failure);
    record_outcome(reading, row, report, failure);
    if (report == NULL) {
        error_propagate(error, failure);
    }
    return report;
}

Report *library_open(Library *library, const char *id, Error **error)
{
    g_autoptr(Reading) reading = reading_join(library, id);
    return reading_open(reading, error);
}

static void index_job(void *data)
{
    g_autoptr(Reading) reading = data;
    g_autoptr(Report) report G_GNUC_UNUSED = reading_open(reading, NULL);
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
    g_autoptr(json_t) row = library_row(library, id, "cells", NULL);
    if (g_strcmp0(json_get_text(row, "state"), "ready") != 0 ||
        !library_check_file(json_get_text(row, "file"), NULL)) {
        return NULL;
    }
    const ReportSource source = {.file = json_get_text(row, "file"),
                                 .cells = json_object_get(row, "cells"),
                                 .indexed_only = true};
    Report *report = report_open(library->cache, &source, NULL);
    if (report == NULL) {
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

bool library_is_importing(Library *library, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library->lock);
    const Reading *reading = g_hash_table_lookup(library->readings, id);
    return reading != NULL && reading->importing;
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
