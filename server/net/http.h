/* HTTP on a unix socket, with a thread for each connection. */
#pragma once

#include "net/router.h"

typedef struct Http Http;

typedef enum {
    HTTP_FROM_MOUNT,   /* Jupyter has logged the caller in; `Cellsight-Grants` says to what. */
    HTTP_FROM_KERNELS, /* No login; `Cellsight-Kernel` says which kernel calls. */
} HttpCallers;

/* Serves `router`, which must outlive it, on a new socket at `path`. */
Http *http_create(const char *path, HttpCallers callers, const Router *router, Error **error);

/* Waits for the handlers that are running, then stops. */
void http_destroy(Http *http);
