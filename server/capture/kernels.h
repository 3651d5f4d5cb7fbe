/* Jupyter's kernels, and which tool each is under or will be. Everything here may block, and is
 * safe on any thread. */
#pragma once

#include "capture/kernels_config.h"
#include "capture/session.h"

Kernels *kernels_create(const KernelsConfig *config);

/* Finishes every capture, and ends the kernels that are under a tool. */
void kernels_stop(Kernels *kernels);
void kernels_destroy(Kernels *kernels);

/* An array of them as the API shows them. With `refresh`, Jupyter is first asked for those that
 * were started without us. */
json_t *kernels_list(Kernels *kernels, bool refresh);

/* One of them, after any restart under way. */
json_t *kernels_get(Kernels *kernels, const char *id, Error **error);

/* What `enable` or `disable` asks for. */
typedef struct {
    ToolKind tool; /* TOOL_NONE to disable. */
    GStrv args;    /* NULL for those of the settings. */
    bool restart;
} ToolChoice;

/* Checks the choice, makes it the kernel's next, and restarts the kernel if that is asked for and
 * changes anything. */
bool kernels_choose(Kernels *kernels, const char *id, const ToolChoice *choice, Error **error);

/* After a change of the settings: gives their flags to the kernels that were enabled with none of
 * their own. Those of a capture apply at once, and the others from the next restart. */
void kernels_follow_settings(Kernels *kernels);

/* The kernel's session, after any restart under way. Fails with "not_enabled" if it has none. */
Session *kernels_session(Kernels *kernels, const char *id, Error **error);
