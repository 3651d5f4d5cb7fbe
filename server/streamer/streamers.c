#include "streamer/streamers.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/limits.h"
#include "streamer/leftovers.h"
#include "streamer/streamer.h"

struct Streamers {
    StreamerHost host;
    GStringChunk *texts; /* Those of the host's config. */
    Cancel *stopping;
    GThread *sweeper;
    /* Under the host's mutex. Each streamer's thread joins the one that ended before it. */
    GThread *last_ended;
};

typedef struct {
    Streamers *streamers;
    Streamer *streamer;
} Job;

static void *sweep(void *data)
{
    Streamers *streamers = data;
    g_autoptr(Engine) engine = engine_connect(streamers->stopping, NULL);
    if (engine != NULL) {
        streamer_host_tidy(&streamers->host, engine, streamers->stopping);
    }
    return NULL;
}

Streamers *streamers_create(const StreamersConfig *config)
{
    Streamers *streamers = g_new0(Streamers, 1);
    StreamerHost *host = &streamers->host;
    host->config = *config;
    g_mutex_init(&host->mutex);
    g_cond_init(&host->changed);

    streamers->texts = g_string_chunk_new(KIB);
    const char **texts[] = {&host->config.owner,    &host->config.data_dir, &host->config.listen_ip,
                            &host->config.base_url, &host->config.certfile, &host->config.keyfile};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        bool given = *texts[i] != NULL && **texts[i] != '\0';
        *texts[i] = given ? g_string_chunk_insert(streamers->texts, *texts[i]) : NULL;
    }
    streamers->stopping = cancel_create();
    streamers->host.open = g_ptr_array_new_with_free_func((GDestroyNotify)streamer_unref);
    if (leftovers_possible(config)) {
        streamers->sweeper = g_thread_new("leftovers", sweep, streamers);
    }
    return streamers;
}

void streamers_stop(Streamers *streamers)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamers->host.mutex);
    cancel_request(streamers->stopping);
    for (guint i = 0; i < streamers->host.open->len; i++) {
        const Streamer *streamer = streamers->host.open->pdata[i];
        cancel_request(streamer->cancel);
    }
}

void streamers_destroy(Streamers *streamers)
{
    StreamerHost *host = &streamers->host;
    streamers_stop(streamers);
    g_mutex_lock(&host->mutex);
    while (streamers->host.open->len > 0) {
        g_cond_wait(&host->changed, &host->mutex);
    }
    g_mutex_unlock(&host->mutex);
    g_clear_pointer(&streamers->last_ended, g_thread_join);
    g_clear_pointer(&streamers->sweeper, g_thread_join);

    g_ptr_array_unref(streamers->host.open);
    cancel_destroy(streamers->stopping);
    g_string_chunk_free(streamers->texts);
    g_cond_clear(&host->changed);
    g_mutex_clear(&host->mutex);
    g_free(streamers);
}

static void *run_job(void *data)
{
    g_autofree Job *job = data;
    Streamers *streamers = job->streamers;
    StreamerHost *host = &streamers->host;
    Streamer *streamer = job->streamer;
    streamer_run(streamer);
    host->config.announce(host->config.data,
                          json_pack("{s:s, s:s}", "type", "streamer_removed", "id", streamer->id));

    g_mutex_lock(&host->mutex);
    streamer->ended = true;
    g_ptr_array_remove(streamers->host.open, streamer);
    GThread *earlier = streamers->last_ended;
    streamers->last_ended = g_thread_ref(g_thread_self());
    g_cond_broadcast(&host->changed);
    g_mutex_unlock(&host->mutex);
    g_clear_pointer(&earlier, g_thread_join);
    return NULL;
}

/* The static functions from here on need the host's mutex. */

static json_t *show(const Streamer *streamer)
{
    json_t *object = streamer_to_json(streamer);
    json_object_set_new(object, "password", json_text(streamer->access.password));
    return object;
}

