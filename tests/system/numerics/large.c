/* Jobs that are large for their tiles or their memory. On a GPU they are large outright. */
#include "tests/system/numerics/groups.h"
#include "tests/system/numerics/projection.h"

#include <math.h>

static int64_t sized(int64_t on_pocl, int64_t on_gpu) {
    return test_on_gpu() ? on_gpu : on_pocl;
}

static void check_product(struct dgemmc_client *memory, struct product_shape shape) {
    struct product product = product_new(memory, shape, &rig.rng);
    if (shape.beta == 0)
        grid_fill(product.c, NAN);
    rig_multiply(&product);
    if (!product_projects_right(&product, &rig.rng))
        test_fail("%ld x %ld x %ld, transposes %d %d", (long)shape.m, (long)shape.n, (long)shape.k,
                  shape.transa, shape.transb);
    product_free(&product);
}

static void check_solve(unsigned which, int64_t order, int64_t count) {
    struct solve solve = solve_new(rig.client, which, order, count, &rig.rng);
    rig_solve(&solve);
    if (!solve_projects_right(&solve, &rig.rng))
        test_fail("case %u, order %ld, %ld right-hand sides", which, (long)order, (long)count);
    solve_free(&solve);
}

static void ragged_products_are_right_with_every_transpose(void **state) {
    (void)state;
    int64_t n = sized(500, 3500);
    for (int i = 0; i < 4; i++)
        check_product(rig.client, (struct product_shape){n + 203, n - 101 + i, n + 7, i == 3, i & 1,
                                                         i & 2, .alpha = -0.7, .beta = i * 0.5});
}

static void tall_wide_and_deep_products_are_right(void **state) {
    (void)state;
    int64_t big = sized(9001, 40009), small = sized(67, 203);
    check_product(rig.client, (struct product_shape){big, small, small, .alpha = 1, .beta = 1});
    check_product(rig.client, (struct product_shape){small, big, small, .alpha = 1, .beta = 1});
    check_product(rig.client, (struct product_shape){small, small, big, .alpha = 1, .beta = 1});
}

/* Verification lets columns through in steps that are no whole tiles. */
static void a_verified_product_with_b_transposed_is_right(void **state) {
    (void)state;
    struct product_shape shape = {4000,           sized(2000, 4001), sized(20, 2117),
                                  .transb = true, .alpha = 1,        .beta = 1};
    struct product product = product_new(rig.client, shape, &rig.rng);
    struct tiles start = tiles_now(rig.dgemmd);
    assert_ok(product_run(rig.client, &product, OPTIONS(.flags = DGEMMC_VERIFIED)));
    assert_true(tiles_since(rig.dgemmd, start).devices > 1);
    assert_true(product_projects_right(&product, &rig.rng));
    product_free(&product);
}

static void a_product_in_ordinary_memory_is_right(void **state) {
    (void)state;
    int64_t n = sized(700, 3300);
    check_product(NULL, (struct product_shape){n, n + 1, n / 2, .alpha = 2, .beta = -1});
}

static void solves_are_right_in_all_cases(void **state) {
    (void)state;
    for (unsigned which = 0; which < SOLVE_ROW_MAJOR; which++) {
        unsigned layout = rng_one_in(&rig.rng, 2) ? SOLVE_ROW_MAJOR : 0;
        check_solve(which + layout, sized(530, 2300) + which, sized(150, 1100) + which);
    }
}

static void a_solve_with_many_right_hand_sides_is_right(void **state) {
    (void)state;
    check_solve(0, sized(130, 1100), sized(3001, 12001));
}

/* The driver's count of the daemon's buffers, not the daemon's own. */
static void assert_budget_was_kept(void) {
    assert_in_range(injection->device_bytes_peak, 1, sized(256 << 10, 8 << 20));
}

static void a_product_ten_times_the_budget_is_right(void **state) {
    (void)state;
    int64_t n = sized(340, 1900);
    check_product(rig.client, (struct product_shape){n + 1, n - 1, n, .alpha = 1, .beta = 1});
    check_product(rig.client, (struct product_shape){n, n, n + 3, true, true, .alpha = -2});
    assert_budget_was_kept();
}

static void a_solve_ten_times_the_budget_is_right(void **state) {
    (void)state;
    check_solve(SOLVE_UPPER, sized(130, 600), sized(2500, 17000));
    check_solve(SOLVE_RIGHT, sized(130, 600), sized(2500, 17000));
    assert_budget_was_kept();
}

static void a_solve_whose_strip_cannot_fit_runs_on_the_cpu(void **state) {
    (void)state;
    struct solve solve = solve_new(rig.client, 0, sized(2100, 4200), 9, &rig.rng);
    struct tiles start = tiles_now(rig.dgemmd);
    assert_ok(solve_run(rig.client, &solve, NULL));
    assert_true(tiles_since(rig.dgemmd, start).cpu > 0);
    assert_true(solve_projects_right(&solve, &rig.rng));
    solve_free(&solve);
    assert_budget_was_kept();
}

