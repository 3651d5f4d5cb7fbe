#include "app/supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/own_daemon.h"
#include "app/own_signals.h"
#include "base/files.h"
#include "base/json.h"
#include "capture/plan.h"

#define EXIT_TROUBLE 2
#define EXIT_BY_SIGNAL 128
/* The kernel is the tool's child and the client is our parent, so we can wait for neither. */
#define LOOK_US 100000
#define PARENT_VARIABLE "JPY_PARENT_PID"
#define CARRIED_VARIABLE "CELLSIGHT_CARRIED"

typedef struct {
    const char *folder;
    json_t *order;
    json_t *spec; /* The order's kernel. */
    OwnDaemon daemon;
    OwnSignals *signals;
    pid_t client; /* Whose end is the kernel's too, or 0. */
    pid_t tool;   /* 0 once it has been reaped. */
    Proc kernel;
    int status; /* The tool's, which is the kernel's. */
} Supervisor;

static int check(const char *folder, const json_t *order)
{
    const json_t *user = json_object_get(order, "user");
    const json_t *choice = json_object_get(order, "choice");
    const json_t *given = json_object_get(choice, "args");
    g_autoptr(Error) error = NULL;
    g_autoptr(Database) database = database_create(json_get_text(user, "data_folder"), folder);
    g_autoptr(Settings) settings = settings_create(database, json_object_get(user, "inherited"));
    g_auto(GStrv) args = json_is_null(given) ? NULL : flags_split(given, &error);
    PlanRequest request = {.settings = settings,
                           .scratch = folder,
                           .kernel = json_object_get(order, "kernel"),
                           .tool = tool_from_name(json_get_text(choice, "tool")),
                           .args = args};
    if (g_getenv("CELLSIGHT_LAUNCH") != NULL) {
        error_set(&error, ERROR_CONFLICT, "already_profiled",
                  "Run it plainly: a capture around it holds its work too.",
                  "This process is already under a profiler, which cannot hold a second one.");
    }
    g_auto(Plan) plan = {0};
    if (error == NULL && plan_init(&plan, &request, &error)) {
        return EXIT_SUCCESS;
    }
    g_autoptr(json_t) refusal = error_to_json(error);
    json_dumpf(refusal, stdout, JSON_ENSURE_ASCII);
    return EXIT_FAILURE;
}

/* Takes `params`, and adds the kernel's id. */
static json_t *ask(Supervisor *self, const char *method, json_t *params)
{
    json_object_set(params, "id", json_object_get(self->spec, "id"));
    return own_daemon_call(&self->daemon, method, params);
}

static GStrv tool_environment(const Supervisor *self, json_t *changes)
{
    GStrv env = g_get_environ();
    env = g_environ_setenv(env, "CELLSIGHT_SUPERVISED", self->folder, true);
    env = g_environ_setenv(env, "CELLSIGHT_SOCKET", own_daemon_socket(&self->daemon), true);
    env = g_environ_setenv(env, "CELLSIGHT_KERNEL_ID", json_get_text(self->spec, "id"), true);
    /* We watch the client. The kernel would watch the tool, and lose its variables with it. */
    if (self->client != 0) {
        env = g_environ_setenv(env, PARENT_VARIABLE, "1", true);
    }
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (changes, name, value) {
        env = g_environ_setenv(env, name, json_string_value(value), true);
    }
    return env;
}

/* Returns the kernel's `pid`, or else the next plan, which may be empty. */
static json_t *start_under_tool(Supervisor *self, const json_t *plan)
{
    g_auto(GStrv) argv = json_to_strv(json_object_get(plan, "argv"));
    g_auto(GStrv) env = tool_environment(self, json_object_get(plan, "env"));
    self->tool = 0;
    g_spawn_async(NULL, argv, env, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN,
                  own_child_setup, NULL, &self->tool, NULL);
    json_t *reply = ask(self, "launched", json_pack("{s:i}", "pid", self->tool));
    self->kernel = proc_identify((pid_t)json_get_int(reply, "pid"));
    own_signals_aim(self->signals, self->kernel);
    json_object_set(self->spec, "session", json_object_get(plan, "session"));
    if (json_object_get(reply, "pid") == NULL) {
        proc_kill(proc_identify(self->tool));
    }
    return reply;
}

/* False if the kernel must start plainly: with an error, unless it has chosen that itself. `choice`
 * is NULL for the kernel's own. */
static bool launch(Supervisor *self, json_t *choice, Error **error)
{
    g_autoptr(json_t) reply =
        ask(self, "prepare", json_pack("{s:O, s:O*}", "kernel", self->spec, "choice", choice));
    while (json_object_get(reply, "argv") != NULL) {
        g_autoptr(json_t) plan = reply;
        reply = start_under_tool(self, plan);
    }
    if (json_object_get(reply, "pid") != NULL) {
        return true;
    }
    g_autoptr(json_t) view = ask(self, "describe", json_object());
    const json_t *reason = json_object_get(view, "error");
    if (view == NULL) {
        return error_set(error, ERROR_UNAVAILABLE, "daemon_failed", "Try again.",
                         "Cellsight's daemon ended while it started the kernel.");
    }
    return json_is_object(reason) && error_set_from_json(error, ERROR_UNPROCESSABLE, reason);
}