static void set_lease(Streamer *streamer, int64_t lease_s)
{
    streamer->lease_deadline = lease_s > 0 ? deadline_after_ms(lease_s * 1000) : 0;
}

static bool admit(Streamers *streamers, Streamer *streamer, Error **error)
{
    if (!cancel_check(streamers->stopping, error)) {
        return false;
    }
    if (streamers->host.open->len >= LIMIT_STREAMERS) {
        return error_set(
            error, ERROR_CONFLICT, "too_many_streamers", "Close another report's Nsight GUI tab.",
            "%d reports are open in NVIDIA's GUI, which is the limit.", LIMIT_STREAMERS);
    }
    g_ptr_array_add(streamers->host.open, streamer_ref(streamer));
    Job *job = g_new(Job, 1);
    *job = (Job){streamers, streamer};
    g_thread_unref(g_thread_new("streamer", run_job, job));
    return true;
}

static void close_and_wait(Streamer *streamer)
{
    cancel_request(streamer->cancel);
    while (!streamer->ended) {
        g_cond_wait(&streamer->host->changed, &streamer->host->mutex);
    }
}

static bool wait_until_ready(Streamer *streamer, Error **error)
{
    while (streamer->state < STREAMER_READY && !streamer->ended) {
        g_cond_wait(&streamer->host->changed, &streamer->host->mutex);
    }
    if (streamer->error == NULL) {
        return cancel_check(streamer->cancel, error);
    }
    close_and_wait(streamer);
    return error_propagate(error, streamer->error);
}

static Streamer *find(const Streamers *streamers, const char *id, Error **error)
{
    Streamer *streamer = streamer_find(&streamers->host, id);
    if (streamer != NULL) {
        return streamer_ref(streamer);
    }
    error_set(error, ERROR_NOT_FOUND, "streamer_not_found", "Open the report again.",
              "This GUI is no longer open: it was closed, or Jupyter or Cellsight restarted.");
    return NULL;
}

json_t *streamers_open(Streamers *streamers, const StreamerRequest *request, Error **error)
{
    StreamerHost *host = &streamers->host;
    g_autoptr(json_t) settings = settings_get(host->config.settings, error);
    Blueprint *blueprint =
        settings != NULL ? blueprint_create(&host->config, settings, request, error) : NULL;
    g_autoptr(Streamer) streamer =
        blueprint != NULL ? streamer_create(host, blueprint, request->report, error) : NULL;
    if (streamer == NULL) {
        return NULL;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->mutex);
    if (!admit(streamers, streamer, error) ||
        (request->wait && !wait_until_ready(streamer, error))) {
        return NULL;
    }
    /* A caller that waits cannot renew meanwhile, so the lease runs from the reply. */
    set_lease(streamer, request->lease_s);
    return show(streamer);
}

json_t *streamers_get(Streamers *streamers, const char *id, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamers->host.mutex);
    g_autoptr(Streamer) streamer = find(streamers, id, error);
    return streamer != NULL ? show(streamer) : NULL;
}

json_t *streamers_renew(Streamers *streamers, const char *id, int64_t lease_s, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamers->host.mutex);
    g_autoptr(Streamer) streamer = find(streamers, id, error);
    if (streamer == NULL) {
        return NULL;
    }
    set_lease(streamer, lease_s);
    return show(streamer);
}

json_t *streamers_list(Streamers *streamers)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamers->host.mutex);
    json_t *list = json_array();
    for (guint i = 0; i < streamers->host.open->len; i++) {
        json_array_append_new(list, show(streamers->host.open->pdata[i]));
    }
    return list;
}

bool streamers_close(Streamers *streamers, const char *id, Error **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamers->host.mutex);
    g_autoptr(Streamer) streamer = find(streamers, id, error);
    if (streamer == NULL) {
        return false;
    }
    close_and_wait(streamer);
    return streamer->removal_error == NULL || error_propagate(error, streamer->removal_error);
}
