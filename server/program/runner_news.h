/* What `cellsight-runner` (server/app/runner.c) says on its socket. Any byte that it is sent asks
 * for one run of the program, and the socket's end asks it to exit. */
#pragma once

#include <stdint.h>

typedef enum {
    RUNNER_READY,
    RUNNER_STARTED,
    RUNNER_ENDED,
} RunnerEvent;

typedef struct {
    RunnerEvent event;
    int pid;         /* The runner's own when it is ready; then the program's. */
    int wait_status; /* Of a program that has ended. */
    int64_t epoch_ns;
} RunnerNews;
