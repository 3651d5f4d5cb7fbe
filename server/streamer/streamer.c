#include "streamer/streamer.h"

#include <errno.h>
#include <poll.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/json.h"
#include "streamer/container.h"
#include "streamer/leftovers.h"

#define PASSWORD_BYTES 18
#define START_ATTEMPTS 8
#define PAGE_WAIT_MS 45000
#define PAGE_CHECK_MS 200
#define WATCH_MS 2000
#define FAILED_KEPT_MS 300000

static const char *const state_names[] = {
    [STREAMER_PREPARING] = "preparing", [STREAMER_PULLING] = "pulling",
    [STREAMER_COPYING] = "copying",     [STREAMER_STARTING] = "starting",
    [STREAMER_READY] = "ready",         [STREAMER_FAILED] = "failed",
};

/* What only the streamer's own thread touches. */
typedef struct {
    Streamer *streamer;
    Engine *engine;
    Container container;
    PortSet busy; /* Ports that others hold. */
    bool container_made;
} Run;

static char *make_password(Error **error)
{
    guchar bytes[PASSWORD_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        error_set_errno(error, errno, "Cannot make a password");
        return NULL;
    }
    /* Letters and digits only: it passes through the image's shell scripts. */
    return g_strdelimit(g_base64_encode(bytes, sizeof bytes), "+/", 'x');
}

Streamer *streamer_create(StreamerHost *host, Blueprint *blueprint, const json_t *report,
                          Error **error)
{
    g_autoptr(Streamer) streamer = g_atomic_rc_box_new0(Streamer);
    streamer->host = host;
    streamer->blueprint = blueprint;
    streamer->cancel = cancel_create();
    streamer->id = g_uuid_string_random();
    streamer->container_name = g_strconcat("cellsight-", streamer->id, NULL);
    streamer->report_id = g_strdup(json_get_text(report, "id"));
    streamer->report_name = g_strdup(json_get_text(report, "name"));
    streamer->created_ns = clock_epoch_ns();
    streamer->warnings = json_array();
    if (blueprint->warning != NULL) {
        json_array_append_new(streamer->warnings, json_text(blueprint->warning));
    }
    if (blueprint->running_url == NULL) {
        Access *access = &streamer->access;
        access->password = make_password(error);
        access->turn_password = make_password(error);
        if (access->password == NULL || access->turn_password == NULL) {
            return NULL;
        }
    }
    return g_steal_pointer(&streamer);
}

Streamer *streamer_ref(Streamer *streamer)
{
    return g_atomic_rc_box_acquire(streamer);
}

static void streamer_finish(void *data)
{
    Streamer *streamer = data;
    blueprint_destroy(streamer->blueprint);
    cancel_destroy(streamer->cancel);
    g_free(streamer->id);
    g_free(streamer->container_name);
    g_free(streamer->report_id);
    g_free(streamer->report_name);
    g_free(streamer->image);
    g_free(streamer->access.password);
    g_free(streamer->access.turn_password);
    json_decref(streamer->warnings);
    g_clear_pointer(&streamer->error, error_destroy);
    g_clear_pointer(&streamer->removal_error, error_destroy);
}

void streamer_unref(Streamer *streamer)
{
    g_atomic_rc_box_release_full(streamer, streamer_finish);
}

Streamer *streamer_find(const StreamerHost *host, const char *id)
{
    for (guint i = 0; i < host->open->len; i++) {
        Streamer *streamer = host->open->pdata[i];
        if (g_strcmp0(streamer->id, id) == 0) {
            return streamer;
        }
    }
    return NULL;
}

static bool is_open(void *data, const char *id)
{
    StreamerHost *host = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->mutex);
    return streamer_find(host, id) != NULL;
}

void streamer_host_tidy(StreamerHost *host, const Engine *engine, const Cancel *cancel)
{
    leftovers_remove(&host->config, engine, cancel, is_open, host);
}

static json_t *port_to_json(int port)
{
    return port != 0 ? json_integer(port) : NULL;
}

