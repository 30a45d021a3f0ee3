/* The self-test of a program's kernels. */
#include "daemon/device/trial_data.h"

#include <math.h>

enum {
    SQUARE_EDGE = 5,   /* of the conversions, which do not depend on the size */
    ROWS_BELOW = 3,    /* a triangle, which get only its update */
    TRIANGLE_COLS = 3, /* ordinary, tiny and huge */
};

/* Its square is among the element's smallest subnormals. */
static double tiny_root(enum element element) {
    return element_is_single(element) ? 0x1p-74 : 0x1p-537;
}

static bool check_product(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    const struct geometry *geometry = &trial->program->geometry;
    const enum element element = trial->program->element;
    struct trial_data data;
    bool right = data_open(&data, trial, element, geometry->tile_rows + 3, geometry->tile_cols + 1,
                           geometry->depth + 1, 1);
    if (right) {
        /* With P the product: 2 P, times 2, less P, less the 2 P that were stored first. */
        data_load_operands(&data, tiny_root(element));
        data_compute(&data, STEP_MULTIPLY, 2, false);
        data_move(&data, STEP_STORE, data.c);
        data_compute(&data, STEP_SCALE, 2, false);
        data_compute(&data, STEP_MULTIPLY, -1, true);
        data_run(&data,
                 (struct step){.kind = STEP_LOAD_C, .host = data.c, .factor = -1, .add = true});
        right = data_is_product(&data, tiny_root(element));
    }
    return data_close(&data, right, "a product", error);
}

static scalar hermitian_entry(const struct trial_data *data, size_t i, size_t j) {
    if (i == j)
        return scalar_real(data_value(data, 0, i, j));
    return i > j ? data_value(data, 0, i, j) : scalar_conjugate(data_value(data, 0, j, i));
}

/* The block becomes f (H f H') + f C, where H has NaN wherever it must not be read. */
static void run_conversions(struct trial_data *data, scalar f, double unit) {
    struct matrix h = data->a;
    h.structure = STRUCTURE_LOWER;
    h.mirrored = true;
    h.hermitian = element_is_complex(data->element);
    for (size_t j = 0; j < SQUARE_EDGE; j++) {
        for (size_t i = 0; i < SQUARE_EDGE; i++) {
            const scalar entry = hermitian_entry(data, i, j) * unit;
            data_set(h, i, j, i > j ? entry : scalar_of(i == j ? scalar_real(entry) : NAN, NAN));
            data_set(data->c, i, j, data_value(data, 2, i, j) * unit * unit);
        }
    }
    data_run(data, (struct step){.kind = STEP_LOAD_A,
                                 .host = h,
                                 .rows = SQUARE_EDGE,
                                 .cols = SQUARE_EDGE,
                                 .factor = f,
                                 .adjoint = true});
    data_compute(data, STEP_MULTIPLY, 1, false);
    data_compute(data, STEP_SCALE, f, false);
    data_run(data, (struct step){.kind = STEP_LOAD_C, .host = data->c, .factor = f, .add = true});
    data_move(data, STEP_STORE, data->b);
}

static bool check_conversions(const struct trial *trial, enum element element,
                              char error[DEVICE_TEXT_MAX]) {
    const scalar f = scalar_of(2, element_is_complex(element) ? 3 : 0);
    const double unit = tiny_root(element);
    struct trial_data data;
    bool right = data_open(&data, trial, element, SQUARE_EDGE, SQUARE_EDGE, SQUARE_EDGE, 0);
    if (right)
        run_conversions(&data, f, unit);
    for (size_t j = 0; j < SQUARE_EDGE; j++) {
        for (size_t i = 0; right && i < SQUARE_EDGE; i++) {
            scalar sum = data_value(&data, 2, i, j);
            for (size_t k = 0; k < SQUARE_EDGE; k++)
                sum += f * hermitian_entry(&data, i, k) * hermitian_entry(&data, k, j);
            right = data_get(data.b, i, j) == f * sum * unit * unit;
        }
    }
    return data_close(&data, right, "a conversion", error);
}

