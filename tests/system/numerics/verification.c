/* The daemon's own check of results: no false alarm, and no miss. */
#include "tests/system/numerics/each.h"
#include "tests/system/numerics/groups.h"

#include <math.h>
#include <stdio.h>

static unsigned asking; /* the flag that asks for a check, where the daemon does not check all */

static enum dgemmc_verdict verdict_of(const struct product *product, const struct solve *solve) {
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const struct dgemmc_options *options = OPTIONS(.flags = asking, .outcome = &outcome);
    enum dgemmc_error error =
        product ? product_run(rig.client, product, options) : solve_run(rig.client, solve, options);
    assert_error(error, outcome.verdict == DGEMMC_FAILED ? DGEMMC_VERIFY : DGEMMC_OK);
    return outcome.verdict;
}

static void a_job_is_unchecked_unless_it_asks(void **state) {
    (void)state;
    struct product product = product_random(rig.client, 70, 70, 70, &rig.rng);
    struct dgemmc_job *job = rig_submit(&product, NULL);
    assert_ok(dgemmc_job_wait(job, TEST_PATIENCE));
    assert_int_equal(outcome_of(job).verdict, DGEMMC_UNCHECKED);
    dgemmc_job_free(job);
    product_free(&product);
}

static void right_results_pass(void **state) {
    (void)state;
    for (unsigned which = 0; which < SOLVE_CASES; which++) {
        struct dgemmc_client *memory = which % 5 ? rig.client : NULL;
        int64_t m = rng_between(&rig.rng, 1, 90), n = rng_between(&rig.rng, 1, 90);
        struct product product = product_random(memory, m, n, 1 + 3 * which, &rig.rng);
        struct solve solve = solve_new(memory, which, m, n, &rig.rng);
        if (which % 3 == 0) {
            product.beta = 0;
            grid_fill(product.c, NAN);
        }
        assert_int_equal(verdict_of(&product, NULL), DGEMMC_PASSED);
        assert_int_equal(verdict_of(NULL, &solve), DGEMMC_PASSED);
        assert_true(product_is_right(&product) && solve_is_right(&solve));
        product_free(&product);
        solve_free(&solve);
    }
}

static void a_result_that_cancels_to_nothing_passes(void **state) {
    (void)state;
    struct product_shape shape = {70, 70, 70, .alpha = -1, .beta = 1};
    struct product product = product_new(rig.client, shape, &rig.rng);
    reference_multiply(1, product.a, product.b, 0, product.c);
    assert_int_equal(verdict_of(&product, NULL), DGEMMC_PASSED);
    product_free(&product);
}

static void extreme_input_is_not_taken_for_a_fault(void **state) {
    (void)state;
    static const double values[] = {NAN, INFINITY, 1e300, 1e-320};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct product product = product_random(rig.client, 70, 70, 70, &rig.rng);
        grid_fill(grid_view(product.a, 3, 0, 1, 70), values[i]);
        assert_int_not_equal(verdict_of(&product, NULL), DGEMMC_FAILED);
        assert_true(product_is_right(&product));
        product_free(&product);
    }
}

static void a_corrupted_download_is_caught(void **state) {
    (void)state;
    const double before = status_number(rig.dgemmd, "jobs.failed_checks");
    for (unsigned i = 0; i < 4; i++) {
        struct product product = product_random(i & 2 ? NULL : rig.client, 70, 70, 70, &rig.rng);
        struct solve solve = solve_new(i & 2 ? NULL : rig.client, i, 70, 140, &rig.rng);
        inject("clEnqueueReadBuffer", MISCHIEF_LIE, 1 + i);
        assert_int_equal(verdict_of(&product, NULL), DGEMMC_FAILED);
        inject("clEnqueueReadBuffer", MISCHIEF_LIE, 1 + i);
        assert_int_equal(verdict_of(NULL, &solve), DGEMMC_FAILED);
        product_free(&product);
        solve_free(&solve);
    }
    assert_true(status_number(rig.dgemmd, "jobs.failed_checks") >= before + 8);
}

