/* Fair shares, with no scheduler around them. */
#include "daemon/sched/model/constants.h"
#include "daemon/sched/queue/share.h"
#include "tests/system/support/testing.h"

#include <math.h>

enum { MEMBERS = 3 };

static struct share_group group;
static struct share members[MEMBERS];

static int set_up(void **state) {
    (void)state;
    group = (struct share_group){0};
    for (size_t i = 0; i < MEMBERS; i++)
        members[i] = (struct share){.group = &group, .owner = &members[i]};
    return 0;
}

static void add_job(size_t member, enum lane lane) {
    share_start_job(&members[member]);
    share_count_runnable(&members[member], lane, true);
}

/* Charges whoever is first, and says who that was. */
static size_t serve(const double seconds[MEMBERS]) {
    struct share *first = share_next(&group, LANE_MAIN, NULL);
    require(first);
    share_charge(first, seconds[first - members]);
    return (size_t)(first - members);
}

static void members_get_equal_time_however_long_their_steps(void **state) {
    (void)state;
    static const double seconds[MEMBERS] = {1e-4, 1e-3, 7e-3};
    double served[MEMBERS] = {0};
    for (size_t i = 0; i < MEMBERS; i++)
        add_job(i, LANE_MAIN);
    for (size_t step = 0; step < 10000; step++) {
        const size_t member = serve(seconds);
        served[member] += seconds[member];
    }
    for (size_t i = 0; i < MEMBERS; i++)
        require(fabs(served[i] - served[0]) <= seconds[2]);
}

static void equals_take_turns_in_the_order_that_they_came(void **state) {
    (void)state;
    static const double nothing[MEMBERS] = {0};
    for (size_t i = MEMBERS; i-- > 0;)
        add_job(i, LANE_MAIN);
    require(share_compare(&members[2], &members[0]) < 0);
    for (size_t step = 0; step < 2 * (size_t)MEMBERS; step++)
        assert_int_equal(serve(nothing), MEMBERS - 1 - step % MEMBERS);
}

static void a_newcomer_goes_first_but_only_for_a_short_while(void **state) {
    (void)state;
    static const double seconds[MEMBERS] = {1e-3, 1e-3};
    add_job(0, LANE_MAIN);
    share_charge(&members[0], 3600);
    add_job(1, LANE_MAIN);
    double alone = 0;
    while (serve(seconds) == 1)
        alone += seconds[1];
    require(fabs(alone - SHARE_CREDIT_SECONDS) <= 2 * seconds[1]);
}

static void a_lane_lists_only_members_with_runnable_jobs_in_it(void **state) {
    (void)state;
    add_job(0, LANE_SIDE);
    add_job(1, LANE_MAIN);
    add_job(1, LANE_MAIN);
    assert_ptr_equal(share_next(&group, LANE_SIDE, NULL), &members[0]);
    assert_null(share_next(&group, LANE_SIDE, &members[0]));
    share_count_runnable(&members[1], LANE_MAIN, false);
    assert_ptr_equal(share_next(&group, LANE_MAIN, NULL), &members[1]);
    share_count_runnable(&members[1], LANE_MAIN, false);
    assert_null(share_next(&group, LANE_MAIN, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(members_get_equal_time_however_long_their_steps, set_up),
        cmocka_unit_test_setup(equals_take_turns_in_the_order_that_they_came, set_up),
        cmocka_unit_test_setup(a_newcomer_goes_first_but_only_for_a_short_while, set_up),
        cmocka_unit_test_setup(a_lane_lists_only_members_with_runnable_jobs_in_it, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
