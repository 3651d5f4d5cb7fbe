/* streamers and streamers/{id}: reports that are open in NVIDIA's own GUI. */
#pragma once

#include "net/route.h"

extern const Route streamers_routes[];
