/* The routes that come from the table of operations. */
#pragma once

#include "net/route.h"

const Route *analysis_routes(void);
