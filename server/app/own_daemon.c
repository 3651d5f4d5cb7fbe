#include "app/own_daemon.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/process.h"

/* A socket's whole path has at most 108. */
#define SOCKET_FOLDER_BYTES_MAX 90

void own_child_setup(void *unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    setsid();
}

static json_t *socket_in(const char *folder, const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/%s.sock", folder, name);
    return json_text(path);
}

void own_daemon_init(OwnDaemon *daemon, const char *folder, const json_t *order)
{
    char spare[] = "/tmp/cellsight-XXXXXX";
    bool moved = strlen(folder) > SOCKET_FOLDER_BYTES_MAX && g_mkdtemp(spare) != NULL;
    const char *sockets = moved ? spare : folder;
    json_t *config = json_pack(
        "{s:o, s:o, s:{s:o, s:o, s:o}, s:i, s:b, s:b, s:b}", "scratch", json_text(folder),
        "socket_folder", json_text(sockets), "sockets", "api", socket_in(sockets, "api"), "events",
        socket_in(sockets, "events"), "kernels", socket_in(sockets, "kernels"), "pid", getpid(),
        "allow_hidden", true, "local_contents", true, "supervised", true);
    json_object_update(config, json_object_get(order, "user"));
    g_autofree char *link = g_build_filename(folder, "sockets", NULL);
    if (symlink(sockets, link) != 0) {
        g_warning("Cannot make %s: %s.", link, g_strerror(errno));
    }
    *daemon = (OwnDaemon){.config = config};
}

const char *own_daemon_socket(const OwnDaemon *daemon)
{
    return json_get_text(json_object_get(daemon->config, "sockets"), "kernels");
}

/* It has no other kernels and no notebooks to tell of, and restarts its kernel only when that asks.
 */
static json_t *answer_daemon(void *data G_GNUC_UNUSED, const char *method G_GNUC_UNUSED,
                             const json_t *params G_GNUC_UNUSED)
{
    return json_object();
}

static void *serve_daemon(void *channel)
{
    channel_serve(channel, answer_daemon, NULL);
    return NULL;
}

static void stop(OwnDaemon *daemon)
{
    if (daemon->channel != NULL) {
        channel_hang_up(daemon->channel);
    }
    if (daemon->pid != 0) {
        waitpid(daemon->pid, NULL, 0);
        daemon->pid = 0;
    }
    g_clear_pointer(&daemon->serving, g_thread_join);
    g_clear_pointer(&daemon->channel, channel_destroy);
}

bool own_daemon_start(OwnDaemon *daemon, json_t *kernel, Error **error)
{
    stop(daemon);
    g_autofree char *program = process_own_executable();
    const char *argv[] = {program, "serve", NULL};
    Fd to_daemon = -1;
    Fd from_daemon = -1;
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) greeting = NULL;
    if (g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
                                 G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, own_child_setup,
                                 NULL, &daemon->pid, &to_daemon, &from_daemon, NULL, &failure)) {
        daemon->channel = channel_connect(from_daemon, to_daemon);
        json_object_set_new(daemon->config, "kernels", json_pack("[O*]", kernel));
        channel_write(daemon->channel, json_incref(daemon->config));
        greeting = channel_read(daemon->channel);
    }
    if (greeting == NULL) {
        stop(daemon);
        return error_set(error, ERROR_UNAVAILABLE, "daemon_failed", "Run `cellsight doctor`.",
                         "Cellsight's daemon did not start: %s.",
                         failure != NULL ? failure->message : "the kernel's log says why");
    }
    daemon->serving = g_thread_new("daemon", serve_daemon, daemon->channel);
    return true;
}

json_t *own_daemon_call(OwnDaemon *daemon, const char *method, json_t *params)
{
    if (daemon->channel == NULL) {
        json_decref(params);
        return NULL;
    }
    return channel_call(daemon->channel, method, params, NULL);
}

void own_daemon_finish(OwnDaemon *daemon)
{
    stop(daemon);
    /* With a session in it, the folder is for the user's next daemon to pick up. */
    const char *scratch = json_get_text(daemon->config, "scratch");
    g_auto(GStrv) sessions = folder_list(scratch, "cellsight*");
    if (sessions[0] == NULL) {
        folder_remove(scratch);
        folder_remove(json_get_text(daemon->config, "socket_folder"));
    }
    g_clear_pointer(&daemon->config, json_decref);
}
