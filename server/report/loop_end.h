/* Python gives no line to the jump that ends a loop whose last statement is an `if`. That jump is
 * where nsys's sampler finds such a loop, so most of its samples come with line 0. */
#pragma once

#include <stdint.h>

/* The line of that `if` in a function of `source`, or in "<module>". Of several, the most deeply
 * nested. Zero if there is none, or if that leaves a choice. */
uint32_t loop_end_line(const char *source, const char *function);
