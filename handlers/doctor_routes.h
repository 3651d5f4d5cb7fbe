/* GET doctor. */
#pragma once

#include "net/route.h"

extern const Route doctor_routes[];
