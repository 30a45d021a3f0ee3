#include "daemon/cpu/check.h"
#include "daemon/cpu/compute.h"
#include "tests/unit/cpu/tasks.h"

#include <math.h>
#include <stdlib.h>

static atomic_uint false_alarms;

/* Weighs and computes `task`, in two uneven ranges as a scheduler might. */
static struct check run(struct task task) {
    const size_t k = task.a.cols;
    const size_t n = task.c.cols;
    double *arrays = calloc(check_weight_doubles(&task) + check_doubles(&task, n), sizeof *arrays);
    assert_non_null(arrays);
    const struct check check = {.task = task,
                                .seed = random_below(1000000),
                                .weights = arrays,
                                .before = arrays + check_weight_doubles(&task),
                                .false_alarms = &false_alarms};
    false_alarms = 0;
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

/* Some element of c that is used, with either part off by `error`, fails in just its column. */
static void expect_to_notice_in(struct task task, double error) {
    const struct check check = run(task);
    const size_t n = task.c.cols, col = random_below(n);
    assert_true(passes(&check));
    const struct range rows = matrix_used_rows(task.c, col);
    const size_t row = rows.first + random_below(rows.count);
    const bool imaginary = element_is_complex(task.c.element) && random_below(2);
    put(task.c, row, col, stored(task.c, row, col) + (imaginary ? scalar_of(0, error) : error));
    assert_false(passes(&check));
    assert_false(check_after(&check, (struct range){col, 1}));
    assert_true(check_after(&check, range_all(col)));
    assert_true(check_after(&check, range_between(col + 1, n)));
    free(check.weights);
    task_release(task);
}

static void a_wrong_element_is_caught_in_every_kind_of_task(void **state) {
    (void)state;
    for (unsigned form = 0; form < 40 * TASK_FORMS; form++) {
        const struct task task = random_task(form, random_size(), random_size(), random_size());
        const double slight = element_is_single(task.c.element) ? 0.1 : 1e-9;
        expect_to_notice_in(task, form / TASK_FORMS % 8 ? slight : NAN);
    }
}

static void every_kind_of_task_is_judged_past_a_band_and_a_tile(void **state) {
    (void)state;
    for (unsigned form = 0; form < 2 * TASK_FORMS; form++) {
        const struct task task =
            form < TASK_FORMS ? random_task(form, 650, 3, 5) : random_task(form, 20, 530, 520);
        expect_to_notice_in(task, element_is_single(task.c.element) ? 400 : 1e-6);
    }
}

static void large_products_of_floats_are_judged_by_element_if_beta_is_zero(void **state) {
    (void)state;
    for (unsigned form = ELEMENT_FLOAT; form < SHAPE_SOLVE * ELEMENT_COUNT; form += 2) {
        struct task task = random_task(form, 530, 3, 520);
        task.beta = 0;
        expect_to_notice_in(task, element_is_complex(task.c.element) ? 4 : 1);
    }
}

/* In order, each term after the first is rounded away. */
static void rounding_errors_that_add_up_pass_at_a_bounded_cost(void **state) {
    (void)state;
    struct task task = random_task(ELEMENT_FLOAT, 1, 30, 5000);
    task.alpha = 1;
    task.beta = 0;
    for (size_t l = 0; l < 5000; l++) {
        put(task.a, 0, l, l ? 0x1p-25 : 1);
        for (size_t j = 0; j < 30; j++)
            put(task.b, l, j, 1);
    }
    const struct check check = run(task);
    for (size_t j = 0; j < 30; j++)
        put(task.c, 0, j, 1);
    assert_true(passes(&check));
    assert_int_equal(false_alarms, 4);
    free(check.weights);
    task_release(task);
}

static double random_scale_for(enum element element) {
    const double scales[] = {1e-44, 1e-40, 1e-36, 1e-20, 1e-5, 1, 1e5, 1e19, 1e35, 1e38};
    return element_is_single(element) ? scales[random_below(sizeof scales / sizeof *scales)]
                                      : random_scale();
}

static void every_kind_of_task_passes_through_underflow_and_overflow(void **state) {
    (void)state;
    for (unsigned form = 0; form < 500 * TASK_FORMS; form++) {
        struct task task = random_task(form, 1 + random_below(12), 3, 1 + random_below(12));
        const enum element element = task.c.element;
        rescale(task.a, random_scale_for(element));
        if (task.b.data != task.a.data)
            rescale(task.b, random_scale_for(element));
        rescale(task.c, random_scale_for(element));
        task.alpha = rounded(element, task.alpha * random_scale_for(element));
        task.beta = rounded(element, task.beta * random_scale_for(element));
        if (task.kind == TASK_PRODUCT && random_below(2))
            task.beta = 0;
        const struct check check = run(task);
        if (!passes(&check))
            fail_msg("form %u fails", form);
        free(check.weights);
        task_release(task);
    }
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
        cmocka_unit_test(a_wrong_element_is_caught_in_every_kind_of_task),
        cmocka_unit_test(every_kind_of_task_is_judged_past_a_band_and_a_tile),
        cmocka_unit_test(every_kind_of_task_passes_through_underflow_and_overflow),
        cmocka_unit_test(large_products_of_floats_are_judged_by_element_if_beta_is_zero),
        cmocka_unit_test(rounding_errors_that_add_up_pass_at_a_bounded_cost),
    };
    return cmocka_run_group_tests(tests, open_openblas, NULL);
}
