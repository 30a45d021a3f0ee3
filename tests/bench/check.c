#include "tests/bench/check.h"

#include "tests/bench/report.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum {
    ROWS_PER_TASK = 1024,
    /* So many columns can be read side by side without evicting each other. */
    DEPTH_PER_TASK = 16,
};

enum part { WHOLE, LOWER, UPPER };
enum diagonal { DIAGONAL_STORED, DIAGONAL_UNIT, DIAGONAL_ZERO };

/* `rows`, `cols` and `part` are those of the matrix as it is stored. */
struct view {
    const void *data;
    enum element element;
    size_t rows, cols, ld;
    bool transposed, conjugated;
    enum part part;
    enum diagonal diagonal;
    bool mirrored, hermitian; /* whether and how the part stands for the whole */
};

struct span {
    size_t first, end;
};

/* Vectors are complex and double, whatever the element. */
struct check {
    const struct call *call;
    scalar *probe;   /* x */
    scalar *before;  /* C x */
    scalar *product; /* what one call adds to that, or for TRMM makes of it; NULL for TRSM */
    scalar *unused;  /* the triangle of C that must not change, times x; NULL if there is none */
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

static void store(void *parts, enum element element, size_t index, double value) {
    if (element_is_single(element))
        ((float *)parts)[index] = (float)value;
    else
        ((double *)parts)[index] = value;
}

/* `count` is in doubles. */
static void fill(void *x, size_t count, enum element element, enum seed seed, double scale) {
    const size_t parts = count * (sizeof(double) / element_part_bytes(element));
#pragma omp parallel for
    for (size_t i = 0; i < parts; i++)
        store(x, element, i, scale * random_at(i, seed));
    dismiss_threads();
}

void fill_random(double *x, size_t count, enum seed seed) {
    fill(x, count, ELEMENT_DOUBLE, seed, 1);
}

static void make_diagonal_real(void *x, enum element element, size_t order) {
    for (size_t i = 0; i < order; i++)
        store(x, element, 2 * i * (order + 1) + 1, 0);
}

void fill_output(const struct call *call) {
    const struct shape s = call->shape;
    fill(call->c, shape_counts(s).c, s.element, SEED_C, 1);
    if (s.hermitian && shape_updates_triangle(s))
        make_diagonal_real(call->c, s.element, s.n);
}

void fill_operands(const struct call *call) {
    const struct shape s = call->shape;
    const bool triangular = shape_is_in_place(s);
    const double scale = triangular ? 1 / sqrt((double)s.k) : 1;
    fill(call->a, shape_counts(s).a, s.element, SEED_A, scale);
    for (size_t i = 0; triangular && i < s.k; i++)
        store(call->a, s.element, element_parts(s.element) * i * (s.k + 1),
              1.5 + scale * random_at(i, SEED_A));
    if (s.hermitian && shape_has_side(s))
        make_diagonal_real(call->a, s.element, s.k);
    fill(call->b, shape_counts(s).b, s.element, SEED_B, 1);
    fill_output(call);
}

/* The stored element at `index`, times x. C's own product of complex numbers is slow. */
static inline scalar times(const void *data, enum element element, size_t index, scalar x) {
    if (element == ELEMENT_DOUBLE)
        return ((const double *)data)[index] * x;
    if (element == ELEMENT_FLOAT)
        return (double)((const float *)data)[index] * x;
    const scalar a = element == ELEMENT_DOUBLE_COMPLEX ? ((const scalar *)data)[index]
                                                       : ((const float complex *)data)[index];
    return creal(a) * x + cimag(a) * scalar_of(-cimag(x), creal(x));
}

/* The rows of column j that are read. */
static struct span used_rows(const struct view *v, size_t j) {
    const bool stored = v->diagonal == DIAGONAL_STORED;
    return (struct span){v->part == LOWER ? j + !stored : 0,
                         v->part == UPPER ? j + stored : v->rows};
}

static void add_columns(const struct view *v, const scalar *x, scalar *y) {
#pragma omp parallel for schedule(dynamic)
    for (size_t top = 0; top < v->rows; top += ROWS_PER_TASK) {
        const struct view own = *v; /* which no store to y can change */
        for (size_t j = 0; j < own.cols; j++) {
            const struct span used = used_rows(&own, j);
            const size_t first = used.first > top ? used.first : top;
            const size_t end = used.end < top + ROWS_PER_TASK ? used.end : top + ROWS_PER_TASK;
            const scalar weight = x[j];
            for (size_t i = first; i < end; i++)
                y[i] += times(own.data, own.element, j * own.ld + i, weight);
        }
    }
}

static void dot_columns(const struct view *v, const scalar *x, scalar *y) {
#pragma omp parallel for schedule(dynamic, 16)
    for (size_t j = 0; j < v->cols; j++) {
        const struct span used = used_rows(v, j);
        scalar sum = 0;
        for (size_t i = used.first; i < used.end; i++)
            sum += times(v->data, v->element, j * v->ld + i, x[i]);
        y[j] = sum;
    }
}

static scalar conjugate_if(bool wanted, scalar x) {
    return wanted ? conj(x) : x;
}

/* A new vector, op(V) x, with no mirror image. conj(V) x is conj(V conj(x)). */
static scalar *apply_part(struct view v, const scalar *x) {
    const size_t inputs = v.transposed ? v.rows : v.cols;
    const size_t outputs = v.transposed ? v.cols : v.rows;
    scalar *input = allocate(inputs, sizeof *input);
    scalar *y = allocate(outputs, sizeof *y);
    for (size_t i = 0; i < inputs; i++)
        input[i] = conjugate_if(v.conjugated, x[i]);
    (v.transposed ? dot_columns : add_columns)(&v, input, y);
    dismiss_threads();
    for (size_t i = 0; i < outputs; i++)
        y[i] = conjugate_if(v.conjugated, y[i]) + (v.diagonal == DIAGONAL_UNIT ? x[i] : 0);
    free(input);
    return y;
}

/* Returns y, and frees `more`. */
static scalar *add(scalar *y, scalar *more, size_t count) {
    for (size_t i = 0; i < count; i++)
        y[i] += more[i];
    free(more);
    return y;
}

static struct view flipped(struct view v, bool conjugate) {
    v.transposed = !v.transposed;
    v.conjugated = v.conjugated != conjugate;
    return v;
}

static scalar *apply(struct view v, const scalar *x) {
    scalar *y = apply_part(v, x);
    v.diagonal = DIAGONAL_ZERO;
    return v.mirrored ? add(y, apply_part(flipped(v, v.hermitian), x), v.rows) : y;
}

static scalar *apply_both(struct view left, struct view right, const scalar *x) {
    scalar *inner = apply(right, x);
    scalar *y = apply(left, inner);
    free(inner);
    return y;
}

/* Element (i, j) of op(V), times x. */
static inline scalar times_at(const struct view *v, size_t i, size_t j, scalar x) {
    const size_t index = v->transposed ? i * v->ld + j : j * v->ld + i;
    return conjugate_if(v->conjugated,
                        times(v->data, v->element, index, conjugate_if(v->conjugated, x)));
}

/* One triangle of A B, times x. Row i of A meets B x summed as far as column i only, so this takes
 * one pass from the triangle's short row to its long one. */
static scalar *apply_triangle_of(struct view a, struct view b, struct shape s, const scalar *x) {
    scalar *y = allocate(s.n, sizeof *y);
#pragma omp parallel
    {
        scalar *own = allocate(s.n, sizeof *own);
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < s.k; first += DEPTH_PER_TASK) {
            scalar partial[DEPTH_PER_TASK] = {0};
            for (size_t step = 0; step < s.n; step++) {
                const size_t i = s.upper ? s.n - 1 - step : step;
                scalar sum = 0;
                for (size_t l = 0; l < DEPTH_PER_TASK && first + l < s.k; l++) {
                    partial[l] += times_at(&b, first + l, i, x[i]);
                    sum += times_at(&a, i, first + l, partial[l]);
                }
                own[i] += sum;
            }
        }
#pragma omp critical
        add(y, own, s.n);
    }
    dismiss_threads();
    return y;
}

