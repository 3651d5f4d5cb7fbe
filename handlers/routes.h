/* The whole API. */
#pragma once

#include "net/router.h"

/* Every route, served from `services`. */
Router routes_router(Services *services);

/* The first message of the `events` WebSocket; NULL while the database cannot be read. */
json_t *routes_snapshot(Services *services);