static void a_failed_check_counts_no_wrong_column_as_done(void **state) {
    (void)state;
    struct product product = product_random(rig.client, 150, 150, 40, &rig.rng);
    inject("clEnqueueReadBuffer", MISCHIEF_LIE, 8);
    struct dgemmc_job *job = rig_submit(&product, OPTIONS(.flags = asking | DGEMMC_PROGRESS));
    assert_error(dgemmc_job_wait(job, TEST_PATIENCE), DGEMMC_VERIFY);
    assert_true(product_matches(&product, outcome_of(job).done, outcome_of(job).touched));
    dgemmc_job_free(job);
    product_free(&product);
}

static bool gets_verdict(struct operation_shape shape, enum dgemmc_verdict wanted) {
    struct operation operation = rig_operation(shape);
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const enum dgemmc_error error =
        operation_call(rig.client, &operation, OPTIONS(.flags = asking, .outcome = &outcome), NULL);
    const bool as_wanted =
        outcome.verdict == wanted && error == (wanted == DGEMMC_FAILED ? DGEMMC_VERIFY : DGEMMC_OK);
    if (!as_wanted) {
        fprintf(stderr, "the verdict is %d, not %d: %s\n", outcome.verdict, wanted,
                dgemmc_strerror(error));
        operation_print(&operation);
    }
    const bool honest = as_wanted && operation_matches(&operation, outcome.done, outcome.touched);
    operation_free(&operation);
    return honest;
}

static bool check_passing(const struct blas *blas) {
    bool passed = true;
    for (int i = 0; passed && i < (test_long() ? 100 : UNLESS_SANITIZED(6, 3)); i++) {
        const int64_t rows = rng_between(&rig.rng, 1, 70), columns = rng_between(&rig.rng, 1, 70);
        struct operation_shape shape = shape_of(blas, rows, columns, rng_between(&rig.rng, 1, 70));
        shape.beta = i % 3 == 1 ? (struct number){0, 0} : shape.beta;
        shape.ordinary = i % 3 == 2 ? 7 : 0;
        passed = gets_verdict(shape, DGEMMC_PASSED);
    }
    return passed;
}

static void every_routine_passes_when_it_is_right(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_passing);
}

/* Whichever way a triangle lies, the first download starts on its diagonal. */
static bool check_catching(const struct blas *blas) {
    struct operation_shape shape = shape_of(blas, 30, 31, 40);
    shape.ordinary = rng_one_in(&rig.rng, 3) ? 7 : 0;
    injection->singles = type_is_single(blas->name[0]);
    inject("clEnqueueReadBuffer", MISCHIEF_LIE, 1);
    const bool caught = gets_verdict(shape, DGEMMC_FAILED);
    injection->singles = false;
    return caught;
}

static void every_routine_fails_after_a_corrupted_download(void **state) {
    (void)state;
    each_routine(check_catching);
}

int test_verification(void) {
    const struct CMUnitTest per_job[] = {
        RIG_TEST(a_job_is_unchecked_unless_it_asks),
        RIG_TEST(right_results_pass),
        RIG_TEST(a_result_that_cancels_to_nothing_passes),
        RIG_TEST(extreme_input_is_not_taken_for_a_fault),
        RIG_TEST(a_corrupted_download_is_caught),
        RIG_TEST(a_failed_check_counts_no_wrong_column_as_done),
        RIG_TEST(every_routine_passes_when_it_is_right),
        RIG_TEST(every_routine_fails_after_a_corrupted_download),
    };
    const struct CMUnitTest all_jobs[] = {
        RIG_TEST(a_result_that_cancels_to_nothing_passes),
        RIG_TEST(a_corrupted_download_is_caught),
    };
    asking = DGEMMC_VERIFIED;
    int failed = rig_run("verified jobs", ON_DEVICE("--tile", "32"), per_job);
    asking = 0;
    if (!test_on_gpu())
        failed += rig_run("--verify", ON_DEVICE("--tile", "32", "--verify"), all_jobs);
    return failed;
}