static void check_slow_downloads(struct product_shape shape) {
    struct product product = product_new(rig.client, shape, &rig.rng);
    grid_fill_integers(product.a, &rig.rng, 4);
    grid_fill_integers(product.b, &rig.rng, 4);
    long delayed = injection->valves[COMMAND_DOWNLOAD].arrived;
    valve_slow(COMMAND_DOWNLOAD, 1e-3);
    rig_multiply(&product);
    assert_true(injection->valves[COMMAND_DOWNLOAD].arrived > delayed);
    assert_true(product_projects_exactly(&product, &rig.rng));
    product_free(&product);
}

static void slow_downloads_get_no_buffer_reused_early(void **state) {
    (void)state;
    bool full = test_on_gpu() || test_long();
    check_slow_downloads((struct product_shape){43417, 217, full ? 2170 : 21, .alpha = 1});
}

static void slow_downloads_are_exact_when_buffers_are_scarce(void **state) {
    (void)state;
    check_slow_downloads((struct product_shape){sized(434, 4341), 217, 70, .alpha = 1});
    assert_budget_was_kept();
}

static void a_product_of_ones_keeps_to_its_padding(void **state) {
    (void)state;
    struct product product = {DGEMMC_NO_TRANS,
                              DGEMMC_NO_TRANS,
                              .alpha = 1,
                              .a = grid_new(rig.client, DGEMMC_COL_MAJOR, 2, 21, 1, 0),
                              .b = grid_new(rig.client, DGEMMC_COL_MAJOR, 21, 7, 2, 0),
                              .c = grid_new(rig.client, DGEMMC_COL_MAJOR, 2, 7, 3, 0)};
    grid_fill(product.a, 1);
    grid_fill(product.b, 1);
    struct tiles start = tiles_now(rig.dgemmd);
    rig_multiply(&product);
    assert_true(tiles_since(rig.dgemmd, start).devices >= 3);
    assert_true(grid_is_all(product.c, 21) && grid_guards_intact(product.c));
    product_free(&product);
}

static void tiles_smaller_than_the_padding_are_right(void **state) {
    (void)state;
    for (unsigned which = 0; which < SOLVE_CASES; which += 5) {
        check_product(rig.client,
                      (struct product_shape){7, 8, 10, false, which & 1, which & 2, 2, 3});
        check_solve(which, 11, 7);
    }
}

static void the_checks_notice_one_wrong_element(void **state) {
    (void)state;
    struct product product = product_random(rig.client, 7, 8, 9, &rig.rng);
    struct solve solve = solve_new(rig.client, 0, 9, 7, &rig.rng);
    rig_multiply(&product);
    rig_solve(&solve);
    static const double errors[] = {1e-10, NAN};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        *grid_at(product.c, 6, 7) += errors[i];
        *grid_at(solve.b, 8, 6) += errors[i];
        assert_false(product_is_right(&product) || product_projects_right(&product, &rig.rng));
        assert_false(solve_is_right(&solve) || solve_projects_right(&solve, &rig.rng));
    }
    product.c.data[-1] *= product.alpha;
    assert_false(grid_guards_intact(product.c));
    product_free(&product);
    solve_free(&solve);
}

int test_large(void) {
    const struct CMUnitTest roomy[] = {
        RIG_TEST(ragged_products_are_right_with_every_transpose),
        RIG_TEST(tall_wide_and_deep_products_are_right),
        RIG_TEST(a_verified_product_with_b_transposed_is_right),
        RIG_TEST(a_product_in_ordinary_memory_is_right),
        RIG_TEST(solves_are_right_in_all_cases),
        RIG_TEST(a_solve_with_many_right_hand_sides_is_right),
        RIG_TEST(slow_downloads_get_no_buffer_reused_early),
    };
    const struct CMUnitTest tight[] = {
        RIG_TEST(a_product_ten_times_the_budget_is_right),
        RIG_TEST(a_solve_ten_times_the_budget_is_right),
        RIG_TEST(a_solve_whose_strip_cannot_fit_runs_on_the_cpu),
        RIG_TEST(slow_downloads_are_exact_when_buffers_are_scarce),
    };
    const struct CMUnitTest tiny[] = {
        RIG_TEST(a_product_of_ones_keeps_to_its_padding),
        RIG_TEST(tiles_smaller_than_the_padding_are_right),
        RIG_TEST(the_checks_notice_one_wrong_element),
    };
    int failed =
        rig_run_with("default tiles", ON_DEVICE("--single", "widened"), roomy, routine_roomy_tests);
    failed += rig_run_with("tight budget", ON_DEVICE("--device-memory", tight_budget()), tight,
                           routine_tight_tests);
    struct rig_settings fp32 = ON_DEVICE("--single", "fp32");
    fp32.singles_only = true;
    failed += rig_run_lists("default tiles in FP32", fp32, &routine_roomy_tests, 1);
    if (test_on_gpu())
        failed += rig_run_lists("small tiles", ON_DEVICE("--tile", "500", "--device-memory", "1G"),
                                &routine_cut_tests, 1);
    return failed + rig_run_with("tiny tiles", ON_DEVICE("--tile", "3"), tiny, routine_tiny_tests);
}
