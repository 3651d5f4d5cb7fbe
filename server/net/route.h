/* Route tables. */
#pragma once

#include "net/request.h"

/* What a caller needs from Jupyter's authorizer. */
typedef enum {
    NEEDS_READ_KERNELS = 1 << 0,
    NEEDS_EXECUTE = 1 << 1,
    NEEDS_READ_CONTENTS = 1 << 2,
    NEEDS_WRITE_CONTENTS = 1 << 3,
} Needs;

typedef struct Services Services;

typedef struct Route {
    const char *method;
    const char *pattern; /* Such as "kernels/{id}/start". NULL ends a table. */
    /* Runs on the request's own thread, so it may block. Replies, or fails with `error` set. */
    bool (*handle)(Services *services, Request *request, Error **error);
    unsigned needs;
    /* Also offered on the kernels' socket, where a kernel reaches only its own {id} and reports. */
    bool for_kernels;
} Route;
