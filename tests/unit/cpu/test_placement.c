#include "daemon/cpu/load.h"
#include "tests/unit/cpu/views.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

static cpu_set_t binding(void) {
    cpu_set_t set;
    assert_int_equal(sched_getaffinity(0, sizeof set, &set), 0);
    return set;
}

static void expect_refusal(const char *excluded, const char *cause) {
    char error[CPU_TEXT_MAX];
    assert_null(placement_create(excluded, error));
    assert_non_null(strstr(error, cause));
    assert_non_null(strstr(error, excluded));
}

static void a_bad_list_is_named(void **state) {
    (void)state;
    expect_refusal("xyz", "not a list");
}

static void excluding_every_core_is_refused(void **state) {
    (void)state;
    expect_refusal("0-65535", "leaves none");
}

static void an_excluded_core_is_left_alone(void **state) {
    (void)state;
    const cpu_set_t before = binding();
    if (CPU_COUNT(&before) < 2)
        skip();
    const unsigned cpu = (unsigned)sched_getcpu();
    char list[CPU_TEXT_MAX];
    snprintf(list, sizeof list, "%u,9000-9001", cpu);
    char error[CPU_TEXT_MAX];
    struct placement *placement = placement_create(list, error);
    assert_non_null(placement);
    placement_bind_near(placement, "0000:00:00.0");
    placement_bind_near(placement, "no such device");
    const cpu_set_t after = binding();
    assert_false(CPU_ISSET(cpu, &after));
    assert_false(placement_allows(placement, cpu));
    assert_in_range(placement_cores(placement), 1, (unsigned)CPU_COUNT(&before) - 1);
    assert_true(placement_is_confined(placement));
    assert_true(load_read(placement).outside >= 1);
    placement_destroy(placement);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_list_is_named),
        cmocka_unit_test(excluding_every_core_is_refused),
        cmocka_unit_test(an_excluded_core_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
