#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"

#define READ_BYTES 65536
#define STATUS_SIGNALLED 128
/* A program's own children may hold its pipes after it ends, so we also look at it this often. */
#define EXIT_CHECK_MS 50

typedef struct {
    Fd fd;
    GString *text;
} Stream;

typedef struct {
    const ProcessSpec *spec;
    pid_t pid;
    Stream out;
    Stream err;
    bool truncated;
} Child;

static GStrv build_environment(const char *const *changes)
{
    GStrv environment = g_get_environ();
    for (; changes != NULL && *changes != NULL; changes++) {
        g_auto(GStrv) pair = g_strsplit(*changes, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }
    return environment;
}

static int child_spawn(Child *child)
{
    int out[2];
    int err[2];
    if (pipe2(out, O_CLOEXEC) != 0) {
        return errno;
    }
    child->out.fd = out[0];
    g_auto(Fd) out_end = out[1];
    if (pipe2(err, O_CLOEXEC) != 0) {
        return errno;
    }
    child->err.fd = err[0];
    g_auto(Fd) err_end = err[1];

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out_end, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err_end, STDERR_FILENO);

    /* The daemon blocks and ignores signals, which a child would inherit. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int group = child->spec->share_group ? 0 : POSIX_SPAWN_SETPGROUP;
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));

    g_auto(GStrv) environment = build_environment(child->spec->env);
    int code = posix_spawnp(&child->pid, child->spec->argv[0], &actions, &attributes,
                            (char *const *)child->spec->argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static void child_read(Child *child, Stream *stream)
{
    const ProcessSpec *spec = child->spec;
    char bytes[READ_BYTES];
    ssize_t size = read(stream->fd, bytes, sizeof bytes);
    if (size <= 0) {
        if (size == 0 || errno != EINTR) {
            fd_close(&stream->fd);
        }
        return;
    }
    if (stream == &child->out && spec->on_output != NULL) {
        spec->on_output(spec->data, bytes, (size_t)size);
    }
    size_t limit = spec->output_bytes_max ? spec->output_bytes_max : LIMIT_TOOL_OUTPUT_BYTES;
    size_t kept = MIN((size_t)size, limit - stream->text->len);
    child->truncated |= kept < (size_t)size;
    g_string_append_len(stream->text, bytes, (gssize)kept);
}

/* Waits up to `timeout_ms` for output, and says whether there was any. */
static bool child_pump(Child *child, int timeout_ms)
{
    struct pollfd fds[] = {
        {.fd = child->out.fd, .events = POLLIN},
        {.fd = child->err.fd, .events = POLLIN},
        {.fd = cancel_fd(child->spec->cancel), .events = POLLIN},
    };
    poll(fds, G_N_ELEMENTS(fds), timeout_ms);
    if (fds[0].revents != 0) {
        child_read(child, &child->out);
    }
    if (fds[1].revents != 0) {
        child_read(child, &child->err);
    }
    return fds[0].revents != 0 || fds[1].revents != 0;
}

static bool child_wait(Child *child, int *status, Error **error)
{
    const ProcessSpec *spec = child->spec;
    int64_t deadline = deadline_after_ms(spec->timeout_ms);
    while (waitpid(child->pid, status, WNOHANG) == 0) {
        int left_ms = deadline_left_ms(deadline);
        if (left_ms == 0) {
            g_autofree char *name = g_path_get_basename(spec->argv[0]);
            error_set(error, ERROR_TIMEOUT, "tool_timeout",
                      "Try again. If it hangs again, run `cellsight doctor`.",
                      "%s did not finish within %g seconds and was stopped.", name,
                      (double)spec->timeout_ms / 1e3);
        }
        if (left_ms == 0 || !cancel_check(spec->cancel, error)) {
            kill(spec->share_group ? child->pid : -child->pid, SIGKILL);
            waitpid(child->pid, status, 0);
            return false;
        }
        bool about_to_end = child->out.fd < 0 && child->err.fd < 0;
        child_pump(child, about_to_end ? 1 : MIN(left_ms, EXIT_CHECK_MS));
    }
    while (child_pump(child, 0) && deadline_left_ms(deadline) > 0) {
    }
    return true;
}

bool process_run(const ProcessSpec *spec, ProcessResult *result, Error **error)
{
    Child child = {
        .spec = spec,
        .out = {.fd = -1, .text = g_string_new(NULL)},
        .err = {.fd = -1, .text = g_string_new(NULL)},
    };
    int status = 0;
    int code = child_spawn(&child);
    bool ended = code == 0 ? child_wait(&child, &status, error)
                           : error_set(error, ERROR_UNPROCESSABLE, "program_failed",
                                       "Check that it is installed and may be run.",
                                       "Cannot run %s: %s.", spec->argv[0], g_strerror(code));
    fd_close(&child.out.fd);
    fd_close(&child.err.fd);
    *result = (ProcessResult){
        .status = WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status),
        .out = g_string_free(child.out.text, false),
        .err = g_string_free(child.err.text, false),
        .truncated = child.truncated,
    };
    return ended;
}

char *process_result_text(const ProcessResult *result)
{
    return g_strstrip(
        g_strjoin("\n", result->out ? result->out : "", result->err ? result->err : "", NULL));
}

void process_result_finish(ProcessResult *result)
{
    g_clear_pointer(&result->out, g_free);
    g_clear_pointer(&result->err, g_free);
}

char *process_own_executable(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}
