/* Putting JSON rows in order. */
#pragma once

#include <jansson.h>

/* Sorts an array in place, the heaviest first. Rows of equal weight keep their order. */
void order_by_weight(json_t *rows, double (*weigh)(const json_t *row));

/* An object's values, as a new array, in the order in which they were added. */
json_t *order_values(json_t *object);
