/* The arithmetic of a launch, for its roofline. */
#pragma once

#include "base/pool.h"
#include "report/import/ncu/rows.h"

/* Of FlopRate, from a row of the raw page: FP32 and FP64, and then FP16 and each path through the
 * tensor cores, if the launch used them. */
GArray *flop_rates_read(Pool *pool, const CsvRows *raw);
