/* What DTRSM must compute, on every path. */
#include "tests/system/numerics/groups.h"

#include <float.h>
#include <math.h>

static void check_case(struct dgemmc_client *memory, unsigned which, int64_t order, int64_t count) {
    struct solve solve = solve_new(memory, which, order, count, &rig.rng);
    struct grid a = grid_clone(solve.a);
    rig_solve(&solve);
    assert_true(solve_is_right(&solve));
    assert_true(grid_equals(solve.a, a));
    grid_free(&a);
    solve_free(&solve);
}

static void trsm_is_right_in_all_cases_and_layouts(void **state) {
    (void)state;
    for (unsigned i = 0; i < SOLVE_CASES * (test_long() ? 20 : 1); i++) {
        int64_t order = rng_between(&rig.rng, 65, 150);
        check_case(rig.client, i % SOLVE_CASES, order, rng_between(&rig.rng, 33, 70));
    }
}

static void trsm_is_right_at_the_edges_of_tiles(void **state) {
    (void)state;
    static const int64_t orders[] = {1, 2, 3, 31, 32, 33, 63, 64, 65, 127, 128, 129, 257};
    static const int64_t counts[] = {1, 2, 32, 33};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        check_case(rig.client, (unsigned)rng_between(&rig.rng, 0, SOLVE_CASES - 1), orders[i],
                   counts[i % COUNT_OF(counts)]);
}

static void trsm_in_ordinary_memory_is_right(void **state) {
    (void)state;
    for (unsigned which = 0; which < SOLVE_CASES; which += 3)
        check_case(NULL, which, 70, 45);
}

static void trsm_with_alpha_zero_reads_nothing(void **state) {
    (void)state;
    struct solve solve = solve_new(rig.client, SOLVE_UPPER, 70, 45, &rig.rng);
    solve.alpha = 0;
    grid_fill(solve.a, NAN);
    grid_fill(solve.b, NAN);
    assert_ok(solve_run(rig.client, &solve, NULL));
    assert_true(solve_is_right(&solve));
    solve_free(&solve);
}

/* An LU factorisation's row of U: the triangle shares its square with other data. */
static void trsm_takes_blocks_of_one_array(void **state) {
    (void)state;
    enum { K = 70, N = 131 };
    struct solve solve = solve_new(NULL, SOLVE_UNIT, K, N - K, &rig.rng), inside = solve;
    struct grid all = grid_new(rig.client, DGEMMC_COL_MAJOR, N, N, 0, 1);
    grid_fill_random(all, &rig.rng);
    grid_copy(inside.a = grid_view(all, 0, 0, K, K), solve.a);
    grid_copy(inside.b = grid_view(all, 0, K, K, N - K), solve.b);
    struct grid wanted = grid_clone(all);
    rig_solve(&inside);
    assert_true(solve_is_right(&inside));
    grid_copy(grid_view(wanted, 0, K, K, N - K), inside.b);
    assert_true(grid_equals(all, wanted) && grid_guards_intact(all));
    grid_free(&wanted);
    grid_free(&all);
    solve_free(&solve);
}

static void trsm_takes_a_pitch_of_over_4_gib(void **state) {
    (void)state;
    enum { N = 40 };
    const int64_t ld = (INT64_C(1) << 29) + 1;
    void *memory = NULL;
    assert_ok(dgemmc_alloc(rig.client, (size_t)ld * N * 8, DGEMMC_ALLOC_SPARSE, &memory));
    struct grid all = {DGEMMC_COL_MAJOR, 2 * (int64_t)N, N, ld, .data = memory};
    for (unsigned which = 0; which < 4; which++) {
        struct solve solve = solve_new(NULL, which, N, N, &rig.rng), spread = solve;
        grid_copy(spread.a = grid_view(all, 0, 0, N, N), solve.a);
        grid_copy(spread.b = grid_view(all, N, 0, N, N), solve.b);
        rig_solve(&spread);
        assert_true(solve_is_right(&spread));
        solve_free(&solve);
    }
    assert_ok(dgemmc_free(rig.client, memory));
}

/* Elements of badly conditioned lower triangles; those on the diagonal have row == col. */
static double nearly_minus_one(int64_t row, int64_t col) {
    return row == col ? 1 : -0.9;
}

static double random_with_small_pivots(int64_t row, int64_t col) {
    return rng_real(&rig.rng) * (row == col ? 0.1 : 1);
}

static double kahan(int64_t row, int64_t col) {
    return pow(sin(1.2), (double)col) * (row == col ? 1 : -cos(1.2));
}

static double graded(int64_t row, int64_t col) {
    return (2 + rng_real(&rig.rng)) * pow(10, (double)(row % 17 - 2 * (col % 13)));
}

/* B = T X for a moderate X, which is where multiplying by an inverse cancels. */
static struct solve hard_solve(unsigned which, int64_t order, double (*element)(int64_t, int64_t)) {
    struct solve solve = solve_new(rig.client, which, order, 35, &rig.rng);
    solve.alpha = 1;
    struct equations equations = solve_equations(&solve);
    struct grid full = grid_clone(equations.t);
    grid_fill(full, 0);
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = j; i < order; i++) {
            int64_t row = equations.lower ? i : order - 1 - i;
            int64_t col = equations.lower ? j : order - 1 - j;
            bool implied = i == j && equations.unit;
            *grid_at(full, row, col) = implied ? 1 : element(i, j);
            if (!implied)
                *grid_at(equations.t, row, col) = *grid_at(full, row, col);
        }
    }
    reference_multiply(1, full, equations.before, 0, equations.x);
    grid_free(&full);
    solve_remember(&solve);
    return solve;
}