/* `rows` and `cols` are those of op(X). */
static struct view operand(const void *data, enum element element, size_t rows, size_t cols,
                           size_t ld, enum operation op) {
    return (struct view){.data = data,
                         .element = element,
                         .rows = op ? cols : rows,
                         .cols = op ? rows : cols,
                         .ld = ld,
                         .transposed = op != AS_STORED,
                         .conjugated = op == ADJOINT};
}

static struct view triangle_of(struct view v, struct shape s, bool mirrored) {
    v.part = s.upper ? UPPER : LOWER;
    v.diagonal = s.unit ? DIAGONAL_UNIT : DIAGONAL_STORED;
    v.mirrored = mirrored;
    v.hermitian = s.hermitian;
    return v;
}

static struct view output(const struct call *call) {
    const struct shape s = call->shape;
    const struct view c = operand(call->c, s.element, s.m, s.n, call->ldc, AS_STORED);
    return shape_updates_triangle(s) ? triangle_of(c, s, s.family != FAMILY_GEMMT) : c;
}

static scalar *apply_unused(const struct call *call, const scalar *x) {
    struct view c = output(call);
    c.part = c.part == UPPER ? LOWER : UPPER;
    c.diagonal = DIAGONAL_ZERO;
    return apply_part(c, x);
}

