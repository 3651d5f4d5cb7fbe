/* Quantities for sentences, to three figures. Each result lives in the returned value, so it can
 * be passed straight to printf: `printf("%s", format_ns(cost_ns).text)`. */
#pragma once

#include <stdint.h>

#define FORMATTED_BYTES 40

typedef struct {
    char text[FORMATTED_BYTES];
} Formatted;

/* "840 ns", "12.3 µs", "420 ms", "1.13 s", "754 s". */
Formatted format_ns(int64_t ns);

/* "512 B", "1.50 MB": powers of 1000, as nsys has them. */
Formatted format_bytes(int64_t bytes);

/* "1,234,567". */
Formatted format_count(int64_t count);

/* `part` of `whole`: "3.4%", "95%". A `whole` of zero gives "0%". */
Formatted format_share(double part, double whole);

/* A percentage as format_share writes it, or "n/a" if it is not finite. */
Formatted format_percent(double percent);

/* From one positive time to another: "19.7x faster", "1.25x slower". */
Formatted format_change(int64_t base_ns, int64_t new_ns);