static double substitution_error(const struct solve *solve) {
    struct equations equations = solve_equations(solve);
    equations.x = grid_clone(equations.before);
    reference_substitute(equations.t, equations.lower, equations.unit, equations.alpha,
                         equations.x);
    double error = equations_backward_error(equations);
    grid_free(&equations.x);
    return error;
}

static void trsm_does_not_multiply_by_an_inverse(void **state) {
    (void)state;
    struct solve solve = hard_solve(SOLVE_UNIT, 32, nearly_minus_one);
    rig_solve(&solve);
    assert_true(equations_backward_error(solve_equations(&solve)) < 1e-14);
    solve_free(&solve);
}

static void trsm_is_as_stable_as_substitution_on_hard_triangles(void **state) {
    (void)state;
    double (*const kinds[])(int64_t, int64_t) = {nearly_minus_one, random_with_small_pivots, kahan,
                                                 graded};
    for (size_t i = 0; i < 3 * COUNT_OF(kinds); i++) {
        unsigned which =
            (unsigned)rng_between(&rig.rng, 0, SOLVE_CASES - 1) & ~(unsigned)SOLVE_UNIT;
        struct solve solve = hard_solve(which, 100, kinds[i % COUNT_OF(kinds)]);
        rig_solve(&solve);
        double error = equations_backward_error(solve_equations(&solve));
        double reference = substitution_error(&solve);
        if (!(isfinite(reference) && error <= 4 * fmax(reference, DBL_EPSILON)))
            test_fail("triangle %zu, case %u: the backward error is %g, and substitution's %g",
                      i % COUNT_OF(kinds), which, error, reference);
        solve_free(&solve);
    }
}

/* Substitution, which skips no zeros, spreads a bad value to just what depends on it. */
static void assert_spreads_like_substitution(struct solve *solve) {
    solve_remember(solve);
    rig_solve(solve);
    struct equations equations = solve_equations(solve);
    struct grid wanted = grid_clone(equations.before);
    reference_substitute(equations.t, equations.lower, equations.unit, equations.alpha, wanted);
    int64_t spoilt = 0;
    for (int64_t j = 0; j < wanted.cols; j++) {
        for (int64_t i = 0; i < wanted.rows; i++) {
            double got = *grid_at(equations.x, i, j), expected = *grid_at(wanted, i, j);
            spoilt += !isfinite(expected);
            if (isfinite(expected) ? !(fabs(got - expected) < 1e-12) : isfinite(got))
                test_fail("unknown %d of right-hand side %d is %g, not %g", (int)i, (int)j, got,
                          expected);
        }
    }
    assert_in_range(spoilt, 1, wanted.rows * wanted.cols - 1);
    grid_free(&wanted);
    solve_free(solve);
}

static void trsm_with_a_zero_pivot_is_not_finite_from_there_on(void **state) {
    (void)state;
    for (unsigned which = 0; which < SOLVE_UNIT; which++) {
        struct solve solve = solve_new(rig.client, which, 75, 9, &rig.rng);
        int64_t pivot = rng_between(&rig.rng, 1, 73);
        *grid_at(solve.a, pivot, pivot) = 0;
        assert_spreads_like_substitution(&solve);
    }
}

static void trsm_confines_nan_and_inf_to_what_depends_on_them(void **state) {
    (void)state;
    for (unsigned which = 0; which < SOLVE_CASES; which += 3) {
        struct solve solve = solve_new(rig.client, which, 75, 9, &rig.rng);
        struct equations equations = solve_equations(&solve);
        int64_t row = rng_between(&rig.rng, 1, 73);
        double value = which % 4 < 2 ? NAN : INFINITY;
        if (which % 2)
            *grid_at(equations.x, row, 4) = value;
        else
            *grid_at(equations.t, row, equations.lower ? row - 1 : row + 1) = value;
        assert_spreads_like_substitution(&solve);
    }
}

/* The reciprocal of a subnormal pivot overflows. */
static void trsm_divides_by_subnormal_pivots(void **state) {
    (void)state;
    for (unsigned which = 0; which < 4; which++) {
        struct solve solve = solve_new(rig.client, which, 40, 5, &rig.rng);
        solve.alpha = 1;
        grid_fill(solve.a, 0);
        for (int64_t i = 0; i < solve.a.rows; i++)
            *grid_at(solve.a, i, i) = 1e-310;
        grid_fill(solve.b, 1e-310);
        rig_solve(&solve);
        assert_true(grid_is_all(solve.b, 1));
        solve_free(&solve);
    }
}

static const struct CMUnitTest tests[] = {
    RIG_TEST(trsm_is_right_in_all_cases_and_layouts),
    RIG_TEST(trsm_is_right_at_the_edges_of_tiles),
    RIG_TEST(trsm_in_ordinary_memory_is_right),
    RIG_TEST(trsm_with_alpha_zero_reads_nothing),
    RIG_TEST(trsm_takes_blocks_of_one_array),
    RIG_TEST(trsm_takes_a_pitch_of_over_4_gib),
    RIG_TEST(trsm_does_not_multiply_by_an_inverse),
    RIG_TEST(trsm_is_as_stable_as_substitution_on_hard_triangles),
    RIG_TEST(trsm_with_a_zero_pivot_is_not_finite_from_there_on),
    RIG_TEST(trsm_confines_nan_and_inf_to_what_depends_on_them),
    RIG_TEST(trsm_divides_by_subnormal_pivots),
};

const struct test_list trsm_tests = {tests, COUNT_OF(tests)};
