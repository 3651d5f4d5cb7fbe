/* What a report says: its summary, tables, timeline and launches, and `compare`. */
#pragma once

#include "net/route.h"

extern const Route analysis_routes[];
