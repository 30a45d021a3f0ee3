/* What each level-3 routine moves to and from a device, with holds and without. */
#include "tests/system/numerics/each.h"
#include "tests/system/numerics/groups.h"

#include <stdio.h>

/* A rank update uploads its inputs once only if tiles are multiples of the kernel's padding. */
static int64_t tile(void) {
    return test_on_gpu() ? 128 : 64;
}

/* An even size of two tiles, the second of them ragged. */
static int64_t order(void) {
    return tile() + 10;
}

static bool is_within(const struct operation *operation, const char *what, double amount,
                      double least, double most) {
    if (amount >= least && amount <= most)
        return true;
    fprintf(stderr, "%s: %.0f, not from %.0f to %.0f\n", what, amount, least, most);
    operation_print(operation);
    return false;
}

static double bytes_of(const struct array *array) {
    return array->data ? (double)(array->rows * array->cols * type_bytes(array->type)) : 0;
}

static bool run_measured(const struct operation *operation, struct traffic *traffic) {
    const struct traffic start = traffic_now();
    const bool ran =
        operation_succeeded(operation, operation_call(rig.client, operation, NULL, NULL));
    *traffic = traffic_since(start);
    return ran;
}

/* Tiles on the diagonal may move whole, which with five to a side makes 60% of the square. */
static bool check_triangle_traffic(const struct blas *blas) {
    bool right = true;
    for (int beta = 0; right && blas_writes_triangle(blas) && beta < 2; beta++) {
        const int64_t n = 5 * tile(), k = 9;
        struct operation_shape shape = exact_shape_of(blas, n, n, k);
        shape.beta = (struct number){beta, 0};
        struct operation operation = rig_operation(shape);
        const struct array *matrices = operation.matrices;
        const double inputs = bytes_of(&matrices[MATRIX_A]) + bytes_of(&matrices[MATRIX_B]);
        const double square = bytes_of(&matrices[MATRIX_C]);
        const int64_t parts = type_parts(blas->name[0]);
        const double as_gemm =
            (double)(2 * parts * parts * n * n * k * operation_equation(&operation).term_count);
        struct traffic moved;
        right = run_measured(&operation, &moved) &&
                operation_projects_exactly(&operation, &rig.rng) &&
                is_within(&operation, "bytes down", moved.down, square / 2, square * 0.601) &&
                is_within(&operation, "bytes up", moved.up, inputs, inputs + beta * moved.down) &&
                is_within(&operation, "flops", moved.flops, as_gemm / 2, as_gemm * 0.601);
        operation_free(&operation);
    }
    return right;
}

static void a_triangular_output_costs_half_and_its_inputs_go_up_once(void **state) {
    (void)state;
    each_routine(check_triangle_traffic);
}

static struct dgemmc_hold *hold_of(const struct array *array) {
    struct dgemmc_hold *hold = NULL;
    if (array->data)
        assert_ok(array_hold(array, &hold));
    return hold;
}

static bool check_held_inputs(const struct blas *blas) {
    struct operation operation = rig_operation(shape_of(blas, order(), order(), order()));
    struct dgemmc_hold *a = hold_of(&operation.matrices[MATRIX_A]);
    struct dgemmc_hold *b = hold_of(&operation.matrices[MATRIX_B]);
    struct traffic moved;
    bool right = run_measured(&operation, &moved) && operation_is_right(&operation);
    operation_remember(&operation);
    right = right && run_measured(&operation, &moved) && operation_is_right(&operation) &&
            is_within(&operation, "bytes up the second time", moved.up, 0, moved.down);
    assert_ok(dgemmc_hold_release(a));
    if (b)
        assert_ok(dgemmc_hold_release(b));
    operation_free(&operation);
    return right;
}

static void every_routine_uploads_its_held_inputs_once(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_held_inputs);
}

static bool check_held_output(const struct blas *blas) {
    if (blas_is_in_place(blas))
        return true;
    struct operation operation = rig_operation(exact_shape_of(blas, order(), order(), order()));
    struct dgemmc_hold *hold = hold_of(&operation.matrices[MATRIX_C]);
    struct traffic moved;
    bool right = run_measured(&operation, &moved) &&
                 is_within(&operation, "bytes down before a fetch", moved.down, 0, 0);
    operation_compute_before(&operation);
    right = right && run_measured(&operation, &moved) &&
            is_within(&operation, "bytes down before a fetch", moved.down, 0, 0);
    right = operation_succeeded(&operation, dgemmc_hold_release(hold)) && right &&
            operation_projects_exactly(&operation, &rig.rng);
    operation_free(&operation);
    return right;
}

static void every_product_accumulates_in_a_held_output(void **state) {
    (void)state;
    each_routine(check_held_output);
}

