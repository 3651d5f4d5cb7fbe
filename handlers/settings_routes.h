/* `settings`: reading and changing them. */
#pragma once

#include "net/route.h"

extern const Route settings_routes[];