json_t *streamer_to_json(const Streamer *streamer)
{
    const Blueprint *blueprint = streamer->blueprint;
    const Access *access = &streamer->access;
    g_autofree char *created = clock_format(streamer->created_ns);
    g_autofree char *url = NULL;
    if (streamer->state == STREAMER_READY) {
        url = blueprint->running_url != NULL ? g_strdup(blueprint->running_url)
                                             : blueprint_page_url(blueprint, access->http_port);
    }
    return json_pack(
        "{s:s, s:s, s:o, s:s, s:s, s:o?, s:o, s:o, s:o?, s:o?, s:s?, s:o, s:o?}", "id",
        streamer->id, "report_id", streamer->report_id, "name", json_text(streamer->report_name),
        "created", created, "state", state_names[streamer->state], "fraction",
        streamer->state == STREAMER_PULLING ? json_finite(streamer->fraction) : NULL, "image",
        json_text(streamer->image), "url", json_text(url), "http_port",
        port_to_json(access->http_port), "media_port", port_to_json(access->media_port), "username",
        access->password != NULL ? BLUEPRINT_USERNAME : NULL, "warnings",
        json_deep_copy(streamer->warnings), "error",
        streamer->error != NULL ? error_to_json(streamer->error) : NULL);
}

/* `image` may be NULL, to leave it as it is. */
static void enter_state(Streamer *streamer, StreamerState state, const char *image, double fraction)
{
    StreamerHost *host = streamer->host;
    g_mutex_lock(&host->mutex);
    streamer->state = state;
    streamer->fraction = fraction;
    if (image != NULL) {
        g_free(streamer->image);
        streamer->image = g_strdup(image);
    }
    json_t *event =
        json_pack("{s:s, s:o}", "type", "streamer", "streamer", streamer_to_json(streamer));
    g_cond_broadcast(&host->changed);
    g_mutex_unlock(&host->mutex);
    host->config.announce(host->config.data, event);
}

static void on_pull(void *data, const char *reference, double fraction)
{
    enter_state(data, STREAMER_PULLING, reference, fraction);
}

static void add_warning(void *data, const char *text)
{
    Streamer *streamer = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamer->host->mutex);
    json_array_append_new(streamer->warnings, json_text(text));
}

static void release_ports(Streamer *streamer)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamer->host->mutex);
    port_set_remove(&streamer->host->ports, streamer->access.http_port);
    port_set_remove(&streamer->host->ports, streamer->access.media_port);
    streamer->access.http_port = streamer->access.media_port = 0;
}

static bool reserve_port(Run *run, const PortPool *pool, int *port, Error **error)
{
    StreamerHost *host = run->streamer->host;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->mutex);
    bool check_here = engine_remote_host(run->engine) == NULL;
    *port = port_pool_pick(pool, &host->ports, &run->busy, check_here, error);
    port_set_add(&host->ports, *port);
    return *port != 0;
}

static bool reserve_ports(Run *run, Error **error)
{
    Streamer *streamer = run->streamer;
    return reserve_port(run, &streamer->blueprint->http_pool, &streamer->access.http_port, error) &&
           reserve_port(run, &streamer->blueprint->media_pool, &streamer->access.media_port, error);
}

static bool tidy_up(Run *run, Error **error)
{
    bool removed =
        !run->container_made || container_remove(run->engine, run->container.name, error);
    run->container_made = !removed;
    release_ports(run->streamer);
    return removed;
}

/* Only the engine knows for sure which ports are free, and it says so only at the start. */
static bool start_container(Run *run, const Image *image, json_t *labels, Error **error)
{
    for (int attempt = 1;; attempt++) {
        enter_state(run->streamer, STREAMER_COPYING, image->reference, 0);
        run->container_made = true;
        if (!container_create(&run->container, image, labels, error) ||
            !container_copy_files(&run->container, error)) {
            return false;
        }
        enter_state(run->streamer, STREAMER_STARTING, NULL, 0);
        g_autoptr(Error) failure = NULL;
        if (container_start(&run->container, &run->busy, &failure)) {
            return true;
        }
        if (attempt == START_ATTEMPTS || !g_str_equal(failure->reason, "port_taken")) {
            return error_propagate(error, failure);
        }
        if (!tidy_up(run, error) || !reserve_ports(run, error)) {
            return false;
        }
    }
}

