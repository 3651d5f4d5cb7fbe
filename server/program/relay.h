/* Keeps a run's signals away from the tool, which would lose its report, and brings them to us.
 *
 * The process that the user started stays where it is, and only passes signals on. The work is done
 * by its child, in a session of its own, so a report is written even if the first is killed. */
#pragma once

#include <signal.h>

#include "base/error.h"

typedef struct {
    int fd;           /* Readable when relay_take has a signal. */
    sigset_t blocked; /* As we inherited them, like the next. */
    struct sigaction on_child;
} Relay;

/* Returns only in the child, or if there can be none. The parent ends as the child does. To be
 * called before there is any thread. */
bool relay_begin(Relay *relay, Error **error);

/* The next signal that has come, or 0. SIGKILL stands for the end of the parent. */
int relay_take(const Relay *relay);

/* Whether a signal asks a program to end, and is not one that we were told to ignore. */
bool relay_is_ending(int number);

/* Takes all signals that have come, and gives the first that asks us to end; or 0. */
int relay_take_ending(const Relay *relay);

/* After a fork: puts back what relay_begin changed, for a program to inherit. */
void relay_restore(const Relay *relay);

/* Ends this process as a wait status says: by that signal, or with that code. */
G_GNUC_NORETURN void relay_exit(int wait_status);
