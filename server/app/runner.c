/* `cellsight-runner SOCKET COMMAND_FILE`: what a tool starts in place of a profiled program.
 *
 * It waits until the tool collects, runs the program as often as it is asked to, and says exactly
 * when and how each run ended, which a tool does not. The file holds the command's words, each with
 * a NUL after it, so that no tool reads a meaning into them. It waits through syscall(), which nsys
 * does not trace, or its waiting would lead the program's tables. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "program/runner_news.h"

#define DECIMAL 10
#define EXIT_USAGE 2
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127

static int channel;
static volatile sig_atomic_t running;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void say(RunnerNews news)
{
    syscall(SYS_sendto, channel, &news, sizeof news, MSG_NOSIGNAL, NULL, 0);
}

static long hear(int flags)
{
    char byte = 0;
    return syscall(SYS_recvfrom, channel, &byte, 1, flags, NULL, NULL);
}

/* Whoever killed `cellsight run` outright meant the program too. */
static void end_if_abandoned(int number)
{
    (void)number;
    int code = errno;
    if (running > 0 && hear(MSG_PEEK | MSG_DONTWAIT) == 0) {
        kill(-running, SIGKILL);
    }
    errno = code;
}

static char **read_command(const char *file)
{
    FILE *stream = fopen(file, "re");
    char **words = NULL;
    size_t count = 0;
    while (stream != NULL) {
        char *word = NULL;
        size_t size = 0;
        char **longer = realloc((void *)words, (count + 1) * sizeof *words);
        if (longer == NULL) {
            abort();
        }
        words = longer;
        words[count] = getdelim(&word, &size, '\0', stream) > 0 ? word : NULL;
        if (words[count++] == NULL) {
            free(word);
            (void)fclose(stream);
            break;
        }
    }
    return words;
}

typedef struct {
    char **command;
    struct sigaction on_child; /* As we inherited them. */
    struct sigaction on_input;
    off_t input_offset; /* Negative unless the input is a file. */
} Program;

static void become(const Program *program)
{
    setpgid(0, 0);
    sigaction(SIGCHLD, &program->on_child, NULL);
    sigaction(SIGIO, &program->on_input, NULL);
    execvp(program->command[0], program->command);
    int code = errno;
    (void)fprintf(stderr, "cellsight: Cannot run %s: %s.\n", program->command[0], strerror(code));
    _exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
}

static bool run(const Program *program)
{
    if (program->input_offset >= 0) {
        lseek(STDIN_FILENO, program->input_offset, SEEK_SET);
    }
    int64_t started_ns = now_ns();
    pid_t pid = fork();
    if (pid == 0) {
        become(program);
    }
    if (pid < 0) {
        return false;
    }
    /* Here too, or a signal could come before there is a group. */
    setpgid(pid, pid);
    running = pid;
    end_if_abandoned(0);
    say((RunnerNews){.event = RUNNER_STARTED, .pid = pid, .epoch_ns = started_ns});
    int status = 0;
    while (syscall(SYS_wait4, pid, &status, 0, NULL) < 0 && errno == EINTR) {
    }
    running = 0;
    say((RunnerNews){RUNNER_ENDED, pid, status, now_ns()});
    return true;
}

int main(int argc, char **argv)
{
    static Program program;
    program.command = argc == 3 ? read_command(argv[2]) : NULL;
    if (program.command == NULL || program.command[0] == NULL) {
        (void)fputs("This program is for Cellsight's own use. See `cellsight --help`.\n", stderr);
        return EXIT_USAGE;
    }
    program.input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    channel = (int)strtol(argv[1], NULL, DECIMAL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &program.on_child);
    sigaction(SIGIO, &(struct sigaction){.sa_handler = end_if_abandoned, .sa_flags = SA_RESTART},
              &program.on_input);
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    fcntl(channel, F_SETOWN, getpid());
    fcntl(channel, F_SETFL, O_ASYNC);
    say((RunnerNews){.event = RUNNER_READY, .pid = getpid()});
    for (long size = 0; (size = hear(0)) != 0;) {
        if (size > 0 ? !run(&program) : errno != EINTR) {
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
