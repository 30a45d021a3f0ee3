#include "daemon/cpu/load.h"
#include "tests/unit/cpu/views.h"

static unsigned rivals(struct load *load, unsigned runnable, unsigned own) {
    return load_rivals(load, (struct load_sample){.runnable = runnable}, own);
}

static void rivals_count_from_their_second_sample_until_they_leave(void **state) {
    (void)state;
    struct load load = {0};
    assert_int_equal(rivals(&load, 12, 4), 0);
    assert_int_equal(rivals(&load, 12, 4), 8);
    assert_int_equal(rivals(&load, 5, 4), 1);
    assert_int_equal(rivals(&load, 2, 4), 0);
}

static void threads_on_other_cores_are_no_rivals(void **state) {
    (void)state;
    struct load load = {0};
    struct load_sample sample = {.runnable = 66, .outside = 120};
    unsigned found = 0;
    for (int i = 0; i < 2; i++) {
        sample.outside_total += 360;
        sample.outside_busy += 180;
        found = load_rivals(&load, sample, 2);
    }
    assert_int_equal(found, 66 - 2 - 60);
}

static void a_sample_counts_the_thread_that_takes_it(void **state) {
    (void)state;
    char error[CPU_TEXT_MAX];
    struct placement *placement = placement_create(NULL, error);
    assert_non_null(placement);
    const struct load_sample sample = load_read(placement);
    placement_destroy(placement);
    if (!sample.runnable)
        skip(); /* a sandbox's kernel that keeps no count */
    assert_in_range(sample.runnable, 1, 100000);
    assert_true(sample.outside_busy <= sample.outside_total);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rivals_count_from_their_second_sample_until_they_leave),
        cmocka_unit_test(threads_on_other_cores_are_no_rivals),
        cmocka_unit_test(a_sample_counts_the_thread_that_takes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
