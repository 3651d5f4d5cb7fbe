#pragma once

#include "report/analysis/queries.h"
