#include "tests/system/support/definition.h"

struct factor operation_factor(const struct operation *operation, int matrix) {
    const enum family family = operation->blas->family;
    struct factor factor = {&operation->matrices[matrix], .lower = operation->uplo == DGEMMC_LOWER};
    if (matrix == MATRIX_A && blas_has_side(operation->blas)) {
        factor.triangle = true;
        factor.mirrored = family == SYMM || family == HEMM;
        factor.hermitian = family == HEMM;
        factor.unit = !factor.mirrored && operation->diag == DGEMMC_UNIT;
    } else if (matrix == MATRIX_C && blas_writes_triangle(operation->blas)) {
        factor.triangle = true;
        factor.hermitian = family == HERK || family == HER2K;
    }
    return factor;
}

static struct factor input(const struct operation *operation, int matrix) {
    struct factor factor = operation_factor(operation, matrix);
    factor.array = &operation->before[matrix];
    return factor;
}

static struct factor op(struct factor factor, enum dgemmc_transpose transpose) {
    factor.transposed ^= transpose != DGEMMC_NO_TRANS;
    factor.conjugated ^= transpose == DGEMMC_CONJ_TRANS;
    return factor;
}

static struct term from_side(const struct operation *operation, struct factor a, struct factor b) {
    return operation->side == DGEMMC_LEFT ? (struct term){operation->alpha, a, b}
                                          : (struct term){operation->alpha, b, a};
}

/* alpha X Y' or alpha X' Y, where the prime conjugates too in HERK and HER2K. */
static struct term rank_term(const struct operation *operation, struct number alpha,
                             struct factor x, struct factor y) {
    const bool hermitian = operation_factor(operation, MATRIX_C).hermitian;
    const enum dgemmc_transpose prime = hermitian ? DGEMMC_CONJ_TRANS : DGEMMC_TRANS;
    return operation->transa == DGEMMC_NO_TRANS ? (struct term){alpha, x, op(y, prime)}
                                                : (struct term){alpha, op(x, prime), y};
}

static void define_terms(struct equation *equation, const struct operation *operation) {
    const struct factor a = input(operation, MATRIX_A), b = input(operation, MATRIX_B);
    const struct number alpha = operation->alpha, conjugate = {alpha.re, -alpha.im};
    const enum family family = operation->blas->family;
    struct term *terms = equation->terms;
    equation->term_count = family == SYR2K || family == HER2K ? 2 : 1;
    switch (family) {
    case GEMM:
    case GEMMT:
        terms[0] = (struct term){alpha, op(a, operation->transa), op(b, operation->transb)};
        break;
    case SYMM:
    case HEMM:
        terms[0] = from_side(operation, a, b);
        break;
    case SYRK:
    case HERK:
        terms[0] = rank_term(operation, alpha, a, a);
        break;
    case SYR2K:
    case HER2K:
        terms[0] = rank_term(operation, alpha, a, b);
        terms[1] = rank_term(operation, family == HER2K ? conjugate : alpha, b, a);
        break;
    case TRMM:
        terms[0] = from_side(operation, op(a, operation->transa), equation->old);
        break;
    case TRSM:
        terms[0] = from_side(operation, op(a, operation->transa), equation->output);
        terms[0].alpha = (struct number){1, 0};
        equation->beta = alpha;
        equation->solves = true;
        break;
    }
}

static void transpose_sides(struct equation *equation) {
    const int64_t rows = equation->rows;
    equation->rows = equation->columns;
    equation->columns = rows;
    equation->output = op(equation->output, DGEMMC_TRANS);
    equation->old = op(equation->old, DGEMMC_TRANS);
    for (int t = 0; t < equation->term_count; t++) {
        const struct term term = equation->terms[t];
        equation->terms[t].left = op(term.right, DGEMMC_TRANS);
        equation->terms[t].right = op(term.left, DGEMMC_TRANS);
    }
}

struct equation operation_equation(const struct operation *operation) {
    struct equation equation = {operation->m,
                                operation->n,
                                operation->k,
                                .beta = operation->beta,
                                .output = operation_factor(operation, MATRIX_C),
                                .old = input(operation, MATRIX_C)};
    if (!number_is(operation->alpha, 0) && operation->k > 0)
        define_terms(&equation, operation);
    equation.does_nothing = !equation.term_count && number_is(equation.beta, 1);
    if (operation_counts_rows(operation))
        transpose_sides(&equation);
    return equation;
}

bool equation_writes(const struct equation *equation, int64_t i, int64_t j) {
    const struct factor *output = &equation->output;
    return !equation->does_nothing &&
           factor_stored_parts(output, output->transposed ? j : i, output->transposed ? i : j);
}
