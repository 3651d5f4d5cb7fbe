/* `status`: the versions of the daemon and the tools. */
#pragma once

#include "net/route.h"

extern const Route status_routes[];
