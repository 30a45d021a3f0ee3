/* What DGEMM must compute, on every path. */
#include "tests/system/numerics/groups.h"

#include <math.h>

/* Sizes crowd around the multiples of 32, where tiles and padding have their edges. */
static int64_t random_size(void) {
    if (rng_one_in(&rig.rng, 4))
        return rng_between(&rig.rng, 1, 4);
    if (rng_one_in(&rig.rng, 2))
        return 32 * rng_between(&rig.rng, 1, 4) + rng_between(&rig.rng, -1, 1);
    return rng_between(&rig.rng, 5, 140);
}

static void check_random_shapes(struct dgemmc_client *memory, int rounds) {
    for (int i = 0; i < rounds * (test_long() ? 30 : 1); i++) {
        int64_t m = random_size(), n = random_size(), k = random_size();
        struct product product = product_random(memory, m, n, k, &rig.rng);
        if (rng_one_in(&rig.rng, 3))
            product.alpha = rng_one_in(&rig.rng, 2) ? 1 : -1;
        if (rng_one_in(&rig.rng, 2))
            product.beta = (double)rng_between(&rig.rng, 0, 1);
        if (product.transa == DGEMMC_TRANS && rng_one_in(&rig.rng, 2))
            product.transa = DGEMMC_CONJ_TRANS;
        rig_multiply(&product);
        assert_true(product_is_right(&product));
        product_free(&product);
    }
}

static void gemm_of_random_shapes_is_right(void **state) {
    (void)state;
    check_random_shapes(rig.client, 50);
}

static void gemm_in_ordinary_memory_is_right(void **state) {
    (void)state;
    check_random_shapes(NULL, 12);
}

static struct product filled(struct product_shape shape, double inputs, double output) {
    struct product product = product_new(rig.client, shape, &rig.rng);
    grid_fill(product.a, inputs);
    grid_fill(product.b, inputs);
    grid_fill(product.c, output);
    return product;
}

static void assert_all_and_free(struct product *product, double value) {
    assert_true(grid_is_all(product->c, value));
    assert_true(grid_guards_intact(product->c));
    product_free(product);
}

static void gemm_with_beta_zero_ignores_c(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        struct product_shape shape = {257, 257, 257, .transa = i & 1, .transb = i & 2, .alpha = 1};
        struct product product = filled(shape, 1, NAN);
        rig_multiply(&product);
        assert_all_and_free(&product, 257);
    }
}

static void gemm_with_alpha_zero_ignores_a_and_b(void **state) {
    (void)state;
    struct product product = filled((struct product_shape){70, 90, 50, .beta = 2}, NAN, 3);
    assert_ok(product_run(rig.client, &product, NULL));
    assert_all_and_free(&product, 6);

    product = filled((struct product_shape){70, 90, 50, .beta = 0}, NAN, NAN);
    assert_ok(product_run(rig.client, &product, NULL));
    assert_all_and_free(&product, 0);
}

static void gemm_with_k_zero_scales_c(void **state) {
    (void)state;
    struct product product = filled((struct product_shape){70, 90, .alpha = 1, .beta = 0.5}, 1, 4);
    assert_ok(product_run(rig.client, &product, NULL));
    assert_all_and_free(&product, 2);
}

static void gemm_of_no_elements_writes_nothing(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        struct product_shape shape = {i & 1 ? 9 : 0, i & 1 ? 0 : 9, 5, i & 2, .alpha = 1};
        struct product product = product_new(rig.client, shape, &rig.rng);
        assert_ok(product_run(rig.client, &product, NULL));
        assert_true(grid_guards_intact(product.c));
        product_free(&product);
    }
}

static void gemm_leaves_its_inputs_alone(void **state) {
    (void)state;
    struct product product = product_random(rig.client, 75, 66, 81, &rig.rng);
    struct grid a = grid_clone(product.a), b = grid_clone(product.b);
    rig_multiply(&product);
    assert_true(grid_equals(product.a, a) && grid_equals(product.b, b));
    grid_free(&a);
    grid_free(&b);
    product_free(&product);
}

/* Three 64 x 64 operands that share their columns' pages in a sparse mapping. */
static void check_stride(int64_t ld) {
    enum { N = 64, ROWS = 3 * (N + 1) };
    void *memory = NULL;
    size_t bytes = (size_t)((N - 1) * ld + ROWS) * sizeof(double);
    assert_ok(dgemmc_alloc(rig.client, bytes, DGEMMC_ALLOC_SPARSE, &memory));
    struct grid all = {DGEMMC_COL_MAJOR, ROWS, N, ld, .data = memory};
    for (int i = 0; i < 2; i++) {
        grid_fill_random(all, &rig.rng);
        struct product product = {.transa = i ? DGEMMC_TRANS : DGEMMC_NO_TRANS,
                                  .transb = i ? DGEMMC_TRANS : DGEMMC_NO_TRANS,
                                  .alpha = 0.75,
                                  .beta = -2,
                                  .a = grid_view(all, 0, 0, N, N),
                                  .c = grid_view(all, N + 1, 0, N, N),
                                  .b = grid_view(all, 2 * N + 3, 0, N, N)};
        product_remember(&product);
        rig_multiply(&product);
        assert_true(product_is_right(&product));
        product_free(&product);
    }
    assert_ok(dgemmc_free(rig.client, memory));
}

static void gemm_spans_over_two_billion_elements(void **state) {
    (void)state;
    check_stride(INT64_C(1) << 26);
}

static void gemm_takes_a_pitch_of_over_4_gib(void **state) {
    (void)state;
    check_stride((INT64_C(1) << 29) + 3);
}

