/* `kernels`: enabling a tool, and captures. */
#pragma once

#include "net/route.h"

extern const Route kernels_routes[];
