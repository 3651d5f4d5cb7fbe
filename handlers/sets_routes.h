/* sets: several reports as one job. The questions about a set are operations. */
#pragma once

#include "net/route.h"

extern const Route sets_routes[];
