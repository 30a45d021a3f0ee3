#include "tests/bench/check.h"

#include "tests/bench/report.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { ROWS_PER_TASK = 1024 };

enum part { WHOLE, LOWER, UPPER };

struct view {
    const double *data;
    size_t rows, cols, ld;
    bool transposed, unit;
    enum part part;
};

struct span {
    size_t first, end;
};

struct check {
    const struct call *call;
    double *probe;   /* x */
    double *before;  /* C x */
    double *product; /* op(A) op(B) x; NULL for a solve */
};

/* Idle OpenMP threads spin for a while, which would disturb whatever is timed next. */
static void dismiss_threads(void) {
    (void)omp_pause_resource_all(omp_pause_soft);
}

static double random_at(uint64_t index, enum seed seed) {
    uint64_t h = (index + ((uint64_t)seed << 48U)) * 0x9E3779B97F4A7C15U;
    h = (h ^ (h >> 31U)) * 0xBF58476D1CE4E5B9U;
    return (double)(int64_t)((h ^ (h >> 29U)) >> 11U) * 0x1p-53 - 0.5;
}

void fill_random(double *x, size_t count, enum seed seed) {
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        x[i] = random_at(i, seed);
    dismiss_threads();
}

void fill_operands(const struct call *call) {
    struct counts counts = shape_counts(call->shape);
    fill_random(call->a, counts.a, SEED_A);
    fill_random(call->b, counts.b, SEED_B);
    fill_random(call->c, counts.c, SEED_C);
}

void fill_triangles(double *a, size_t order) {
    const double scale = 1 / sqrt((double)order);
#pragma omp parallel for
    for (size_t j = 0; j < order; j++) {
        for (size_t i = j * order; i < (j + 1) * order; i++)
            a[i] = scale * random_at(i, SEED_A);
        a[j * order + j] += 1.5;
    }
    dismiss_threads();
}

/* The stored rows of column j that count, a unit diagonal aside. */
static struct span used_rows(const struct view *v, size_t j) {
    return (struct span){v->part == LOWER ? j + v->unit : 0,
                         v->part == UPPER ? j + !v->unit : v->rows};
}

static void add_columns(const struct view *v, const double *x, double *y) {
#pragma omp parallel for schedule(dynamic)
    for (size_t top = 0; top < v->rows; top += ROWS_PER_TASK) {
        for (size_t j = 0; j < v->cols; j++) {
            const struct span used = used_rows(v, j);
            const size_t first = used.first > top ? used.first : top;
            const size_t end = used.end < top + ROWS_PER_TASK ? used.end : top + ROWS_PER_TASK;
            const double *column = v->data + j * v->ld;
#pragma omp simd
            for (size_t i = first; i < end; i++)
                y[i] += column[i] * x[j];
        }
    }
}

static void dot_columns(const struct view *v, const double *x, double *y) {
#pragma omp parallel for schedule(dynamic, 16)
    for (size_t j = 0; j < v->cols; j++) {
        const struct span used = used_rows(v, j);
        const double *column = v->data + j * v->ld;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = used.first; i < used.end; i++)
            sum += column[i] * x[i];
        y[j] = sum;
    }
}

/* A new vector, op(V) x. */
static double *apply(struct view v, const double *x) {
    double *y = allocate(v.transposed ? v.cols : v.rows, sizeof *y);
    (v.transposed ? dot_columns : add_columns)(&v, x, y);
    dismiss_threads();
    for (size_t i = 0; v.unit && i < v.rows; i++)
        y[i] += x[i];
    return y;
}

static double *apply_both(struct view left, struct view right, const double *x) {
    double *inner = apply(right, x);
    double *y = apply(left, inner);
    free(inner);
    return y;
}

/* `rows` and `cols` are those of op(X). */
static struct view operand(const double *data, size_t rows, size_t cols, size_t ld, bool trans) {
    return (struct view){.data = data,
                         .rows = trans ? cols : rows,
                         .cols = trans ? rows : cols,
                         .ld = ld,
                         .transposed = trans};
}

static struct view output(const struct call *call) {
    return operand(call->c, call->shape.m, call->shape.n, call->ldc, false);
}

struct check *check_begin(const struct call *call) {
    const struct shape s = call->shape;
    struct check *check = allocate(1, sizeof *check);
    check->call = call;
    check->probe = allocate(s.n, sizeof *check->probe);
    for (size_t j = 0; j < s.n; j++) {
        double r = random_at(j, SEED_PROBE);
        check->probe[j] = r + copysign(0.5, r); /* no column is weighted near zero */
    }
    check->before = apply(output(call), check->probe);
    if (!s.solve)
        check->product = apply_both(operand(call->a, s.m, s.k, call->lda, s.transa),
                                    operand(call->b, s.k, s.n, call->ldb, s.transb), check->probe);
    return check;
}

/* The right-hand sides that the solution implies, times the probe. */
static double *undo_solve(const struct check *check) {
    const struct call *call = check->call;
    const struct shape s = call->shape;
    struct view triangle = operand(call->a, s.k, s.k, call->lda, s.transa);
    triangle.part = s.upper ? UPPER : LOWER;
    triangle.unit = s.unit;
    return s.right ? apply_both(output(call), triangle, check->probe)
                   : apply_both(triangle, output(call), check->probe);
}

static double largest(const double *x, size_t count) {
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, fabs(x[i]));
    return most;
}

/* False for NaN, and for a tolerance that an Inf has made useless. */
static bool agree(const double *got, const double *want, size_t count, double tolerance) {
    for (size_t i = 0; i < count; i++)
        if (!(fabs(got[i] - want[i]) <= tolerance))
            return false;
    return isfinite(tolerance);
}

bool check_passes(const struct check *check, size_t runs) {
    const struct shape s = check->call->shape;
    double *got = s.solve ? undo_solve(check) : apply(output(check->call), check->probe);
    double *want = allocate(s.m, sizeof *want);
    for (size_t i = 0; i < s.m; i++)
        want[i] = check->before[i] + (s.solve ? 0 : (double)runs * check->product[i]);
    /* Each entry is a sum over n, of sums over k, added up `runs` times. */
    double size = (double)runs + largest(check->before, s.m) + largest(want, s.m);
    bool passes = agree(got, want, s.m, 4 * DBL_EPSILON * (double)(s.n + s.k + runs) * size);
    free(want);
    free(got);
    return passes;
}

void check_free(struct check *check) {
    free(check->product);
    free(check->before);
    free(check->probe);
    free(check);
}

bool check_system(const double *a, const double *x, const double *b, size_t order) {
    double *got = apply(operand(a, order, order, order, false), x);
    /* HPL's bound, for a matrix from fill_random(), whose rows have norms near order / 4. */
    double size = (double)order / 4 * largest(x, order) + largest(b, order);
    bool passes = agree(got, b, order, 8 * DBL_EPSILON * (double)order * size);
    free(got);
    return passes;
}
