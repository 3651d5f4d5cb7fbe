/* From a method and a path to the handler that may serve them. */
#pragma once

#include "net/route.h"

typedef struct {
    const Route *const *tables; /* Ends with NULL. */
    Services *services;
    /* Whether the kernel that made `request` may have what the route names. */
    bool (*admit_kernel)(Services *services, const Route *route, const Request *request);
} Router;

/* The Needs that the mount's letters (K, X, R and W; NULL for none) say a user has. */
unsigned router_parse_grants(const char *letters);

/* The route for a decoded `path`, with its placeholders put into `request`. Refuses a caller
 * whose `grants` lack what it needs, and a kernel that asks for more than its own. */
const Route *router_find(const Router *router, const char *method, const char *path,
                         unsigned grants, Request *request, Error **error);
