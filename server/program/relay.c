#include "program/relay.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define PARENT_ENDED SIGRTMAX
#define STATUS_SIGNALLED 128

static sigset_t relayed_signals(void)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                  SIGALRM, SIGXCPU, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        sigaddset(&signals, numbers[i]);
    }
    sigaddset(&signals, PARENT_ENDED);
    return signals;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

G_GNUC_NORETURN static void pass_on(pid_t child, const sigset_t *awaited)
{
    for (;;) {
        int number = sigwaitinfo(awaited, NULL);
        int status = 0;
        if (number == SIGCHLD && waitpid(child, &status, WNOHANG) == child) {
            relay_exit(status);
        }
        if (number > 0 && number != SIGCHLD) {
            kill(child, number);
        }
        /* The shell waits for us to stop. */
        if (number == SIGTSTP && !is_ignored(number)) {
            (void)raise(SIGSTOP);
        }
    }
}

bool relay_begin(Relay *relay, Error **error)
{
    sigset_t relayed = relayed_signals();
    sigset_t awaited = relayed;
    sigaddset(&awaited, SIGCHLD);
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &relay->blocked);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay->on_child);
    pid_t parent = getpid();
    relay->fd = signalfd(-1, &relayed, SFD_NONBLOCK | SFD_CLOEXEC);
    pid_t child = relay->fd >= 0 ? fork() : -1;
    if (child < 0) {
        return error_set_errno(error, errno, "Cannot start a process");
    }
    if (child > 0) {
        pass_on(child, &awaited);
    }
    setsid();
    prctl(PR_SET_PDEATHSIG, PARENT_ENDED);
    if (getppid() != parent) {
        kill(getpid(), PARENT_ENDED);
    }
    return true;
}

int relay_take(const Relay *relay)
{
    struct signalfd_siginfo news;
    if (read(relay->fd, &news, sizeof news) != sizeof news) {
        return 0;
    }
    return (int)news.ssi_signo == PARENT_ENDED ? SIGKILL : (int)news.ssi_signo;
}

bool relay_is_ending(int number)
{
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM ||
            number == SIGKILL) &&
           !is_ignored(number);
}

int relay_take_ending(const Relay *relay)
{
    int ending = 0;
    for (int number = 0; (number = relay_take(relay)) != 0;) {
        ending = ending == 0 && relay_is_ending(number) ? number : ending;
    }
    return ending;
}

void relay_restore(const Relay *relay)
{
    sigaction(SIGCHLD, &relay->on_child, NULL);
    sigprocmask(SIG_SETMASK, &relay->blocked, NULL);
}

void relay_exit(int wait_status)
{
    if (!WIFSIGNALED(wait_status)) {
        exit(WEXITSTATUS(wait_status));
    }
    /* A shell leaves a loop only if the command died of the interrupt. Our core could take the
     * place of the program's. */
    int number = WTERMSIG(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    (void)raise(number);
    exit(STATUS_SIGNALLED + number);
}