/* Sleeps. False if the streamer is closed meanwhile, or its lease has run out. */
static bool stay(Streamer *streamer, int duration_ms, Error **error)
{
    struct pollfd closed = {.fd = cancel_fd(streamer->cancel), .events = POLLIN};
    poll(&closed, 1, duration_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamer->host->mutex);
    if (streamer->lease_deadline != 0 && deadline_left_ms(streamer->lease_deadline) == 0) {
        cancel_request(streamer->cancel);
    }
    return cancel_check(streamer->cancel, error);
}

static bool wait_for_page(Run *run, Error **error)
{
    int64_t deadline = deadline_after_ms(PAGE_WAIT_MS);
    bool answers = false;
    while (container_check(&run->container, &answers, error)) {
        if (answers) {
            return true;
        }
        if (deadline_left_ms(deadline) == 0) {
            /* A browser may well reach what we cannot. */
            add_warning(run->streamer, "The container runs, but its page does not answer the "
                                       "Jupyter server. If it stays blank, use Refresh Tab.");
            return true;
        }
        if (!stay(run->streamer, PAGE_CHECK_MS, error)) {
            break;
        }
    }
    return false;
}

static bool launch(Run *run, Error **error)
{
    Streamer *streamer = run->streamer;
    const Cancel *cancel = streamer->cancel;
    run->engine = engine_connect(cancel, error);
    if (run->engine == NULL) {
        return false;
    }
    run->container = (Container){run->engine, streamer->container_name, streamer->blueprint,
                                 &streamer->access, cancel};
    streamer_host_tidy(streamer->host, run->engine, cancel);
    container_list_ports(run->engine, cancel, &run->busy);

    /* Ports first: nobody should wait for a pull to learn that the pool is exhausted. */
    g_auto(Image) image = {0};
    ImageObserver observer = {on_pull, add_warning, streamer};
    if (!reserve_ports(run, error) ||
        !image_init(&image, run->engine, &streamer->blueprint->image, &observer, cancel, error)) {
        return false;
    }
    g_autoptr(json_t) labels = leftovers_labels(&streamer->host->config, streamer->id, error);
    return labels != NULL && stay(streamer, 0, error) &&
           start_container(run, &image, labels, error) && wait_for_page(run, error);
}

/* Returns only with an error, which is "cancelled" when all went well. */
static void serve(Run *run, Error **error)
{
    Streamer *streamer = run->streamer;
    bool ours = streamer->blueprint->running_url == NULL;
    enter_state(streamer, STREAMER_PREPARING, NULL, 0);
    if (ours && !launch(run, error)) {
        return;
    }
    enter_state(streamer, STREAMER_READY, NULL, 0);
    while (stay(streamer, WATCH_MS, error) &&
           (!ours || container_check(&run->container, NULL, error))) {
    }
}

static void fail(Streamer *streamer, const Error *error)
{
    g_message("Cannot show %s in NVIDIA's GUI (%s).", streamer->report_name, error->reason);
    g_mutex_lock(&streamer->host->mutex);
    error_propagate(&streamer->error, error);
    g_mutex_unlock(&streamer->host->mutex);
    enter_state(streamer, STREAMER_FAILED, NULL, 0);
    int64_t deadline = deadline_after_ms(FAILED_KEPT_MS);
    while (deadline_left_ms(deadline) > 0 && stay(streamer, WATCH_MS, NULL)) {
    }
}

void streamer_run(Streamer *streamer)
{
    Run run = {.streamer = streamer};
    g_autoptr(Error) error = NULL;
    serve(&run, &error);
    if (cancel_check(streamer->cancel, NULL)) {
        tidy_up(&run, NULL);
        fail(streamer, error);
    }
    Error *removal_error = NULL;
    tidy_up(&run, &removal_error);
    g_clear_pointer(&run.engine, engine_destroy);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&streamer->host->mutex);
    streamer->removal_error = removal_error;
}
