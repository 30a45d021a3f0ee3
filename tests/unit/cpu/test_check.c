#include "daemon/cpu/check.h"
#include "daemon/cpu/compute.h"
#include "tests/unit/cpu/views.h"

#include <math.h>
#include <stdlib.h>

/* Weighs and computes `task`, in two uneven ranges as a scheduler might. */
static struct check run(struct task task) {
    const size_t k = task.a.cols;
    const size_t n = task.c.cols;
    double *arrays = calloc(2 * (k + n), sizeof *arrays);
    assert_non_null(arrays);
    const struct check check = {.task = task,
                                .seed = random_below(1000000),
                                .weights = arrays,
                                .weight_sizes = arrays + k,
                                .before = arrays + 2 * k,
                                .before_sizes = arrays + 2 * k + n};
    check_weigh(&check, range_all(k / 9));
    check_weigh(&check, (struct range){k / 9, k - k / 9});
    check_before(&check, range_all(n / 9));
    check_before(&check, (struct range){n / 9, n - n / 9});
    compute_task(&task);
    return check;
}

static void finish(struct check check) {
    free(check.weights);
    task_free(check.task);
}

static bool passes(const struct check *check) {
    return check_after(check, range_all(check->task.c.cols));
}

static void expect_pass(struct task task) {
    const struct check check = run(task);
    assert_true(passes(&check));
    finish(check);
}

/* The right result passes, and fails in just that column once one element is off by `error`. */
static void expect_to_notice(struct task task, double error) {
    const struct check check = run(task);
    assert_true(passes(&check));
    const size_t col = random_below(task.c.cols);
    *at(task.c, random_below(task.c.rows), col) += error;
    assert_false(passes(&check));
    assert_false(check_after(&check, (struct range){col, 1}));
    assert_true(check_after(&check, range_all(col)));
    finish(check);
}

static size_t random_size(void) {
    return 1 + random_below(random_below(2) ? 3 : 40);
}

static void one_slightly_wrong_element_is_caught(void **state) {
    (void)state;
    for (unsigned form = 0; form < 20 * PRODUCT_FORMS; form++) {
        expect_to_notice(random_product(form, random_size(), random_size(), random_size(), 0),
                         1e-9);
        expect_to_notice(random_solve(form, random_size(), random_size(), 0), 1e-9);
    }
}

static void sizes_past_a_tile_are_judged(void **state) {
    (void)state;
    for (unsigned form = 0; form < PRODUCT_FORMS; form += 5) {
        expect_to_notice(random_product(form, 700, 3, 650, 0), 1e-6);
        expect_to_notice(random_product(form, 3, 700, 650, 0), 1e-6);
        expect_to_notice(random_solve(form, 700, 3, 0), 1e-6);
        expect_to_notice(random_solve(form, 3, 700, 0), 1e-6);
    }
}

static void wild_values_from_tame_input_are_caught(void **state) {
    (void)state;
    const double errors[] = {NAN, INFINITY, -1.7e308};
    for (unsigned form = 0; form < 3 * PRODUCT_FORMS; form++) {
        expect_to_notice(random_product(form, 9, 8, 7, 0), errors[form % 3]);
        expect_to_notice(random_solve(form, 9, 8, 0), errors[form % 3]);
    }
}

static void beta_zero_ignores_what_c_held(void **state) {
    (void)state;
    struct task task = random_product(0, 9, 8, 7, 0);
    task.beta = 0;
    view_fill(task.c, NAN);
    expect_to_notice(task, 1e-9);
}

static double random_scale(void) {
    const double scales[] = {1e-322, 1e-310, 1e-300, 1e-160, 1e-20, 1, 1e20, 1e154, 1e300, 1e308};
    return scales[random_below(sizeof scales / sizeof *scales)];
}

static void right_results_pass_through_underflow_and_overflow(void **state) {
    (void)state;
    for (unsigned form = 0; form < 3000; form++) {
        const size_t m = 1 + random_below(12);
        struct task task = form & 16U ? random_solve(form, m, 3, 0)
                                      : random_product(form, m, 3, 1 + random_below(12), 0);
        view_scale(task.a, random_scale());
        view_scale(task.b, random_scale());
        view_scale(task.c, random_scale());
        task.alpha *= random_scale();
        task.beta *= random_scale();
        expect_pass(task);
    }
}

static void subnormal_results_are_still_judged(void **state) {
    (void)state;
    const struct task task = random_product(0, 9, 8, 7, 0);
    view_scale(task.a, 1e-310);
    view_scale(task.c, 1e-310);
    expect_to_notice(task, 1e-318);
}

static void an_ill_conditioned_solve_passes(void **state) {
    (void)state;
    const struct task task = random_solve(8, 300, 4, 0);
    view_fill(task.a, -0.9);
    expect_pass(task);
}

static void input_that_is_not_finite_excuses_only_its_columns(void **state) {
    (void)state;
    for (unsigned form = 0; form < 2; form++) {
        const struct task task = form ? random_solve(0, 9, 4, 0) : random_product(0, 9, 4, 7, 0);
        *at(task.c, 2, 0) = NAN;
        *at(form ? task.c : task.b, 3, 1) = INFINITY;
        const struct check check = run(task);
        assert_true(passes(&check));
        *at(task.c, 5, 2) = NAN;
        assert_false(passes(&check));
        finish(check);
    }
}

static void a_zero_pivot_excuses_no_earlier_row(void **state) {
    (void)state;
    const struct task task = random_solve(0, 9, 4, 0);
    *at(task.a, 5, 5) = 0;
    const struct check check = run(task);
    assert_true(passes(&check));
    *at(task.c, 3, 1) = NAN;
    assert_false(passes(&check));
    finish(check);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slightly_wrong_element_is_caught),
        cmocka_unit_test(sizes_past_a_tile_are_judged),
        cmocka_unit_test(wild_values_from_tame_input_are_caught),
        cmocka_unit_test(beta_zero_ignores_what_c_held),
        cmocka_unit_test(right_results_pass_through_underflow_and_overflow),
        cmocka_unit_test(subnormal_results_are_still_judged),
        cmocka_unit_test(an_ill_conditioned_solve_passes),
        cmocka_unit_test(input_that_is_not_finite_excuses_only_its_columns),
        cmocka_unit_test(a_zero_pivot_excuses_no_earlier_row),
    };
    return cmocka_run_group_tests(tests, open_openblas, NULL);
}
