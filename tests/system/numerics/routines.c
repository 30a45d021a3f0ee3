/* What every level-3 routine must compute, on every path. Each matrix has signalling NaN wherever
 * the routine must not look, so every test here is also a test of that. */
#include "tests/system/numerics/each.h"
#include "tests/system/numerics/groups.h"

#include <math.h>
#include <stdlib.h>

/* Sizes crowd around the multiples of 16, where tiles and padding have their edges. A GPU has more
 * padding, and time for more. */
static int64_t random_size(void) {
    const int64_t most = test_on_gpu() || test_long() ? 9 : 4;
    if (rng_one_in(&rig.rng, 6))
        return rng_between(&rig.rng, 1, 4);
    if (rng_one_in(&rig.rng, 2))
        return 16 * rng_between(&rig.rng, 1, most) + rng_between(&rig.rng, -1, 1);
    return rng_between(&rig.rng, 5, 18 * most);
}

/* Zero only where `may_be_zero`. */
static struct number random_scalar(struct number general, bool may_be_zero) {
    const struct number choices[] = {general, general, {general.re, 0}, {1, 0}, {-1, 0}, {0, 0}};
    return choices[rng_between(&rig.rng, 0, (int64_t)COUNT_OF(choices) - 1 - !may_be_zero)];
}

static struct operation_shape random_shape(const struct blas *blas) {
    const int64_t rows = random_size(), columns = random_size(), depth = random_size();
    struct operation_shape shape = shape_of(blas, rows, columns, depth);
    shape.alpha = random_scalar(shape.alpha, false);
    shape.beta = random_scalar(shape.beta, true);
    return shape;
}

static bool check_flags(const struct blas *blas) {
    const unsigned count = blas_variants(blas) * (test_long() ? 10 : 1);
    const bool all = test_long() || (rig.every_flag && UNLESS_SANITIZED(true, false));
    for (unsigned i = 0; i < (all ? count : 4); i++) {
        struct operation_shape shape = random_shape(blas);
        /* A sample has each layout with each triangle. */
        shape.variant = all ? i : shape.variant / 4 * 4 + i;
        if (!shape_check(shape))
            return false;
    }
    return true;
}

static void routines_are_right_with_every_flag(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_flags);
}

static bool check_memories(const struct blas *blas) {
    for (unsigned i = 0; i < (test_long() ? 50 : 2); i++) {
        struct operation_shape shape = random_shape(blas);
        shape.ordinary = i ? (unsigned)rng_between(&rig.rng, 1, 6) : 7;
        if (!shape_check(shape))
            return false;
    }
    return true;
}

static void routines_are_right_in_ordinary_and_mixed_memory(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_memories);
}

/* With nothing to multiply, A and B are all NaN, and so is C where beta is 0. */
static bool check_nothing_to_multiply(const struct blas *blas) {
    static const struct number betas[] = {{0, 0}, {1, 0}, {0.5, 0}, {-2, 0.25}};
    bool right = true;
    for (unsigned i = 0; right && i < 2 * COUNT_OF(betas); i++) {
        const bool no_depth = i % 2 && !blas_has_side(blas);
        struct operation_shape shape = shape_of(blas, 35, 37, no_depth ? 0 : 5);
        shape.alpha = no_depth ? shape.alpha : (struct number){0, 0};
        shape.beta = betas[i / 2];
        shape.ordinary = rng_one_in(&rig.rng, 3) ? 7 : 0;
        right = shape_check(shape);
    }
    return right && shape_check(shape_of(blas, 0, 9, 5)) && shape_check(shape_of(blas, 9, 0, 5));
}

static void routines_only_scale_when_alpha_or_k_is_zero(void **state) {
    (void)state;
    each_routine(check_nothing_to_multiply);
}

/* A scalar whose real part is 0 or 1 is not 0 or 1. */
static bool check_imaginary_scalars(const struct blas *blas) {
    bool right = true;
    for (int i = 0; right && i < 2 && type_parts(blas->name[0]) == 2; i++) {
        struct operation_shape shape = shape_of(blas, 35, 37, 34);
        shape.alpha = (struct number){i, -1};
        shape.beta = (struct number){1 - i, 1};
        shape.ordinary = rng_one_in(&rig.rng, 3) ? 7 : 0;
        right = shape_check(shape);
    }
    return right;
}

static void routines_see_both_parts_of_a_scalar(void **state) {
    (void)state;
    each_routine(check_imaginary_scalars);
}

