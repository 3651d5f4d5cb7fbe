/* Processes that are not our children, as /proc shows them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* One process. With its start time, a later process that gets the same id is not mistaken for it.
 * All zeros is no process. */
typedef struct {
    pid_t pid;
    int64_t started_ticks;
} Proc;

/* The process that has this id now, or no process. */
Proc proc_identify(pid_t pid);

bool proc_is_alive(Proc proc);

/* Waits for it to end. False if it is still alive after `timeout_ms`. */
bool proc_wait(Proc proc, int64_t timeout_ms);

/* Kills it, with the process group that it leads, if any. */
void proc_kill(Proc proc);

/* What Linux has counted for a process so far. All zeros where it does not say. */
typedef struct {
    int64_t running_ns;         /* Its main thread was on a core, */
    int64_t runnable_ns;        /* or was waiting for one. */
    int64_t others_runnable_ns; /* The same wait of its other living threads, added up. */
    int64_t io_bytes;           /* Read and written by its main thread. */
} ProcTimes;
ProcTimes proc_times(Proc proc);

/* Its current directory, or NULL. */
char *proc_directory(Proc proc);

/* Whether `word` is one of the words of its command line. */
bool proc_has_argument(Proc proc, const char *word);

/* Our user's processes that were started with `entry` ("NAME=value") in their environment, oldest
 * first: an array of Proc. */
GArray *proc_find(const char *entry);

/* A name for a process that tells it from all others, on any machine that shares our home. */
char *proc_owner_name(Proc proc);

/* Whether the process of that name may be alive. One on another machine counts as alive. */
bool proc_owner_is_alive(const char *owner);
