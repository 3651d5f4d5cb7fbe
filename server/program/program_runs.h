/* The runs of a program inside a session. Its "kernel" is `cellsight-runner`, which starts them. */
#pragma once

#include "base/files.h"
#include "capture/session.h"
#include "program/program_order.h"
#include "program/relay.h"

typedef struct {
    int64_t started_ns;
    int64_t ended_ns;
    int wait_status;
    bool was_interrupted; /* It was asked to end, whatever it made of that. */
} ProgramRun;

typedef struct {
    Session *session;
    const Relay *relay;
    Fd channel;
    GArray *runs; /* Of ProgramRun. */
    int ending;   /* The first signal that asked us to end, or 0. */
} Runner;

/* What session_create needs to know of the runner. */
json_t *runner_describe(void);

/* Starts the session's tool, and waits until the runner is ready under it. Finish `runner` either
 * way. */
bool runner_init(Runner *runner, Session *session, const ProgramOrder *order, const Relay *relay,
                 Error **error);

/* Runs the program `repeat` times, or until a run fails or is interrupted, and passes signals on to
 * it. Fails if there was no run. */
bool runner_run(Runner *runner, int repeat, Error **error);

/* Tells the runner to exit, and waits for that. */
void runner_dismiss(Runner *runner);

void runner_finish(Runner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runner, runner_finish)

/* As a shell gives it: the exit code, or 128 plus the signal. */
int program_run_exit_status(const ProgramRun *run);

/* "ok", "error" or "interrupted". */
const char *program_run_status(const ProgramRun *run);
