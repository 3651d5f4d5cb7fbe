#include "app/serve.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "app/channel.h"
#include "app/scratch.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/log.h"
#include "capture/lifecycle.h"
#include "handlers/routes.h"
#include "handlers/services.h"
#include "library/moves.h"
#include "library/settle.h"
#include "net/events.h"
#include "net/http.h"
#include "streamer/streamers.h"

#define EXIT_USAGE 2
#define MALLOC_ARENAS 2
#define MALLOC_MAP_BYTES (256 * KIB)

typedef struct {
    Channel *channel;
    json_t *config; /* The mount's first line. */
    char *owner;
    GStrv abandoned;
    Database *database;
    Services services;
    Router router;
    Events *events;
    Http *for_mount;
    Http *for_kernels;
} Daemon;

static void announce(void *data, json_t *event)
{
    const Daemon *daemon = data;
    events_announce(daemon->events, event);
}

static json_t *call_mount(void *data, const char *method, json_t *params, Error **error)
{
    const Daemon *daemon = data;
    return channel_call(daemon->channel, method, params, error);
}

static json_t *snapshot(void *data)
{
    Daemon *daemon = data;
    return routes_snapshot(&daemon->services);
}

static json_t *answer_mount(void *data, const char *method, const json_t *params)
{
    static const struct {
        const char *method;
        json_t *(*answer)(Kernels *kernels, const json_t *params);
    } calls[] = {
        {"prepare", lifecycle_prepare},   {"launched", lifecycle_launched},
        {"ended", lifecycle_ended},       {"tool_ended", lifecycle_tool_ended},
        {"describe", lifecycle_describe},
    };
    const Daemon *daemon = data;
    if (g_str_equal(method, "moved")) {
        library_follow_move(daemon->services.library, json_get_text(params, "from"),
                            json_get_text(params, "to"));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        if (g_str_equal(method, calls[i].method)) {
            return calls[i].answer(daemon->services.kernels, params);
        }
    }
    return json_object(); /* Also to a ping. */
}

static const char *configured(const Daemon *daemon, const char *key)
{
    return json_get_text(daemon->config, key);
}

static void create_services(Daemon *daemon)
{
    Services *services = &daemon->services;
    const char *data_folder = configured(daemon, "data_folder");
    const char *scratch = configured(daemon, "scratch");
    services->host = (Host){.announce = announce, .call = call_mount, .data = daemon};
    daemon->database = database_create(data_folder, scratch);
    services->settings =
        settings_create(daemon->database, json_object_get(daemon->config, "inherited"));
    services->library = library_create(&(LibraryConfig){
        .database = daemon->database,
        .settings = services->settings,
        .host = services->host,
        .owner = daemon->owner,
        .root = configured(daemon, "root"),
        .data_folder = data_folder,
        .allow_hidden = json_get_bool(daemon->config, "allow_hidden"),
        .local_contents = json_get_bool(daemon->config, "local_contents"),
    });
    services->kernels = kernels_create(&(KernelsConfig){
        .settings = services->settings,
        .library = services->library,
        .host = services->host,
        .scratch = scratch,
    });
    services->streamers = streamers_create(&(StreamersConfig){
        .settings = services->settings,
        .owner = daemon->owner,
        .owner_is_alive = proc_owner_is_alive,
        .data_dir = data_folder,
        .listen_ip = configured(daemon, "ip"),
        .base_url = configured(daemon, "base_url"),
        .certfile = configured(daemon, "certfile"),
        .keyfile = configured(daemon, "keyfile"),
        .announce = announce,
        .data = daemon,
    });
}

/* Picks up what earlier daemons left, of this server and of dead ones. */
static void resume(Daemon *daemon)
{
    const char *data_folder = configured(daemon, "data_folder");
    const char *scratch = configured(daemon, "scratch");
    g_autoptr(json_t) finishing = json_object();
    scratch_claim(scratch, daemon->owner, data_folder);
    daemon->abandoned = scratch_take_abandoned(scratch, daemon->owner, data_folder, finishing);
    lifecycle_resume(daemon->services.kernels, json_object_get(daemon->config, "kernels"),
                     daemon->abandoned);
    library_settle(daemon->services.library, finishing);
}

