/* `reports`: the list, and adding to it and deleting from it. */
#pragma once

#include "net/route.h"

#define REPORTS_PAGE_DEFAULT 100

extern const Route reports_routes[];
