/* Putting rows in order. */
#pragma once

#include <glib.h>

/* Sorts an array in place, the heaviest first. Rows of equal weight keep their order. */
void order_by_weight(GArray *rows, double (*weigh)(const void *row));
