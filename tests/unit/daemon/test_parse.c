#include "proto/parse.h"
#include "tests/system/support/testing.h"

static void assert_size(const char *text, uint64_t expected) {
    uint64_t bytes = 0;
    assert_true(parse_size(text, &bytes));
    assert_int_equal(bytes, expected);
}

static void sizes_take_fractions_and_every_spelling_of_a_unit(void **state) {
    (void)state;
    assert_size("1.5G", UINT64_C(3) << 29);
    assert_size(" .5 kib\r\n", 512);
    assert_size("2.Mi", 2 << 20);
    assert_size("7 bytes", 7);
    assert_size("1PB", UINT64_C(1) << 50);
    assert_size("18446744073709551615", UINT64_MAX);
}

static void what_is_not_a_size_leaves_the_result_alone(void **state) {
    (void)state;
    static const char *const texts[] = {"",    "G",   ".G",   "1.5",  "1,5G",   "-1",
                                        "1e3", "nan", "0x10", "1G x", "16384P", "1k|kb"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        uint64_t bytes = 9;
        assert_false(parse_size(texts[i], &bytes));
        assert_int_equal(bytes, 9);
    }
}

static void times_take_units_and_exponents(void **state) {
    (void)state;
    double seconds = 0;
    assert_true(parse_seconds("1.5 MIN ", &seconds) && seconds == 90);
    assert_true(parse_seconds("+2.5e-1", &seconds) && seconds == 0.25);
    static const char *const texts[] = {"", "s", "-1", "inf", "nan", "1e308 h", "1 day"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(parse_seconds(texts[i], &seconds));
}

static void counts_and_switches_are_read_whole(void **state) {
    (void)state;
    uint64_t count = 0;
    assert_true(parse_count(" +12 ", &count) && count == 12);
    assert_false(parse_count("-1", &count) || parse_count("1K", &count) ||
                 parse_count("18446744073709551616", &count));
    bool on = false;
    assert_true(parse_switch(" On\n", &on) && on);
    assert_true(parse_switch("N", &on) && !on);
    assert_false(parse_switch("", &on) || parse_switch("nope", &on));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_fractions_and_every_spelling_of_a_unit),
        cmocka_unit_test(what_is_not_a_size_leaves_the_result_alone),
        cmocka_unit_test(times_take_units_and_exponents),
        cmocka_unit_test(counts_and_switches_are_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
