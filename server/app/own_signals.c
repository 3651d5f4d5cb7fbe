#include "app/own_signals.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define EXIT_BY_SIGNAL 128

struct OwnSignals {
    sigset_t watched;
    sigset_t before;
    pthread_t thread;
    GMutex lock; /* Of all below. */
    Proc kernel;
    bool ending;
};

static void pass_on(Proc kernel, int number)
{
    if (!proc_is_alive(kernel)) {
        if (number == SIGTERM || number == SIGHUP || number == SIGQUIT) {
            _exit(EXIT_BY_SIGNAL + number);
        }
        return;
    }
    pid_t target = getpgid(kernel.pid) == kernel.pid ? -kernel.pid : kernel.pid;
    /* Outside its terminal's session, the kernel would ignore Ctrl-Z. */
    kill(target, number == SIGTSTP ? SIGSTOP : number);
    if (number == SIGTSTP) {
        kill(getpid(), SIGSTOP);
        kill(target, SIGCONT);
    }
}

static void *listen_for_signals(void *data)
{
    OwnSignals *signals = data;
    for (int number = 0; sigwait(&signals->watched, &number) == 0;) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&signals->lock);
        if (signals->ending) {
            break;
        }
        if (number != SIGPIPE) {
            pass_on(signals->kernel, number);
        }
    }
    return NULL;
}

OwnSignals *own_signals_create(void)
{
    static const int numbers[] = {SIGHUP, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH};
    OwnSignals *signals = g_new0(OwnSignals, 1);
    sigemptyset(&signals->watched);
    /* An idle kernel ignores these two, and so we may have been started ignoring them. */
    sigaddset(&signals->watched, SIGINT);
    sigaddset(&signals->watched, SIGPIPE);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals->watched, numbers[i]);
        }
    }
    pthread_sigmask(SIG_BLOCK, &signals->watched, &signals->before);
    pthread_create(&signals->thread, NULL, listen_for_signals, signals);
    return signals;
}

void own_signals_aim(OwnSignals *signals, Proc kernel)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&signals->lock);
    signals->kernel = kernel;
}

void own_signals_destroy(OwnSignals *signals)
{
    g_mutex_lock(&signals->lock);
    signals->ending = true;
    pthread_kill(signals->thread, SIGPIPE);
    g_mutex_unlock(&signals->lock);
    pthread_join(signals->thread, NULL);
    sigset_t harmless;
    sigemptyset(&harmless);
    sigaddset(&harmless, SIGINT);
    sigaddset(&harmless, SIGPIPE);
    while (sigtimedwait(&harmless, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &signals->before, NULL);
    g_free(signals);
}