/* A column-major operation on `held`, which is its output or, where the sizes fit, its A. */
static struct operation operation_on(const struct blas *blas, const struct array *held,
                                     const struct array *model, int matrix) {
    struct operation_shape shape = exact_shape_of(blas, held->rows, held->cols, held->cols);
    shape.variant -= shape.variant % 2;
    shape.alpha = (struct number){-1, 0};
    shape.beta = (struct number){matrix == MATRIX_C, 0};
    if (held->rows != held->cols)
        shape.variant = 0;
    struct operation operation = rig_operation(shape);
    array_free(&operation.matrices[matrix]);
    array_free(&operation.before[matrix]);
    operation.matrices[matrix] = *held;
    operation.before[matrix] = *model;
    return operation;
}

static void run_and_model(const struct operation *operation) {
    require(operation_succeeded(operation, operation_call(rig.client, operation, NULL, NULL)));
    operation_compute_before(operation);
}

/* A solve undoes a product with the same triangle, which keeps the integers small. */
static void take_turn(const struct blas *blas, const struct array *held,
                      const struct array *model) {
    const struct array view = array_as(held, blas->name[0]);
    const struct array model_view = array_as(model, blas->name[0]);
    if (view.rows != view.cols && blas_writes_triangle(blas))
        return;
    struct operation writer = operation_on(blas, &view, &model_view, MATRIX_C);
    if (blas->family == TRSM) {
        writer.blas = blas_of(TRMM, view.type);
        run_and_model(&writer);
        writer.blas = blas;
    }
    run_and_model(&writer);
    operation_free(&writer);
    if (rng_one_in(&rig.rng, 2))
        return;
    struct operation reader = operation_on(blas_of(GEMM, view.type), &view, &model_view, MATRIX_A);
    require(operation_succeeded(&reader, operation_call(rig.client, &reader, NULL, NULL)));
    array_free(&reader.matrices[MATRIX_A]); /* which need not be current in memory */
    require(operation_is_right(&reader));
    operation_free(&reader);
}

static bool same_values(const struct array *got, const struct array *wanted) {
    for (int64_t col = 0; col < got->cols; col++) {
        for (int64_t row = 0; row < got->rows; row++) {
            const struct number x = array_get(got, row, col), y = array_get(wanted, row, col);
            if (x.re != y.re || x.im != y.im) {
                fprintf(stderr, "(%d, %d) is %g%+gi, not %g%+gi\n", (int)row, (int)col, x.re, x.im,
                        y.re, y.im);
                return false;
            }
        }
    }
    return true;
}

/* The bytes are square in one of the two types of a precision, and only fetched now and then. */
static void check_turns(const char *types, int64_t complex_rows, int64_t cols) {
    struct array held =
        array_new(rig.client, types[1], DGEMMC_COL_MAJOR, complex_rows, cols, &rig.rng);
    for (int64_t col = 0; col < cols; col++)
        for (int64_t row = 0; row < complex_rows; row++)
            array_set(&held, row, col, (struct number){(double)(row % 3), (double)(col % 2)});
    struct array model = array_clone(&held);
    struct dgemmc_hold *hold = hold_of(&held);
    for (int turn = 0; turn < (test_long() ? 400 : 24); turn++) {
        const enum family family = (enum family)rng_between(&rig.rng, GEMM, TRSM);
        const struct blas *blas = blas_of(family, types[rng_between(&rig.rng, 0, 1)]);
        if (!blas || family == TRMM)
            continue;
        printf(" %s", blas->name);
        take_turn(blas, &held, &model);
        if (rng_one_in(&rig.rng, 5)) {
            assert_ok(dgemmc_hold_fetch(hold));
            require(same_values(&held, &model));
        }
    }
    printf("\n");
    assert_ok(dgemmc_hold_release(hold));
    require(same_values(&held, &model));
    array_free(&held);
    array_free(&model);
}

static void one_hold_serves_different_routines_and_types_in_turn(void **state) {
    (void)state;
    const struct tiles start = tiles_now(rig.dgemmd);
    for (int64_t halves = 1; halves <= 2; halves++) {
        if (!rig.singles_only)
            check_turns("dz", order() * halves / 2, order());
        check_turns("sc", order() * halves / 2, order());
    }
    assert_intended_workers_since(start);
}

int test_traffic(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_triangular_output_costs_half_and_its_inputs_go_up_once),
        RIG_TEST(every_routine_uploads_its_held_inputs_once),
        RIG_TEST(every_product_accumulates_in_a_held_output),
        RIG_TEST(one_hold_serves_different_routines_and_types_in_turn),
    };
    const char *size = test_on_gpu() ? "128" : "64";
    struct rig_settings fp32 = ON_DEVICE("--tile", size, "--single", "fp32");
    fp32.singles_only = true;
    const int failed = rig_run("traffic", ON_DEVICE("--tile", size, "--single", "widened"), tests);
    return failed + rig_run("traffic in FP32", fp32, tests);
}
