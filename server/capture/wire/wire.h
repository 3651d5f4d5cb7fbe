/* The daemon as a client of one kernel process. Safe on any thread. Every wait ends when the
 * kernel does. */
#pragma once

#include "base/error.h"
#include "base/proc.h"
#include "capture/wire/cell_news.h"
#include "capture/wire/connection.h"

typedef struct Wire Wire;

/* From now on, `listener` hears of the kernel's cells. */
Wire *wire_create(const char *connection_file, Proc kernel, CellListener listener, Error **error);
void wire_destroy(Wire *wire);

/* Waits up to `timeout_ms` until a new kernel answers us, or begins somebody's cell. Gives up if
 * the `launcher` that starts it ends. */
void wire_wait_alive(Wire *wire, Proc launcher, int64_t timeout_ms);

/* Waits until the kernel has worked off what was sent to it before, and we hear its iopub. */
void wire_wait_turn(Wire *wire);

/* Whether the listener is to hear of cells that fail, too. */
void wire_hear_errors(Wire *wire, bool wanted);

/* Waits for our turn, likewise, and for a new channel to get all that the kernel publishes. */
Channel *wire_listen(Wire *wire, Error **error);

/* Runs a cell with no stdin, and reads its outputs from a channel of wire_listen:
 * `{status: ok|error|interrupted, outputs}`. */
json_t *wire_execute(Wire *wire, Channel *iopub, const char *code, Error **error);

/* Evaluates a Python expression, unseen by the user, and waits for it. If the kernel is busy, fails
 * with "kernel_busy" within two seconds, and the expression never runs. */
bool wire_evaluate(Wire *wire, const char *expression, Error **error);
