/* With w = u' a, a right column satisfies
 *     u' c = alpha w b + beta (u' c before)    for a product,
 *        0 = w x - beta (u' c before)          for a solve,
 * up to a multiple of the same sums taken over absolute values, their "sizes". As every |u| is at
 * least 1, no wrong element of a product hides behind a small weight. */
#include "daemon/cpu/check.h"

#include <float.h>
#include <math.h>

/* Matrices are read in tiles, along whichever index is contiguous. */
enum { TILE = 512, LANES = 4 };

/* Sums of this size may have overflowed when taken in another order. */
static const double NEAR_OVERFLOW = DBL_MAX / 4;

/* A stretch of a vector, with a bound on the size of each entry. */
struct stretch {
    double value[TILE], size[TILE];
};

/* Fills in a stretch of u or w. */
typedef void vector_source(const struct check *check, struct range rows, struct stretch *out);

/* Of either sign, and from 1 to 2 in size. The mixing function is SplitMix64's. */
static double random_entry(uint64_t seed, size_t row) {
    uint64_t bits = seed + (row + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31U;
    const double size = 1 + (double)(bits >> 12U) * DBL_EPSILON;
    return bits & 1U ? -size : size;
}

static void random_vector(const struct check *check, struct range rows, struct stretch *out) {
    for (size_t i = 0; i < rows.count; i++) {
        out->value[i] = random_entry(check->seed, rows.first + i);
        out->size[i] = fabs(out->value[i]);
    }
}

static void weight_vector(const struct check *check, struct range rows, struct stretch *out) {
    for (size_t i = 0; i < rows.count; i++) {
        out->value[i] = check->weights[rows.first + i];
        /* A weight that underflowed is off by as much as if it had rounded at DBL_MIN. */
        out->size[i] = check->weight_sizes[rows.first + i] + DBL_MIN;
    }
}

static struct range tile_at(struct range whole, size_t first) {
    return (struct range){first, size_min(TILE, range_end(whole) - first)};
}

static const double *element(struct matrix m, size_t row, size_t col) {
    return matrix_at(m, row, col);
}

static void add_down_columns(const struct stretch *v, struct matrix tile, struct stretch *sums) {
    const ptrdiff_t step = matrix_strides(tile).row;
    for (size_t j = 0; j < tile.cols; j++) {
        const double *column = element(tile, 0, j);
        /* Several sums at once, or each addition would wait for the last. */
        double value[LANES] = {0};
        double size[LANES] = {0};
        size_t i = 0;
        for (; i + LANES <= tile.rows; i += LANES)
#pragma GCC unroll 4
            for (size_t lane = 0; lane < LANES; lane++) {
                const double x = column[(ptrdiff_t)(i + lane) * step];
                value[lane] += v->value[i + lane] * x;
                size[lane] += v->size[i + lane] * fabs(x);
            }
        for (; i < tile.rows; i++) {
            value[0] += v->value[i] * column[(ptrdiff_t)i * step];
            size[0] += v->size[i] * fabs(column[(ptrdiff_t)i * step]);
        }
        sums->value[j] += (value[0] + value[1]) + (value[2] + value[3]);
        sums->size[j] += (size[0] + size[1]) + (size[2] + size[3]);
    }
}

static void add_along_rows(const struct stretch *restrict v, struct matrix tile,
                           struct stretch *restrict sums) {
    const ptrdiff_t step = matrix_strides(tile).col;
    for (size_t i = 0; i < tile.rows; i++) {
        const double *row = element(tile, i, 0);
        for (size_t j = 0; j < tile.cols; j++) {
            const double x = row[(ptrdiff_t)j * step];
            sums->value[j] += v->value[i] * x;
            sums->size[j] += v->size[i] * fabs(x);
        }
    }
}

/* sums = v' m, from `first_row` down, over at most a tile's columns. */
static void project(const struct check *check, vector_source *source, struct matrix m,
                    size_t first_row, struct range cols, struct stretch *sums) {
    *sums = (struct stretch){0};
    struct stretch v = {0};
    for (size_t i = first_row; i < m.rows; i += TILE) {
        const struct range rows = tile_at(range_all(m.rows), i);
        source(check, rows, &v);
        if (m.transposed)
            add_along_rows(&v, matrix_block(m, rows, cols), sums);
        else
            add_down_columns(&v, matrix_block(m, rows, cols), sums);
    }
}

static double pivot(const struct task *task, size_t i) {
    return task->a.unit_diagonal ? 1 : *element(task->a, i, i);
}

/* Adds the share of the triangle that lies on the diagonal in `cols`. */
static void add_triangle(const struct check *check, struct range cols, struct stretch *sums) {
    const struct task *task = &check->task;
    const ptrdiff_t step = matrix_strides(task->a).row;
    struct stretch u;
    random_vector(check, cols, &u);
    for (size_t j = 0; j < cols.count; j++) {
        const double *column = element(task->a, cols.first, cols.first + j);
        for (size_t i = j; i < cols.count; i++) {
            const double x = i == j ? pivot(task, cols.first + j) : column[(ptrdiff_t)i * step];
            sums->value[j] += u.value[i] * x;
            sums->size[j] += u.size[i] * fabs(x);
        }
    }
}

static void store(const struct stretch *sums, struct range cols, double *values, double *sizes) {
    for (size_t j = 0; j < cols.count; j++) {
        values[cols.first + j] = sums->value[j];
        sizes[cols.first + j] = sums->size[j];
    }
}

void check_weigh(const struct check *check, struct range columns) {
    const bool triangular = check->task.kind == TASK_SOLVE;
    for (size_t j = columns.first; j < range_end(columns); j += TILE) {
        const struct range cols = tile_at(columns, j);
        struct stretch sums;
        project(check, random_vector, check->task.a, triangular ? range_end(cols) : 0, cols, &sums);
        if (triangular)
            add_triangle(check, cols, &sums);
        store(&sums, cols, check->weights, check->weight_sizes);
    }
}

void check_before(const struct check *check, struct range columns) {
    if (check->task.beta == 0)
        return;
    for (size_t j = columns.first; j < range_end(columns); j += TILE) {
        const struct range cols = tile_at(columns, j);
        struct stretch sums;
        project(check, random_vector, check->task.c, 0, cols, &sums);
        store(&sums, cols, check->before, check->before_sizes);
    }
}

/* A column whose sums have the size s may be off by relative * (s + floor). */
struct bound {
    double relative, floor;
};

/* The result rounds up to twice for each column of a, and the check once more, and twice for each
 * row. An operation that underflows is off by as much as one that rounds at DBL_MIN, which alpha,
 * beta or a pivot may then multiply. */
static struct bound rounding_bound(const struct check *check) {
    const struct task *task = &check->task;
    const double rows = (double)task->c.rows;
    struct bound bound = {
        .relative = 2 * DBL_EPSILON * (rows + (double)task->a.cols + 4),
        .floor = 2 * rows * DBL_MIN *
                 (1 + fabs(scalar_real(task->alpha)) + fabs(scalar_real(task->beta))),
    };
    for (size_t j = 0; task->kind == TASK_SOLVE && j < task->a.cols; j++)
        bound.floor += DBL_MIN * check->weight_sizes[j];
    return bound;
}

static bool within(struct bound bound, double error, double size) {
    return fabs(error) <= bound.relative * (size + bound.floor);
}

static bool products_pass(const struct check *check, struct bound bound, struct range cols) {
    const double alpha = scalar_real(check->task.alpha);
    const double beta = scalar_real(check->task.beta);
    struct stretch found;
    struct stretch product;
    project(check, random_vector, check->task.c, 0, cols, &found);
    project(check, weight_vector, check->task.b, 0, cols, &product);
    for (size_t j = 0; j < cols.count; j++) {
        double expected = alpha * product.value[j];
        double size = fabs(alpha) * product.size[j];
        if (beta != 0) {
            expected += beta * check->before[cols.first + j];
            size += fabs(beta) * check->before_sizes[cols.first + j];
        }
        const bool can_judge = size < NEAR_OVERFLOW && product.size[j] < NEAR_OVERFLOW;
        if (can_judge && !within(bound, found.value[j] - expected, size))
            return false;
    }
    return true;
}

/* The first unknown that is not finite, or else the largest. */
static size_t worst_unknown(struct matrix x, size_t col) {
    size_t worst = 0;
    for (size_t i = 0; i < x.rows; i++) {
        if (!isfinite(*element(x, i, col)))
            return i;
        if (fabs(*element(x, i, col)) > fabs(*element(x, worst, col)))
            worst = i;
    }
    return worst;
}

/* For a solution too large to weigh: could substitution have led to its worst unknown? */
static bool growth_is_explained(const struct check *check, size_t col) {
    const struct task *task = &check->task;
    const size_t row = worst_unknown(task->c, col);
    double sum =
        fabs(scalar_real(task->beta)) * check->before_sizes[col] + (double)(row + 1) * DBL_TRUE_MIN;
    for (size_t i = 0; i < row; i++)
        sum += fabs(*element(task->a, row, i) * *element(task->c, i, col));
    const double unknown = fmin(fabs(*element(task->c, row, col)), DBL_MAX); /* NaN too */
    return !(sum < NEAR_OVERFLOW && sum / fabs(pivot(task, row)) < unknown / 4);
}

static bool solutions_pass(const struct check *check, struct bound bound, struct range cols) {
    const double beta = scalar_real(check->task.beta);
    if (!isfinite(bound.floor))
        return true; /* nor is the triangle, or beta */
    struct stretch product;
    project(check, weight_vector, check->task.c, 0, cols, &product);
    for (size_t j = 0; j < cols.count; j++) {
        const size_t col = cols.first + j;
        const double size = product.size[j] + fabs(beta) * check->before_sizes[col];
        if (size < NEAR_OVERFLOW
                ? !within(bound, product.value[j] - beta * check->before[col], size)
                : !growth_is_explained(check, col))
            return false;
    }
    return true;
}

bool check_after(const struct check *check, struct range columns) {
    const struct bound bound = rounding_bound(check);
    for (size_t j = columns.first; j < range_end(columns); j += TILE) {
        const struct range cols = tile_at(columns, j);
        if (check->task.kind == TASK_SOLVE ? !solutions_pass(check, bound, cols)
                                           : !products_pass(check, bound, cols))
            return false;
    }
    return true;
}
