/* Whatever OpenBLAS cannot take, or would get wrong, is halved until it can, or until one row is
 * left. Each call halves a size, so the recursion is shallow. */
#include "daemon/cpu/compute.h"

#include "daemon/cpu/openblas.h"
#include "proto/clock.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RATE_SIZE = 256, RATE_TRIALS = 4 };

static void scale(double beta, struct matrix c) {
    c = matrix_stored(c);
    for (size_t j = 0; j < c.cols && beta != 1; j++) {
        double *column = matrix_at(c, 0, j);
        if (beta == 0)
            memset(column, 0, c.rows * element_bytes(c.element));
        else
            for (size_t i = 0; i < c.rows; i++)
                column[i] *= beta;
    }
}

/* Whether it takes fewer rows for the view to fit. A leading dimension that is too long stops
 * mattering once a single stored column is left. */
static bool too_tall(struct matrix m) {
    return m.rows > INT_MAX || (m.transposed && m.rows > 1 && m.ld > INT_MAX);
}

static bool too_wide(struct matrix m) {
    return too_tall(matrix_transpose(m));
}

static struct range half(size_t count, int which) {
    return which ? range_between(count / 2, count) : range_all(count / 2);
}

static struct task half_product(struct task t, int which) {
    if (too_tall(t.a) || too_tall(t.c)) {
        t.a = matrix_rows(t.a, half(t.a.rows, which));
        t.c = matrix_rows(t.c, half(t.c.rows, which));
        return t;
    }
    if (too_wide(t.b) || too_wide(t.c))
        return task_columns(t, half(t.c.cols, which));
    return task_slab(&t, half(t.a.cols, which)).part[0];
}

static void multiply(struct task t) {
    if (openblas_fits(t.a) && openblas_fits(t.b) && openblas_fits(t.c)) {
        openblas_gemm(&t);
        return;
    }
    multiply(half_product(t, 0));
    multiply(half_product(t, 1));
}

/* Whether multiplying by each pivot's reciprocal is as good as dividing by it. */
static bool reciprocals_are_normal(struct matrix a) {
    for (size_t i = 0; i < a.rows; i++) {
        const double pivot = fabs(*(const double *)matrix_at(a, i, i));
        if (pivot < DBL_MIN || pivot > 1 / DBL_MIN)
            return false;
    }
    return true;
}

static void solve_row(const struct task *t) {
    const double pivot = t->a.unit_diagonal ? 1 : *(const double *)t->a.data;
    double *x = t->c.data;
    const size_t stride = t->c.transposed ? 1 : t->c.ld;
    for (size_t j = 0; j < t->c.cols; j++)
        x[j * stride] = scalar_real(t->beta) * x[j * stride] / pivot;
}

static void solve(struct task t) {
    if (openblas_fits(t.a) && openblas_fits(t.c) &&
        (t.a.unit_diagonal || reciprocals_are_normal(t.a))) {
        openblas_trsm(&t);
    } else if (t.a.rows == 1) {
        solve_row(&t);
    } else {
        for (int which = 0; which < 2; which++) {
            const struct slab_parts parts = task_slab(&t, half(t.a.cols, which));
            for (size_t i = 0; i < parts.count; i++)
                compute_task(&parts.part[i]);
        }
    }
}

void compute_task(const struct task *task) {
    if (!task->c.rows || !task->c.cols)
        return;
    switch (task->kind) {
    case TASK_APPLY:
        abort();
    case TASK_SCALE:
        scale(scalar_real(task->beta), task->c);
        break;
    case TASK_PRODUCT:
        multiply(*task);
        break;
    case TASK_SOLVE:
        solve(*task);
        break;
    }
}

double compute_rate(void) {
    const size_t count = (size_t)RATE_SIZE * RATE_SIZE;
    double *data = malloc(2 * count * sizeof *data);
    if (!data)
        return 0;
    for (size_t i = 0; i < count; i++)
        data[i] = 1 / (double)(i + 1);
    const struct matrix a = {.data = data, .rows = RATE_SIZE, .cols = RATE_SIZE, .ld = RATE_SIZE};
    struct matrix c = a;
    c.data = data + count;
    const struct task task = task_product(1, a, a, 0, c);
    double best = INFINITY;
    for (int trial = 0; trial < RATE_TRIALS; trial++) {
        const double start = clock_now();
        compute_task(&task);
        best = fmin(best, clock_now() - start);
    }
    free(data);
    return task_flops(&task) / best;
}