/* Tiny and huge right-hand sides take a solve's slow way of dividing. */
static double column_unit(const struct trial_data *data, size_t col) {
    const double tiny = tiny_root(data->element) * tiny_root(data->element);
    const double units[TRIANGLE_COLS] = {1, tiny,
                                         element_is_single(data->element) ? 0x1p100 : 0x1p970};
    return units[col];
}

/* No pivot is zero. */
static scalar triangle_entry(const struct trial_data *data, size_t i, size_t k) {
    const scalar entry = data_value(data, 0, i, k);
    return entry == 0 ? 1 : entry;
}

static scalar unknown(const struct trial_data *data, size_t i, size_t j) {
    return data_value(data, 1, i, j) * column_unit(data, j);
}

/* Of minus the triangle times the unknowns. */
static scalar product_entry(const struct trial_data *data, size_t i, size_t j) {
    scalar sum = 0;
    for (size_t k = 0; k <= i && k < data->a.cols; k++)
        sum -= triangle_entry(data, i, k) * data_value(data, 1, k, j);
    return sum * column_unit(data, j);
}

/* A solve undoes the product. Its factor is -1, or for complex elements the root of that. */
static bool triangle_step_is_right(struct trial_data *data, enum step_kind kind) {
    const bool solves = kind == STEP_SOLVE;
    const scalar factor = solves && element_is_complex(data->element) ? scalar_of(0, 1) : -1;
    const size_t depth = data->a.cols;
    for (size_t j = 0; j < TRIANGLE_COLS; j++)
        for (size_t k = 0; k < depth; k++)
            data_set(data->b, k, j,
                     solves ? -scalar_conjugate(factor) * product_entry(data, k, j)
                            : unknown(data, k, j));
    data_move(data, STEP_LOAD_B, data->b);
    data_compute(data, kind, factor, false);
    data_move(data, STEP_STORE, data->c);
    for (size_t j = 0; j < TRIANGLE_COLS; j++)
        for (size_t i = 0; i < data->c.rows; i++)
            if (data_get(data->c, i, j) !=
                (solves && i < depth ? unknown(data, i, j) : product_entry(data, i, j)))
                return false;
    return true;
}

/* The triangle has two diagonal blocks, and NaN in its unused half. */
static bool check_triangle(const struct trial *trial, enum element element,
                           char error[DEVICE_TEXT_MAX]) {
    const struct padding padding = program_padding(trial->program, element);
    const size_t depth = trial->program->geometry.solve_rows / element_parts(element) +
                         size_max(padding.rows, padding.depth);
    struct trial_data data;
    bool right = data_open(&data, trial, element, depth + ROWS_BELOW, TRIANGLE_COLS, depth, 1);
    for (size_t k = 0; right && k < depth; k++)
        for (size_t i = 0; i < data.a.rows; i++)
            data_set(data.a, i, k, i < k ? scalar_of(NAN, NAN) : triangle_entry(&data, i, k));
    data.a.structure = STRUCTURE_LOWER;
    data_move(&data, STEP_LOAD_A, data.a);
    if (!right || !triangle_step_is_right(&data, STEP_APPLY))
        return data_close(&data, false, "a product with a triangle", error);
    right = triangle_step_is_right(&data, STEP_SOLVE);
    return data_close(&data, right, "a solve", error);
}

bool trial_check(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    const struct program *program = trial->program;
    bool right = check_product(trial, error);
    for (enum element element = 0; right && element < ELEMENT_COUNT; element++) {
        if (element_part_bytes(element) > element_bytes(program->element))
            continue;
        /* Once widened, an element meets the same kernels as the wider one. */
        right = check_conversions(trial, element, error) &&
                (program_widens(program, element) || check_triangle(trial, element, error));
    }
    return right;
}
