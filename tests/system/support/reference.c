#include "tests/system/support/reference.h"

#include <float.h>
#include <math.h>

struct element {
    long double value;
    double size; /* the sum of the terms' magnitudes */
};

/* One element of alpha a b + beta c. `a` and `b` are packed along k. */
static struct element element_of(double alpha, struct grid a, struct grid b, double beta,
                                 struct grid c, int64_t row, int64_t col) {
    struct element element = {0};
    if (alpha != 0) {
        const double *x = grid_at(a, row, 0), *y = grid_at(b, 0, col);
        long double sum = 0, size = 0;
        for (int64_t p = 0; p < a.cols; p++) {
            long double term = (long double)x[p] * y[p];
            sum += term;
            size += fabsl(term);
        }
        element = (struct element){alpha * sum, (double)(fabs(alpha) * size)};
    }
    if (beta != 0) {
        long double term = (long double)beta * *grid_at(c, row, col);
        element.value += term;
        element.size += (double)fabsl(term);
    }
    return element;
}

static struct grid packed(struct grid grid, enum dgemmc_layout layout) {
    struct grid copy = grid_new(NULL, layout, grid.rows, grid.cols, 0, 0);
    grid_copy(copy, grid);
    return copy;
}

void reference_multiply(double alpha, struct grid a, struct grid b, double beta, struct grid c) {
    a = packed(a, DGEMMC_ROW_MAJOR);
    b = packed(b, DGEMMC_COL_MAJOR);
    for (int64_t j = 0; j < c.cols; j++)
        for (int64_t i = 0; i < c.rows; i++)
            *grid_at(c, i, j) = (double)element_of(alpha, a, b, beta, c, i, j).value;
    grid_free(&a);
    grid_free(&b);
}

static double relative_error(double got, struct element exact, long double underflow) {
    if (!isfinite(got) || !isfinite((double)exact.value))
        return !isfinite(got) && !isfinite((double)exact.value) ? 0 : INFINITY;
    long double error = fabsl(got - exact.value) - underflow;
    return error > 0 ? (double)(error / exact.size) : 0;
}

struct distance reference_distance(struct grid got, double alpha, struct grid a, struct grid b,
                                   double beta, struct grid c) {
    a = packed(a, DGEMMC_ROW_MAJOR);
    b = packed(b, DGEMMC_COL_MAJOR);
    /* Each product that underflows is off by at most half of the smallest subnormal. */
    long double underflow = (long double)(a.cols + 2) * fmax(1, fabs(alpha)) * DBL_TRUE_MIN;
    struct distance worst = {0};
    for (int64_t j = 0; j < got.cols; j++) {
        for (int64_t i = 0; i < got.rows; i++) {
            struct element exact = element_of(alpha, a, b, beta, c, i, j);
            double error = relative_error(*grid_at(got, i, j), exact, underflow);
            if (error > worst.error)
                worst = (struct distance){error, i, j, *grid_at(got, i, j), (double)exact.value};
        }
    }
    grid_free(&a);
    grid_free(&b);
    return worst;
}

double reference_bound(int64_t k) {
    /* k roundings in the sum, and one each for alpha, beta and the last addition. The 1% covers
     * terms of second order and the reference's own rounding. */
    return 1.01 * (double)(k + 3) * (DBL_EPSILON / 2);
}

void reference_substitute(struct grid t, bool lower, bool unit, double alpha, struct grid x) {
    if (alpha == 0) {
        grid_fill(x, 0);
        return;
    }
    for (int64_t j = 0; j < x.cols; j++) {
        for (int64_t step = 0; step < x.rows; step++) {
            int64_t i = lower ? step : x.rows - 1 - step;
            double rest = alpha * *grid_at(x, i, j);
            for (int64_t solved = 0; solved < step; solved++) {
                int64_t p = lower ? solved : x.rows - 1 - solved;
                rest -= *grid_at(t, i, p) * *grid_at(x, p, j);
            }
            *grid_at(x, i, j) = unit ? rest : rest / *grid_at(t, i, i);
        }
    }
}