/* An LU factorisation's trailing update. */
static void gemm_takes_blocks_of_one_array(void **state) {
    (void)state;
    enum { N = 131, K = 37, REST = N - K };
    for (int i = 0; i < 4; i++) {
        struct grid all = grid_new(i & 1 ? NULL : rig.client,
                                   i & 2 ? DGEMMC_ROW_MAJOR : DGEMMC_COL_MAJOR, N, N, 0, 1);
        grid_fill_random(all, &rig.rng);
        struct grid wanted = grid_clone(all);
        struct product product = {.transa = DGEMMC_NO_TRANS,
                                  .transb = DGEMMC_NO_TRANS,
                                  .alpha = -1,
                                  .beta = 1,
                                  .a = grid_view(all, K, 0, REST, K),
                                  .b = grid_view(all, 0, K, K, REST),
                                  .c = grid_view(all, K, K, REST, REST)};
        product_remember(&product);
        rig_multiply(&product);
        assert_true(product_is_right(&product));
        grid_copy(grid_view(wanted, K, K, REST, REST), product.c);
        assert_true(grid_equals(all, wanted) && grid_guards_intact(all));
        product_free(&product);
        grid_free(&wanted);
        grid_free(&all);
    }
}

static void gemm_takes_one_matrix_as_both_inputs(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        struct product_shape shape = {97, 97, 97, false, i & 1, i & 2, .alpha = -0.5, .beta = 1};
        struct product product = product_new(rig.client, shape, &rig.rng);
        grid_free(&product.b);
        product.b = grid_op(product.a, DGEMMC_NO_TRANS);
        rig_multiply(&product);
        assert_true(product_is_right(&product));
        product_free(&product);
    }
}

static void gemm_sees_new_values_at_old_addresses(void **state) {
    (void)state;
    struct product product = product_random(rig.client, 70, 60, 50, &rig.rng);
    for (int i = 0; i < 3; i++) {
        grid_fill_random(product.a, &rig.rng);
        grid_fill_random(product.b, &rig.rng);
        product_remember(&product);
        rig_multiply(&product);
        assert_true(product_is_right(&product));
    }
    product_free(&product);
}

static void scale(struct grid grid, double factor) {
    for (int64_t j = 0; j < grid.cols; j++)
        for (int64_t i = 0; i < grid.rows; i++)
            *grid_at(grid, i, j) *= factor;
}

static void gemm_keeps_subnormals(void **state) {
    (void)state;
    /* Subnormal inputs with a normal product, the reverse, and subnormals throughout. */
    static const double scales[][3] = {
        {1e-310, 1e300, 1e-10}, {1e-155, 1e-156, 1e-311}, {1, 1e-312, 1e-312}};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        struct product_shape shape = {35, 34, 33, .alpha = 1, .beta = 0.5};
        struct product product = product_new(rig.client, shape, &rig.rng);
        scale(product.a, scales[i][0]);
        scale(product.b, scales[i][1]);
        scale(product.c, scales[i][2]);
        product_remember(&product);
        rig_multiply(&product);
        assert_true(product_is_right(&product));
        product_free(&product);
    }
}

static void spoil_one(struct grid grid, double value) {
    bool last = rng_one_in(&rig.rng, 2); /* next to the padding */
    int64_t row = last ? grid.rows - 1 : rng_between(&rig.rng, 0, grid.rows - 1);
    *grid_at(grid, row, last ? grid.cols - 1 : rng_between(&rig.rng, 0, grid.cols - 1)) = value;
}

static void gemm_confines_nan_and_inf_to_what_depends_on_them(void **state) {
    (void)state;
    static const double values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < 6; i++) {
        struct product product = product_random(rig.client, 45, 67, 39, &rig.rng);
        spoil_one(product.a, values[i % 3]);
        spoil_one(product.b, values[(i + 1) % 3]);
        spoil_one(product.c, values[(i + 2) % 3]);
        product_remember(&product);
        rig_multiply(&product);
        assert_true(product_is_right(&product));
        product_free(&product);
    }
}

/* The smaller job gets buffers whose padding the larger one filled with NaN. */
static void gemm_leaves_nothing_behind_for_the_next_job(void **state) {
    (void)state;
    struct product product =
        filled((struct product_shape){64, 64, 64, .alpha = 1, .beta = 1}, NAN, NAN);
    rig_multiply(&product);
    product_free(&product);
    product = filled((struct product_shape){61, 59, 57, .alpha = 1}, 1, NAN);
    rig_multiply(&product);
    assert_all_and_free(&product, 57);
}

static const struct CMUnitTest tests[] = {
    RIG_TEST(gemm_of_random_shapes_is_right),
    RIG_TEST(gemm_in_ordinary_memory_is_right),
    RIG_TEST(gemm_with_beta_zero_ignores_c),
    RIG_TEST(gemm_with_alpha_zero_ignores_a_and_b),
    RIG_TEST(gemm_with_k_zero_scales_c),
    RIG_TEST(gemm_of_no_elements_writes_nothing),
    RIG_TEST(gemm_leaves_its_inputs_alone),
    RIG_TEST(gemm_spans_over_two_billion_elements),
    RIG_TEST(gemm_takes_a_pitch_of_over_4_gib),
    RIG_TEST(gemm_takes_blocks_of_one_array),
    RIG_TEST(gemm_takes_one_matrix_as_both_inputs),
    RIG_TEST(gemm_sees_new_values_at_old_addresses),
    RIG_TEST(gemm_keeps_subnormals),
    RIG_TEST(gemm_confines_nan_and_inf_to_what_depends_on_them),
    RIG_TEST(gemm_leaves_nothing_behind_for_the_next_job),
};

const struct test_list gemm_tests = {tests, COUNT_OF(tests)};
