#include "report/format.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

#define UNIT_STEP 1000
#define GROUP_DIGITS 3
#define PERCENT 100

/* The decimals that show three figures of `value` once it is rounded. */
static int decimals_for(double value)
{
    const double rounds_to_ten = 9.995;
    const double rounds_to_hundred = 99.95;
    return (fabs(value) < rounds_to_ten) + (fabs(value) < rounds_to_hundred);
}

static Formatted format_scaled(int64_t amount, const char *const *units)
{
    const double rounds_to_step = UNIT_STEP - 0.5;
    double value = (double)amount;
    size_t unit = 0;
    for (; fabs(value) >= rounds_to_step && units[unit + 1] != NULL; unit++) {
        value /= UNIT_STEP;
    }
    Formatted result;
    g_snprintf(result.text, sizeof result.text, "%.*f %s", unit == 0 ? 0 : decimals_for(value),
               value, units[unit]);
    return result;
}

Formatted format_ns(int64_t ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s", NULL};
    return format_scaled(ns, units);
}

Formatted format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", NULL};
    return format_scaled(bytes, units);
}

Formatted format_count(int64_t count)
{
    char digits[FORMATTED_BYTES];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    Formatted result = {0};
    char *next = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % GROUP_DIGITS == 0) {
            *next++ = ',';
        }
        *next++ = digits[i];
    }
    return result;
}

Formatted format_share(double part, double whole)
{
    const double rounds_to_ten = 9.95;
    const double rounds_to_all = 99.5;
    double percent = whole == 0 ? 0 : PERCENT * part / whole;
    /* 99.7% must not read as everything. */
    bool fine = (percent != 0 && fabs(percent) < rounds_to_ten) ||
                (percent >= rounds_to_all && percent < PERCENT - 0.05);
    Formatted result;
    g_snprintf(result.text, sizeof result.text, "%.*f%%", fine, percent);
    return result;
}

Formatted format_percent(double percent)
{
    return isfinite(percent) ? format_share(percent, PERCENT) : (Formatted){"n/a"};
}

Formatted format_change(int64_t base_ns, int64_t new_ns)
{
    double ratio = (double)MAX(base_ns, new_ns) / (double)MAX(MIN(base_ns, new_ns), 1);
    Formatted result;
    g_snprintf(result.text, sizeof result.text, "%.*fx %s", decimals_for(ratio), ratio,
               new_ns < base_ns ? "faster" : "slower");
    return result;
}
