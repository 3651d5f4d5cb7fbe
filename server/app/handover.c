/* `cellsight-handover`: carries what a process inherits past a tool, which would change it.
 *
 *     cellsight-handover save LOG TOOL... cellsight-handover restore PROGRAM...
 *
 * The first starts as a plain kernel would, notes its state in a variable and becomes the tool,
 * whose own output goes to LOG. The second, which the tool starts, puts that state back and
 * becomes the program. It needs only the C library, since it runs in the program's environment. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STATE_VARIABLE "CELLSIGHT_INHERITED"
/* Set where the tool has a TMPDIR of its own: the program's, or empty for none. */
#define TMPDIR_VARIABLE "CELLSIGHT_OWN_TMPDIR"
#define STREAMS 3
#define SIGNALS 64
/* Clear of the numbers that a wrapper script may use. */
#define SPARE_FD_MIN 20
#define LOG_MODE 0600
#define HEXADECIMAL 16
#define EXIT_USAGE 2
#define EXIT_NOT_STARTED 127

/* The state is these numbers, in this order. */
enum {
    STATE_UMASK,
    STATE_LEADS_SESSION,
    STATE_NICENESS,
    STATE_BLOCKED,
    STATE_IGNORED,
    STATE_STREAMS, /* A copy of each standard descriptor, or 0 if it was closed. */
    STATE_LIMITS = STATE_STREAMS + STREAMS, /* The soft limit of each resource. */
    STATE_COUNT = STATE_LIMITS + RLIMIT_NLIMITS,
};

/* As Linux takes it. The C library hides two signals, and nsys leaves one of those ignored. */
typedef struct {
    void (*handler)(int);
    uint64_t rest[3];
} Disposition;

static void signal_swap(int number, const Disposition *new, Disposition *old)
{
    syscall(SYS_rt_sigaction, number, new, old, sizeof(uint64_t));
}

static void state_read(uint64_t *state)
{
    state[STATE_UMASK] = umask(0);
    umask((mode_t)state[STATE_UMASK]);
    state[STATE_LEADS_SESSION] = getsid(0) == getpid();
    state[STATE_NICENESS] = (uint64_t)(getpriority(PRIO_PROCESS, 0) - PRIO_MIN);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, NULL, &state[STATE_BLOCKED], sizeof(uint64_t));
    for (int number = 1; number <= SIGNALS; number++) {
        Disposition old = {0};
        signal_swap(number, NULL, &old);
        state[STATE_IGNORED] |= (uint64_t)(old.handler == SIG_IGN) << (number - 1);
    }
    for (int fd = 0; fd < STREAMS; fd++) {
        int copy = fcntl(fd, F_DUPFD, SPARE_FD_MIN);
        state[STATE_STREAMS + fd] = copy > 0 ? (uint64_t)copy : 0;
    }
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
        struct rlimit limit = {0};
        getrlimit(resource, &limit);
        state[STATE_LIMITS + resource] = limit.rlim_cur;
    }
}

/* What cannot be put back is left: the program must start all the same. */
static void state_apply(const uint64_t *state)
{
    umask((mode_t)state[STATE_UMASK]);
    if (state[STATE_LEADS_SESSION] && getsid(0) != getpid()) {
        setsid();
    }
    setpriority(PRIO_PROCESS, 0, (int)state[STATE_NICENESS] + PRIO_MIN);
    for (int number = 1; number <= SIGNALS; number++) {
        bool ignored = (state[STATE_IGNORED] >> (number - 1)) & 1;
        signal_swap(number, &(Disposition){.handler = ignored ? SIG_IGN : SIG_DFL}, NULL);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &state[STATE_BLOCKED], NULL, sizeof(uint64_t));
    for (int fd = 0; fd < STREAMS; fd++) {
        int copy = (int)state[STATE_STREAMS + fd];
        if (copy != 0 && dup2(copy, fd) == fd) {
            close(copy);
        }
    }
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
        struct rlimit limit = {0};
        if (getrlimit(resource, &limit) == 0) {
            limit.rlim_cur = state[STATE_LIMITS + resource];
            setrlimit(resource, &limit);
        }
    }
}

static void save(const char *log_file)
{
    uint64_t state[STATE_COUNT] = {0};
    state_read(state);
    char text[STATE_COUNT * sizeof "ffffffffffffffff:"];
    for (size_t i = 0, used = 0; i < STATE_COUNT; i++) {
        used += (size_t)snprintf(text + used, sizeof text - used, "%" PRIx64 ":", state[i]);
    }
    setenv(STATE_VARIABLE, text, true);
    int log = open(log_file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, LOG_MODE);
    if (log >= 0) {
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
    }
    /* The input is the program's alone, which a tool that read it too would rob. */
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
    }
}

static void restore(void)
{
    uint64_t state[STATE_COUNT] = {0};
    size_t count = 0;
    for (char *text = getenv(STATE_VARIABLE); text != NULL && count < STATE_COUNT; text++) {
        state[count] = strtoull(text, &text, HEXADECIMAL);
        if (*text != ':') {
            break;
        }
        count++;
    }
    if (count == STATE_COUNT) {
        state_apply(state);
    }
    const char *tmpdir = getenv(TMPDIR_VARIABLE);
    if (tmpdir != NULL && *tmpdir != '\0') {
        setenv("TMPDIR", tmpdir, true);
    } else if (tmpdir != NULL) {
        unsetenv("TMPDIR");
    }
    unsetenv(TMPDIR_VARIABLE);
    unsetenv(STATE_VARIABLE);
}

int main(int argc, char **argv)
{
    char **command = NULL;
    if (argc > 3 && strcmp(argv[1], "save") == 0) {
        save(argv[2]);
        command = argv + 3;
    } else if (argc > 2 && strcmp(argv[1], "restore") == 0) {
        restore();
        command = argv + 2;
    } else {
        (void)fputs("This program is for Cellsight's own use. See `cellsight --help`.\n", stderr);
        return EXIT_USAGE;
    }
    execvp(command[0], command);
    (void)fprintf(stderr, "Cannot start %s: %s.\n", command[0], strerror(errno));
    return EXIT_NOT_STARTED;
}