/* Sets the real part of an element that is in use, other than a pivot to infinity. */
static void spoil_one(const struct operation *operation, int matrix, double value) {
    const struct factor factor = operation_factor(operation, matrix);
    for (bool spoilt = !factor.array->data; !spoilt;) {
        const int64_t row = rng_between(&rig.rng, 0, factor.array->rows - 1);
        const int64_t col = rng_between(&rig.rng, 0, factor.array->cols - 1);
        const bool pivot = operation->blas->family == TRSM && matrix == MATRIX_A && row == col;
        spoilt = factor_stored_parts(&factor, row, col) > 0;
        if (spoilt)
            array_set_part(factor.array, row, col, 0, pivot ? NAN : value);
    }
}

static bool check_spreading(const struct blas *blas) {
    static const double values[] = {NAN, INFINITY, -INFINITY};
    const unsigned rounds = (blas_is_in_place(blas) ? 4U : 1U) * (test_long() ? 20U : 1U);
    bool right = true;
    for (unsigned i = 0; right && i < rounds; i++) {
        struct operation operation = rig_operation(shape_of(blas, 67, 45, 39));
        for (int matrix = i % 2 ? MATRIX_C : MATRIX_A; matrix < MATRIX_COUNT; matrix++)
            spoil_one(&operation, matrix, values[rng_between(&rig.rng, 0, 2)]);
        operation_remember(&operation);
        right = operation_check(&operation, NULL);
    }
    return right;
}

static void routines_confine_nan_and_inf_to_what_depends_on_them(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_spreading);
}

static void scale(const struct operation *operation, int matrix, int exponent) {
    const struct factor factor = operation_factor(operation, matrix);
    for (int64_t col = 0; col < factor.array->cols; col++) {
        for (int64_t row = 0; row < factor.array->rows; row++) {
            const struct number value = array_get(factor.array, row, col);
            for (int part = 0; part < factor_stored_parts(&factor, row, col); part++)
                array_set_part(factor.array, row, col, part,
                               ldexp(part ? value.im : value.re, exponent));
        }
    }
}

/* Multiplies each matrix by a power of two. */
static bool check_scaled(struct operation_shape shape, int a, int b, int c) {
    shape.alpha = (struct number){1, 0};
    shape.beta = (struct number){0.5, 0};
    struct operation operation = rig_operation(shape);
    scale(&operation, MATRIX_A, a);
    scale(&operation, MATRIX_B, b);
    scale(&operation, MATRIX_C, c);
    operation_remember(&operation);
    return operation_check(&operation, NULL);
}

static bool check_subnormals(const struct blas *blas) {
    const int tiny = type_is_single(blas->name[0]) ? -130 : -1030;
    const struct operation_shape shape = shape_of(blas, 19, 18, 17);
    if (blas->family == SYRK || blas->family == HERK)
        return check_scaled(shape, tiny / 2, 0, tiny);
    return check_scaled(shape, 0, tiny, tiny) &&
           (blas_is_in_place(blas) || check_scaled(shape, tiny, -tiny - 20, -20));
}

static void routines_keep_subnormals(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_subnormals);
}

/* Both sides are so large or so small that a pivot's square is out of range, and at last its
 * reciprocal too, while the solution is near 1. */
static bool check_pivots(const struct blas *blas) {
    static const int singles[] = {80, -80, 124, -132}, doubles[] = {600, -600, 1020, -1030};
    bool right = true;
    for (size_t i = 0; right && blas->family == TRSM && i < 2 * COUNT_OF(singles); i++) {
        const int exponent = (type_is_single(blas->name[0]) ? singles : doubles)[i / 2];
        struct operation_shape shape = shape_of(blas, i % 2 ? 37 : 3, 5, 0);
        shape.variant %= blas_variants(blas) / 2; /* those with a diagonal */
        right = check_scaled(shape, exponent, 0, exponent);
    }
    return right;
}

static void routines_divide_by_huge_and_tiny_pivots(void **state) {
    (void)state;
    each_routine(check_pivots);
}

static const struct CMUnitTest tests[] = {
    RIG_TEST(routines_are_right_with_every_flag),
    RIG_TEST(routines_are_right_in_ordinary_and_mixed_memory),
    RIG_TEST(routines_only_scale_when_alpha_or_k_is_zero),
    RIG_TEST(routines_see_both_parts_of_a_scalar),
    RIG_TEST(routines_confine_nan_and_inf_to_what_depends_on_them),
    RIG_TEST(routines_keep_subnormals),
    RIG_TEST(routines_divide_by_huge_and_tiny_pivots),
};

const struct test_list routine_tests = {tests, COUNT_OF(tests)};
