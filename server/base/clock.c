#include "base/clock.h"

#include <glib.h>

#define US_PER_MS 1000

int64_t clock_epoch_ns(void)
{
    return g_get_real_time() * NS_PER_US;
}

char *clock_format(int64_t epoch_ns)
{
    epoch_ns = MAX(epoch_ns, 0);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(epoch_ns / NS_PER_S);
    g_autofree char *seconds = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    return g_strdup_printf("%s.%06dZ", seconds, (int)(epoch_ns % NS_PER_S / NS_PER_US));
}

bool clock_parse(const char *text, int64_t *epoch_ns)
{
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    if (time == NULL) {
        return false;
    }
    int64_t seconds = g_date_time_to_unix(time);
    if (seconds < 0 || seconds >= INT64_MAX / NS_PER_S) {
        return false;
    }
    *epoch_ns = seconds * NS_PER_S + g_date_time_get_microsecond(time) * NS_PER_US;
    return true;
}

int64_t deadline_after_ms(int64_t timeout_ms)
{
    return g_get_monotonic_time() + timeout_ms * US_PER_MS;
}

int deadline_left_ms(int64_t deadline)
{
    int64_t left_ms = (deadline - g_get_monotonic_time() + US_PER_MS - 1) / US_PER_MS;
    return (int)CLAMP(left_ms, 0, G_MAXINT);
}
