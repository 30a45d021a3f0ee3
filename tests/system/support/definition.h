/* What each level-3 routine must compute, from the reference BLAS's definitions. It shares no code
 * with the daemon or any BLAS. Any thread may call. */
#ifndef DGEMMD_TESTS_DEFINITION_H
#define DGEMMD_TESTS_DEFINITION_H

#include "tests/system/support/operation.h"

static inline bool number_is(struct number number, double real) {
    return number.re == real && number.im == 0;
}

/* The matrix that an array stands for. */
struct factor {
    const struct array *array;
    bool triangle, lower; /* only that part of the array is stored */
    bool unit;            /* nor is the diagonal, which is 1 */
    bool mirrored;        /* the other part is the stored part's reflection, not zero */
    bool hermitian;       /* the diagonal is real, and a reflection is conjugated */
    bool transposed, conjugated;
};

/* One of an operation's matrices, before any op(). */
struct factor operation_factor(const struct operation *operation, int matrix);

/* How many parts of the array's own element (row, col) mean something: 0, 1 or 2. */
static inline int64_t factor_stored_parts(const struct factor *factor, int64_t row, int64_t col) {
    if (factor->triangle && (row == col ? factor->unit : (row > col) != factor->lower))
        return 0;
    return factor->hermitian && row == col ? 1 : type_parts(factor->array->type);
}

static inline struct number factor_at(const struct factor *factor, int64_t i, int64_t j) {
    const int64_t row = factor->transposed ? j : i, col = factor->transposed ? i : j;
    const bool stored = factor_stored_parts(factor, row, col) > 0;
    if (!stored && !factor->mirrored)
        return (struct number){row == col, 0};
    struct number value = array_get(factor->array, stored ? row : col, stored ? col : row);
    if (factor->conjugated != (factor->hermitian && !stored))
        value.im = -value.im;
    return (struct number){value.re, factor->hermitian && row == col ? 0 : value.im};
}

/* output = the sum of the terms + beta old, or for a solve, left output = beta old. The sides are
 * transposed where that makes the output's columns the ones that gates count. */
struct equation {
    int64_t rows, columns, depth;
    int term_count;
    struct term {
        struct number alpha;
        struct factor left, right;
    } terms[2];
    struct number beta;
    struct factor output, old;
    bool solves;
    bool does_nothing; /* BLAS returns at once, and leaves even a Hermitian diagonal as it is */
};

/* Its inputs are the operation's `before`. */
struct equation operation_equation(const struct operation *operation);
/* Whether the routine writes the element (i, j) of the equation's output. */
bool equation_writes(const struct equation *equation, int64_t i, int64_t j);

/* Whether the output is within its type's rounding bound, is finite exactly where it should be, and
 * nothing else has changed by a bit. If not, it prints why. About 3 ns per m n k. */
bool operation_is_right(const struct operation *operation);
/* The same for the columns before `done`, while those from `touched` on must be as they were. */
bool operation_matches(const struct operation *operation, int64_t done, int64_t touched);
/* For an operation on integers: the same as operation_is_right(), but exact, and in a time that is
 * in proportion to the matrices. Both sides are multiplied by a random vector. */
bool operation_projects_exactly(const struct operation *operation, struct rng *rng);

/* Computes the first `done` columns in place, as a model of the daemon, and makes those up to
 * `touched` NaN. It needs no `before`. */
void operation_compute(const struct operation *operation, int64_t done, int64_t touched);
/* Does to `before` what the daemon is to do to the matrices. */
void operation_compute_before(const struct operation *operation);

#endif