/* A V x or V A x, by the side. */
static scalar *apply_from_side(const struct call *call, struct view v, const scalar *x) {
    const struct shape s = call->shape;
    const struct view a = triangle_of(operand(call->a, s.element, s.k, s.k, call->lda, s.transa), s,
                                      s.family == FAMILY_SYMM);
    return s.right ? apply_both(v, a, x) : apply_both(a, v, x);
}

static scalar *apply_rank_update(const struct call *call, struct view a, const scalar *x) {
    const struct shape s = call->shape;
    if (s.family == FAMILY_SYRK)
        return apply_both(a, flipped(a, s.hermitian), x);
    const struct view b = operand(call->b, s.element, s.n, s.k, call->ldb, s.transa);
    return add(apply_both(a, flipped(b, s.hermitian), x), apply_both(b, flipped(a, s.hermitian), x),
               s.n);
}

static scalar *apply_product(const struct call *call, const scalar *x) {
    const struct shape s = call->shape;
    if (shape_is_in_place(s))
        return s.family == FAMILY_TRMM ? apply_from_side(call, output(call), x) : NULL;
    if (s.family == FAMILY_SYMM)
        return apply_from_side(call, operand(call->b, s.element, s.m, s.n, call->ldb, AS_STORED),
                               x);
    const struct view a = operand(call->a, s.element, s.m, s.k, call->lda, s.transa);
    if (s.family == FAMILY_SYRK || s.family == FAMILY_SYR2K)
        return apply_rank_update(call, a, x);
    const struct view b = operand(call->b, s.element, s.k, s.n, call->ldb, s.transb);
    return s.family == FAMILY_GEMM ? apply_both(a, b, x) : apply_triangle_of(a, b, s, x);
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
    check->product = apply_product(call, check->probe);
    if (shape_updates_triangle(s))
        check->unused = apply_unused(call, check->probe);
    return check;
}

static double largest(const scalar *x, size_t count) {
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, cabs(x[i]));
    return most;
}

/* False for NaN, and for a tolerance that an Inf has made useless. Frees `got`. */
static bool agree(scalar *got, const scalar *want, size_t count, double tolerance) {
    bool good = isfinite(tolerance);
    for (size_t i = 0; i < count; i++)
        good = good && cabs(got[i] - want[i]) <= tolerance;
    free(got);
    return good;
}

/* Each entry is a sum over n, of sums over k, added up `runs` times. In single precision the worst
 * case would hide a wrong element, so there the errors of those sums count as random. */
static double relative_tolerance(struct shape s, size_t runs) {
    const double terms = (double)(s.n + s.k);
    return element_is_single(s.element) ? 4 * FLT_EPSILON * (sqrt(terms) + (double)runs)
                                        : 4 * DBL_EPSILON * (terms + (double)runs);
}

bool check_passes(const struct check *check, size_t runs) {
    const struct call *call = check->call;
    const struct shape s = call->shape;
    /* A solution is multiplied by the triangle, which must give the right-hand sides again. */
    scalar *got = s.family == FAMILY_TRSM ? apply_from_side(call, output(call), check->probe)
                                          : apply(output(call), check->probe);
    scalar *want = allocate(s.m, sizeof *want);
    for (size_t i = 0; i < s.m; i++)
        want[i] = (s.family == FAMILY_TRMM ? 0 : check->before[i]) +
                  (check->product ? (double)runs * check->product[i] : 0);
    double size = (double)runs + largest(check->before, s.m) + largest(want, s.m);
    bool passes =
        agree(got, want, s.m, relative_tolerance(s, runs) * size) &&
        (!check->unused || agree(apply_unused(call, check->probe), check->unused, s.m, 0));
    free(want);
    return passes;
}

void check_free(struct check *check) {
    free(check->unused);
    free(check->product);
    free(check->before);
    free(check->probe);
    free(check);
}

bool check_system(const double *a, const double *x, const double *b, size_t order) {
    scalar *solution = allocate(2 * order, sizeof *solution);
    scalar *want = solution + order;
    for (size_t i = 0; i < order; i++) {
        solution[i] = x[i];
        want[i] = b[i];
    }
    /* HPL's bound, for a matrix from fill_random(), whose rows have norms near order / 4. */
    double size = (double)order / 4 * largest(solution, order) + largest(want, order);
    bool passes = agree(apply(operand(a, ELEMENT_DOUBLE, order, order, order, AS_STORED), solution),
                        want, order, 8 * DBL_EPSILON * (double)order * size);
    free(solution);
    return passes;
}