static bool daemon_start(Daemon *daemon, Error **error)
{
    const json_t *sockets = json_object_get(daemon->config, "sockets");
    daemon->owner = proc_owner_name(proc_identify((pid_t)json_get_int(daemon->config, "pid")));
    daemon->events = events_create(json_get_text(sockets, "events"), snapshot, daemon, error);
    if (daemon->events == NULL) {
        return false;
    }
    create_services(daemon);
    resume(daemon);
    daemon->router = routes_router(&daemon->services);
    events_start(daemon->events);
    daemon->for_mount =
        http_create(json_get_text(sockets, "api"), HTTP_FROM_MOUNT, &daemon->router, error);
    daemon->for_kernels =
        http_create(json_get_text(sockets, "kernels"), HTTP_FROM_KERNELS, &daemon->router, error);
    return daemon->for_mount != NULL && daemon->for_kernels != NULL;
}

/* First whatever a request may be waiting for, then the requests, then what they use. */
static void daemon_stop(Daemon *daemon)
{
    Services *services = &daemon->services;
    streamers_stop(services->streamers);
    kernels_stop(services->kernels);
    channel_drain(daemon->channel);
    library_stop(services->library);
    g_clear_pointer(&daemon->for_mount, http_destroy);
    g_clear_pointer(&daemon->for_kernels, http_destroy);
    events_stop(daemon->events);

    streamers_destroy(services->streamers);
    kernels_destroy(services->kernels);
    library_destroy(services->library);
    settings_destroy(services->settings);
    database_destroy(daemon->database);
    events_destroy(daemon->events);

    for (char **folder = daemon->abandoned; *folder != NULL; folder++) {
        folder_remove(*folder);
    }
    folder_remove(configured(daemon, "scratch"));
    folder_remove(configured(daemon, "socket_folder"));
}

static bool has_whole_config(const Daemon *daemon)
{
    const char *text = NULL;
    return json_unpack(daemon->config, "{s:s, s:s, s:s, s:s, s:{s:s, s:s, s:s}}", "root", &text,
                       "data_folder", &text, "scratch", &text, "socket_folder", &text, "sockets",
                       "api", &text, "events", &text, "kernels", &text) == 0;
}

int cli_serve(int argc, char **argv G_GNUC_UNUSED)
{
    /* Threads come and go with requests; left alone, the C library keeps a heap for each. */
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    mallopt(M_MMAP_THRESHOLD, MALLOC_MAP_BYTES);
    /* Any other signal may end us on the spot: the next daemon picks up where we were. */
    (void)signal(SIGPIPE, SIG_IGN);
    log_init();
    Daemon daemon = {.channel = channel_create()};
    daemon.config = argc == 1 && !isatty(STDIN_FILENO) ? channel_read(daemon.channel) : NULL;
    int status = EXIT_USAGE;
    if (has_whole_config(&daemon)) {
        g_autoptr(Error) error = NULL;
        if (!daemon_start(&daemon, &error)) {
            /* The kernels and their files are left as they are, for the next daemon. */
            g_warning("%s", error->message);
            _exit(EXIT_FAILURE);
        }
        channel_write(daemon.channel,
                      json_pack("{s:I}", "body_bytes_max", (json_int_t)LIMIT_BODY_BYTES));
        channel_serve(daemon.channel, answer_mount, &daemon);
        /* To its client, a kernel has died with its supervisor, and the next needs its ports. */
        if (json_get_bool(daemon.config, "supervised")) {
            lifecycle_kill_all(daemon.services.kernels);
        }
        daemon_stop(&daemon);
        status = EXIT_SUCCESS;
    } else {
        (void)fputs("Jupyter starts `cellsight serve` itself: run `jupyter lab`.\n", stderr);
    }
    channel_destroy(daemon.channel);
    json_decref(daemon.config);
    g_strfreev(daemon.abandoned);
    g_free(daemon.owner);
    return status;
}
