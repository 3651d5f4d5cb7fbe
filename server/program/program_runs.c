#include "program/program_runs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/process.h"
#include "capture/supervise.h"
#include "program/mpi_library.h"
#include "program/program_ncu.h"
#include "program/runner_news.h"
#include "report/cell_status.h"
#include "tools/failure.h"

#define READY_MS 120000
#define EXIT_MS 10000
/* The tool holds the runner's end of the socket too, so a death does not show there. */
#define LOOK_MS 200
/* Clear of the numbers that a wrapper script or the handover may use. */
#define CHANNEL_FD_MIN 40
#define STATUS_SIGNALLED 128
#define EXIT_NOT_STARTED 127

json_t *runner_describe(void)
{
    g_autofree char *own = process_own_executable();
    g_autofree char *folder = g_path_get_dirname(own);
    g_autofree char *runner = g_build_filename(folder, "cellsight-runner", NULL);
    /* Any command may start a Python. */
    return json_pack("{s:s, s:s, s:[o]}", "id", "", "language", "python", "argv",
                     json_text(runner));
}

static bool write_command(const char *file, char *const *command, Error **error)
{
    g_auto(Fd) fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE_PRIVATE);
    for (; *command != NULL; command++) {
        if (fd < 0 || !fd_write_all(fd, *command, strlen(*command) + 1)) {
            return error_set_errno(error, errno, "Cannot write %s", file);
        }
    }
    return true;
}

static GStrv build_argv(const json_t *description, int channel, const char *command_file)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_auto(GStrv) words = json_to_strv(json_object_get(description, "argv"));
    for (char **word = words; *word != NULL; word++) {
        if (!program_ncu_is_for_kernels(*word)) {
            g_strv_builder_add(argv, *word);
        }
    }
    g_autofree char *number = g_strdup_printf("%d", channel);
    g_strv_builder_add(argv, number);
    g_strv_builder_add(argv, command_file);
    return g_strv_builder_end(argv);
}

static GStrv build_environment(const json_t *description)
{
    GStrv environment = g_get_environ();
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (json_object_get(description, "env"), name, value) {
        environment = g_environ_setenv(environment, name, json_string_value(value), true);
    }
    return g_environ_unsetenv(environment, "CELLSIGHT_CAPTURE_FILE");
}

/* Not by process_run: the program is to inherit all that we did. */
static bool launch(Runner *runner, const ProgramOrder *order, Error **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_set_errno(error, errno, "Cannot make a socket");
    }
    runner->channel = ends[0];
    g_auto(Fd) low = ends[1];
    g_auto(Fd) theirs = fcntl(low, F_DUPFD_CLOEXEC, CHANNEL_FD_MIN);
    g_autofree char *command_file = g_build_filename(runner->session->folder, "command", NULL);
    if (!write_command(command_file, order->command, error)) {
        return false;
    }
    g_autoptr(json_t) spec = runner_describe();
    g_autoptr(json_t) description = session_describe(runner->session, spec);
    g_auto(GStrv) argv = build_argv(description, theirs, command_file);
    g_auto(GStrv) environment = build_environment(description);
    const Session *session = runner->session;
    const char *traced = flags_value(session->flags, "--trace");
    if (traced != NULL && strstr(traced, "mpi") != NULL) {
        environment = mpi_library_lend(environment, flags_value(session->flags, "--mpi-impl"),
                                       session->folder);
    }
    pid_t pid = theirs >= 0 ? fork() : -1;
    if (pid == 0) {
        setsid();
        fcntl(theirs, F_SETFD, 0);
        if (order->spares_stdout) {
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }
        relay_restore(runner->relay);
        execve(argv[0], argv, environment);
        _exit(EXIT_NOT_STARTED);
    }
    if (pid < 0) {
        return error_set_errno(error, errno, "Cannot start %s", tool_name(order->tool));
    }
    runner->session->launcher = proc_identify(pid);
    return true;
}

/* Waits a moment for news, or for a signal. */
static bool hear(const Runner *runner, RunnerNews *news)
{
    struct pollfd fds[] = {{.fd = runner->channel, .events = POLLIN},
                           {.fd = runner->relay->fd, .events = POLLIN}};
    poll(fds, G_N_ELEMENTS(fds), LOOK_MS);
    return recv(runner->channel, news, sizeof *news, MSG_DONTWAIT) == sizeof *news;
}

static bool check_wanted(Runner *runner, Error **error)
{
    runner->ending = runner->ending != 0 ? runner->ending : relay_take_ending(runner->relay);
    return runner->ending == 0 ||
           error_set(error, ERROR_CONFLICT, "cancelled", "Run it again.",
                     "The run was interrupted before the program had started.");
}

