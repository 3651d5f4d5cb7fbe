#include "base/clock.h"
#include "tests/unit/unit.h"

#include <glib.h>

static void assert_formats(int64_t epoch_ns, const char *expected)
{
    g_autofree char *text = clock_format(epoch_ns);
    assert_string_equal(text, expected);
}

static void every_time_has_the_same_width(void **state G_GNUC_UNUSED)
{
    assert_formats(1700000000000001999, "2023-11-14T22:13:20.000001Z");
    assert_formats(INT64_MIN, "1970-01-01T00:00:00.000000Z");
    assert_formats(INT64_MAX, "2262-04-11T23:47:16.854775Z");
}

static void a_zone_is_honoured(void **state G_GNUC_UNUSED)
{
    int64_t epoch_ns = 0;
    assert_true(clock_parse("2023-11-15T00:13:20.25+02:00", &epoch_ns));
    assert_int_equal(epoch_ns, 1700000000250000000);
}

static void a_formatted_time_reads_back_to_the_microsecond(void **state G_GNUC_UNUSED)
{
    for (int64_t us = 0; us < 1000000; us += 997) {
        int64_t written_ns = (1700000059 * NS_PER_S) + (us * NS_PER_US);
        g_autofree char *text = clock_format(written_ns);
        int64_t read_ns = 0;
        assert_true(clock_parse(text, &read_ns));
        assert_in_range(read_ns, written_ns - NS_PER_US, written_ns);
    }
}

static void other_texts_are_refused(void **state G_GNUC_UNUSED)
{
    const char *const texts[] = {
        NULL, "", "now", "2023-11-14T22:13:20", "1969-12-31T23:59:59Z", "9999-01-01T00:00:00Z",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        int64_t epoch_ns = 7;
        assert_false(clock_parse(texts[i], &epoch_ns));
        assert_int_equal(epoch_ns, 7);
    }
}

static void what_is_left_suits_poll(void **state G_GNUC_UNUSED)
{
    assert_int_equal(deadline_left_ms(deadline_after_ms(-5)), 0);
    assert_in_range(deadline_left_ms(deadline_after_ms(600000)), 500000, 600000);
    assert_int_equal(deadline_left_ms(deadline_after_ms(INT64_C(1) << 40)), G_MAXINT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_time_has_the_same_width),
        cmocka_unit_test(a_zone_is_honoured),
        cmocka_unit_test(a_formatted_time_reads_back_to_the_microsecond),
        cmocka_unit_test(other_texts_are_refused),
        cmocka_unit_test(what_is_left_suits_poll),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
