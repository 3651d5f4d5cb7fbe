/* The daemon as a client of one kernel process. Safe on any thread. Every wait ends when the
 * kernel does. */
#pragma once

#include "base/error.h"
#include "base/proc.h"

typedef struct Wire Wire;

/* From now on, the kernel's cells are written to the journal at `journal`. */
Wire *wire_create(const char *connection_file, Proc kernel, const char *journal, Error **error);
void wire_destroy(Wire *wire);

/* Waits up to `timeout_ms` until a new kernel answers us, or begins somebody's cell. */
void wire_wait_alive(Wire *wire, int64_t timeout_ms);

/* Waits until the kernel has worked off what was sent to it before, and we hear its iopub. */
void wire_wait_turn(Wire *wire);

/* Runs a cell with no stdin: `{status: ok|error|interrupted, outputs}`. */
json_t *wire_execute(Wire *wire, const char *code, Error **error);

/* Evaluates a Python expression, unseen by the user, and waits for it. If the kernel is busy, fails
 * with "kernel_busy" within two seconds, and the expression never runs. */
bool wire_evaluate(Wire *wire, const char *expression, Error **error);
