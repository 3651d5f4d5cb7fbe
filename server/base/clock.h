/* Clock times and deadlines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* Nanoseconds since the Unix epoch. */
int64_t clock_epoch_ns(void);

/* RFC 3339 in UTC, to the microsecond and of fixed width, so that such texts sort by time. */
char *clock_format(int64_t epoch_ns);

/* Reads RFC 3339. False for NULL and for any other text. */
bool clock_parse(const char *text, int64_t *epoch_ns);

/* A moment on g_get_monotonic_time's clock, as g_cond_wait_until takes it. */
int64_t deadline_after_ms(int64_t timeout_ms);

/* What is left until a deadline, as poll takes it; 0 once it has passed. */
int deadline_left_ms(int64_t deadline);