static void note_tool_status(Supervisor *self, int status)
{
    self->tool = 0;
    self->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
}

/* Also the children of the kernel whose place we took. */
static void reap(Supervisor *self)
{
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == self->daemon.pid) {
            self->daemon.pid = 0;
            own_daemon_start(&self->daemon, self->spec, NULL);
        } else if (pid == self->tool) {
            note_tool_status(self, status);
            if (proc_is_alive(self->kernel)) {
                json_decref(ask(self, "tool_ended", json_copy(self->spec)));
            }
        }
    }
}

/* Waits for the end of the kernel or of its client. True if the kernel is to start again. */
static bool watch(Supervisor *self)
{
    while (proc_is_alive(self->kernel) && (self->client == 0 || getppid() == self->client)) {
        g_usleep(LOOK_US);
        reap(self);
    }
    g_autofree char *marker = g_build_filename(self->folder, "again", NULL);
    bool again = !proc_is_alive(self->kernel) && unlink(marker) == 0;
    json_decref(ask(self, "ended", json_pack("{s:b}", "restart", again)));
    return again;
}

/* False if a plain kernel is to take our place. */
static bool supervise(Supervisor *self, Error **error)
{
    bool runs = own_daemon_start(&self->daemon, NULL, error) &&
                launch(self, json_object_get(self->order, "choice"), error);
    while (runs && watch(self)) {
        runs = launch(self, NULL, error);
    }
    return runs;
}

/* Moves what is carried out of our folder, which goes before the plain kernel starts. */
static char *keep_carried(const char *folder)
{
    g_autofree char *carried = g_build_filename(folder, "carried", NULL);
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *kept = g_build_filename(parent, "cellsight.carried-XXXXXX", NULL);
    g_auto(Fd) fd = file_size(carried) >= 0 ? g_mkstemp(kept) : -1;
    return fd >= 0 && rename(carried, kept) == 0 ? g_steal_pointer(&kept) : NULL;
}

/* Returns only if it cannot. */
static void become_plain(const json_t *spec, const char *carried, const char *failure)
{
    g_setenv(CARRIED_VARIABLE, carried != NULL ? carried : "", true);
    g_setenv("CELLSIGHT_FAILURE", failure, true);
    g_auto(GStrv) argv = json_to_strv(json_object_get(spec, "argv"));
    execvp(argv[0], argv);
    (void)fprintf(stderr, "cellsight: Cannot start %s: %s.\n", argv[0], g_strerror(errno));
}

static int run(const char *folder, json_t *order)
{
    const char *parent = g_getenv(PARENT_VARIABLE);
    Supervisor self = {.folder = folder,
                       .order = order,
                       .spec = json_object_get(order, "kernel"),
                       .client = parent != NULL && !g_str_equal(parent, "1") ? getppid() : 0};
    g_autofree char *carried = g_build_filename(folder, "carried", NULL);
    g_setenv(CARRIED_VARIABLE, carried, true);
    self.signals = own_signals_create();
    own_daemon_init(&self.daemon, folder, order);
    g_autoptr(Error) error = NULL;
    bool is_over = supervise(&self, &error);
    g_autofree char *kept = is_over ? NULL : keep_carried(folder);
    own_daemon_finish(&self.daemon);
    proc_kill(self.kernel); /* In case there was no daemon to do it. */
    int status = 0;
    if (self.tool != 0 && waitpid(self.tool, &status, WNOHANG) > 0) {
        note_tool_status(&self, status);
    }
    own_signals_destroy(self.signals);
    if (is_over) {
        return self.status;
    }
    g_autofree char *failure =
        error != NULL ? g_strjoin(" ", error->message, error->hint, NULL) : g_strdup("");
    if (json_get_bool(order, "required")) {
        (void)fprintf(stderr, "cellsight: %s\n", failure);
    } else {
        become_plain(self.spec, kept, failure);
    }
    return EXIT_TROUBLE;
}

static bool is_whole(json_t *order)
{
    const char *text = NULL;
    const json_t *args = NULL;
    const char *tool = NULL;
    return json_unpack(order, "{s:{s:s, s:o}, s:{s:s, s:[s]}, s:{s:s, s:s}}", "choice", "tool",
                       &tool, "args", &args, "kernel", "id", &text, "argv", &text, "user", "root",
                       &text, "data_folder", &text) == 0 &&
           tool_from_name(tool) != TOOL_NONE;
}

int cli_supervise(int argc, char **argv)
{
    bool only_check = argc == 3 && g_str_equal(argv[1], "--check");
    const char *folder = argv[argc - 1];
    g_autofree char *path = g_build_filename(folder, "order.json", NULL);
    g_autoptr(json_t) order = argc == 2 || only_check ? json_load_file(path, 0, NULL) : NULL;
    if (!is_whole(order)) {
        (void)fputs("`%nsys enable` starts `cellsight supervise` itself.\n", stderr);
        return EXIT_TROUBLE;
    }
    return only_check ? check(folder, order) : run(folder, order);
}