static bool explain_loss(const Session *session, Error **error)
{
    g_autofree char *log = session_read_log(session);
    return failure_explain_launch(session->tool->kind, "start the program", log, error);
}

bool runner_init(Runner *runner, Session *session, const ProgramOrder *order, const Relay *relay,
                 Error **error)
{
    *runner = (Runner){session, relay, -1, g_array_new(false, true, sizeof(ProgramRun)), 0};
    if (!check_wanted(runner, error) || !launch(runner, order, error)) {
        return false;
    }
    int64_t deadline = deadline_after_ms(READY_MS);
    RunnerNews news;
    while (!hear(runner, &news)) {
        if (!check_wanted(runner, error)) {
            return false;
        }
        if (!proc_is_alive(session->launcher)) {
            return explain_loss(session, error);
        }
        if (deadline_left_ms(deadline) == 0) {
            return error_set(error, ERROR_TIMEOUT, "tool_timeout", "Run `cellsight doctor`.",
                             "%s did not start the program within %d seconds.",
                             tool_name(order->tool), READY_MS / 1000);
        }
    }
    session->kernel = proc_identify(news.pid);
    return true;
}

/* A terminal signals a whole process group. The others are messages to the program itself, and
 * would end its helpers. */
static void pass_signals(Runner *runner, pid_t program, ProgramRun *run)
{
    for (int number = 0; (number = relay_take(runner->relay)) != 0;) {
        bool is_message =
            number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM || number == SIGXCPU;
        kill(is_message ? program : -program, number);
        if (relay_is_ending(number)) {
            run->was_interrupted = true;
            runner->ending = runner->ending != 0 ? runner->ending : number;
        }
    }
}

/* False if the runner has died before it could start the program. */
static bool run_once(Runner *runner, ProgramRun *run)
{
    send(runner->channel, "", 1, MSG_NOSIGNAL);
    Proc program = {0};
    for (;;) {
        bool was_alive = proc_is_alive(runner->session->kernel);
        RunnerNews news;
        bool has_news = hear(runner, &news);
        if (has_news && news.event == RUNNER_ENDED) {
            run->ended_ns = news.epoch_ns;
            run->wait_status = news.wait_status;
            return true;
        }
        if (has_news) {
            program = (Proc){news.pid, proc_identify(news.pid).started_ticks};
            run->started_ns = news.epoch_ns;
        } else if (!was_alive) {
            /* Nobody is left to say how it ends. */
            proc_kill(program);
            run->ended_ns = clock_epoch_ns();
            run->wait_status = W_EXITCODE(0, SIGKILL);
            return program.pid != 0;
        }
        if (program.pid != 0) {
            pass_signals(runner, program.pid, run);
        }
    }
}

bool runner_run(Runner *runner, int repeat, Error **error)
{
    GArray *runs = runner->runs;
    while ((int)runs->len < repeat) {
        ProgramRun run = {0};
        bool is_wanted = check_wanted(runner, runs->len == 0 ? error : NULL);
        if (!is_wanted || !run_once(runner, &run)) {
            if (runs->len == 0) {
                return is_wanted && explain_loss(runner->session, error);
            }
            /* Fewer runs than were asked for must not pass for whole work. */
            ProgramRun *last = &g_array_index(runs, ProgramRun, runs->len - 1);
            last->was_interrupted = true;
            last->wait_status = W_EXITCODE(0, is_wanted ? SIGKILL : runner->ending);
            break;
        }
        g_array_append_val(runs, run);
        if (run.wait_status != 0 || run.was_interrupted) {
            break;
        }
    }
    return true;
}

void runner_dismiss(Runner *runner)
{
    fd_close(&runner->channel);
    proc_wait(runner->session->kernel, EXIT_MS);
}

void runner_finish(Runner *runner)
{
    if (runner->runs != NULL) {
        runner_dismiss(runner);
        g_array_unref(runner->runs);
    }
}

int program_run_exit_status(const ProgramRun *run)
{
    return WIFSIGNALED(run->wait_status) ? STATUS_SIGNALLED + WTERMSIG(run->wait_status)
                                         : WEXITSTATUS(run->wait_status);
}

const char *program_run_status(const ProgramRun *run)
{
    if (run->was_interrupted) {
        return CELL_STATUS_INTERRUPTED;
    }
    return run->wait_status == 0 ? CELL_STATUS_OK : CELL_STATUS_ERROR;
}
