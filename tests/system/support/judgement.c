/* Evaluates an operation's equation, to judge a result or to stand in for the daemon. */
#include "tests/system/support/definition.h"

#include "tests/system/support/testing.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { WRONG_SHOWN = 3 };

/* A value, and the sum of the magnitudes of the terms that made it. */
struct sum {
    long double re, im, size;
};

static struct sum sum_of(struct number x) {
    return (struct sum){x.re, x.im, (long double)fabs(x.re) + fabs(x.im)};
}

static struct sum sum_add(struct sum sum, struct number factor, struct sum x) {
    return (struct sum){sum.re + factor.re * x.re - factor.im * x.im,
                        sum.im + factor.re * x.im + factor.im * x.re,
                        sum.size + sum_of(factor).size * x.size};
}

static bool sum_is_finite(struct sum sum) {
    return isfinite(sum.re) && isfinite(sum.im);
}

/* An equation with its factors copied out, each along the depth. */
struct evaluator {
    struct equation equation;
    char type;
    struct number *left[2], *right[2];
};

static struct number *numbers_new(int64_t count) {
    struct number *numbers = calloc((size_t)count + 1, sizeof *numbers);
    require(numbers);
    return numbers;
}

static struct evaluator evaluator_new(const struct operation *operation) {
    struct evaluator evaluator = {operation_equation(operation), .type = operation->blas->name[0]};
    const struct equation *equation = &evaluator.equation;
    const int64_t depth = equation->depth;
    for (int t = 0; t < equation->term_count; t++) {
        evaluator.left[t] = numbers_new(equation->rows * depth);
        evaluator.right[t] = numbers_new(equation->columns * depth);
        for (int64_t i = 0; i < equation->rows; i++)
            for (int64_t p = 0; p < depth; p++)
                evaluator.left[t][i * depth + p] = factor_at(&equation->terms[t].left, i, p);
        for (int64_t j = 0; j < equation->columns; j++)
            for (int64_t p = 0; p < depth; p++)
                evaluator.right[t][j * depth + p] = factor_at(&equation->terms[t].right, p, j);
    }
    return evaluator;
}

static void evaluator_free(struct evaluator *evaluator) {
    for (int t = 0; t < 2; t++) {
        free(evaluator->left[t]);
        free(evaluator->right[t]);
    }
}

static bool is_lower(const struct factor *factor) {
    return factor->lower != factor->transposed;
}

/* A triangle's zeros take no part, so they spread no NaN. Nor does a solve's pivot. */
static struct sum dot(const struct evaluator *evaluator, int t, int64_t i, int64_t j) {
    const struct equation *equation = &evaluator->equation;
    const struct factor *left = &equation->terms[t].left;
    const bool triangular = left->triangle && !left->mirrored;
    const int64_t from = triangular && !is_lower(left) ? i + equation->solves : 0;
    const int64_t to = triangular && is_lower(left) ? i + !equation->solves : equation->depth;
    const struct number *x = evaluator->left[t] + i * equation->depth;
    const struct number *y = evaluator->right[t] + j * equation->depth;
    long double re = 0, im = 0;
    double size = 0;
    for (int64_t p = from; p < to; p++) {
        re += (long double)x[p].re * y[p].re - (long double)x[p].im * y[p].im;
        im += (long double)x[p].re * y[p].im + (long double)x[p].im * y[p].re;
        size += (fabs(x[p].re) + fabs(x[p].im)) * (fabs(y[p].re) + fabs(y[p].im));
    }
    return (struct sum){re, im, size};
}

/* What the output's element must be, or in a solve, its product with the pivot. */
static struct sum wanted_at(const struct evaluator *evaluator, int64_t i, int64_t j) {
    const struct equation *equation = &evaluator->equation;
    struct sum sum = {0};
    if (!number_is(equation->beta, 0))
        sum = sum_add(sum, equation->beta, sum_of(factor_at(&equation->old, i, j)));
    for (int t = 0; t < equation->term_count; t++)
        sum = sum_add(sum, equation->solves ? (struct number){-1, 0} : equation->terms[t].alpha,
                      dot(evaluator, t, i, j));
    if (equation->output.hermitian && i == j)
        sum.im = 0;
    return sum;
}

static struct number pivot_at(const struct equation *equation, int64_t i) {
    return equation->solves ? factor_at(&equation->terms[0].left, i, i) : (struct number){1, 0};
}

/* A sum of that many real products has as many roundings, in any order. Eight more cover alpha,
 * beta and a complex division. A solve's right-hand side is as large as its other terms together,
 * and is counted among them. A product that underflows is off by the smallest subnormal at most. */
static long double error_allowed(const struct evaluator *evaluator, long double size, int64_t i) {
    const struct equation *equation = &evaluator->equation;
    const bool single = type_is_single(evaluator->type);
    const long double roundings =
        equation->term_count * type_parts(evaluator->type) * equation->depth + 8;
    const long double unit = (single ? FLT_EPSILON : DBL_EPSILON) / 2;
    const long double scale =
        1 + sum_of(equation->terms[0].alpha).size + sum_of(pivot_at(equation, i)).size;
    return roundings * (1.01L * unit * size + scale * (single ? FLT_TRUE_MIN : DBL_TRUE_MIN));
}

/* As it is stored, with a Hermitian diagonal's imaginary part. */
static struct factor as_stored(struct factor factor) {
    factor.hermitian = false;
    return factor;
}

static bool element_is_right(const struct evaluator *evaluator, int64_t i, int64_t j, bool show) {
    const struct equation *equation = &evaluator->equation;
    const struct factor output = as_stored(equation->output);
    const struct number value = factor_at(&output, i, j), pivot = pivot_at(equation, i);
    const struct sum wanted = wanted_at(evaluator, i, j);
    const struct sum got = sum_add((struct sum){0}, pivot, sum_of(value));
    const long double allowed =
        error_allowed(evaluator, wanted.size + (equation->solves ? got.size : 0), i);
    bool right = !sum_is_finite(sum_of(value));
    if (sum_is_finite(wanted) && sum_is_finite(sum_of(pivot)))
        right =
            !right && fabsl(got.re - wanted.re) <= allowed && fabsl(got.im - wanted.im) <= allowed;
    if (equation->output.hermitian && i == j && value.im != 0)
        right = false;
    if (!right && show)
        fprintf(stderr,
                "(%" PRId64 ", %" PRId64 ") is %.17g%+.17gi, not %.17Lg%+.17Lgi within %.2Lg%s\n",
                output.transposed ? j : i, output.transposed ? i : j,
                equation->solves ? (double)got.re : value.re,
                equation->solves ? (double)got.im : value.im, wanted.re, wanted.im, allowed,
                equation->solves ? ", both times the pivot" : "");
    return right;
}

/* Where things are wrong, among the equation's rows and columns. */
struct extent {
    int64_t count, first_row, last_row, first_column, last_column;
};

static void extent_add(struct extent *extent, int64_t i, int64_t j) {
    if (!extent->count++)
        *extent = (struct extent){1, i, i, j, j};
    extent->first_row = i < extent->first_row ? i : extent->first_row;
    extent->last_row = i > extent->last_row ? i : extent->last_row;
    extent->last_column = j;
}

static bool rows_are_right(const struct operation *operation, int64_t from, int64_t to,
                           int64_t columns) {
    struct evaluator evaluator = evaluator_new(operation);
    const bool transposed = evaluator.equation.output.transposed;
    struct extent wrong = {0};
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = from; i < to; i++)
            if (equation_writes(&evaluator.equation, i, j) &&
                !element_is_right(&evaluator, i, j, wrong.count < WRONG_SHOWN))
                extent_add(&wrong, i, j);
    evaluator_free(&evaluator);
    if (wrong.count)
        fprintf(stderr,
                "%" PRId64 " are wrong, in %s %" PRId64 " to %" PRId64 " and %s %" PRId64
                " to %" PRId64 "\n",
                wrong.count, transposed ? "columns" : "rows", wrong.first_row, wrong.last_row,
                transposed ? "rows" : "columns", wrong.first_column, wrong.last_column);
    return !wrong.count;
}

static bool rest_is_unchanged(const struct operation *operation, int64_t touched) {
    const struct equation equation = operation_equation(operation);
    const struct array *output = &operation->matrices[MATRIX_C];
    const bool transposed = equation.output.transposed;
    struct array allowed = array_clone(&operation->before[MATRIX_C]);
    for (int64_t j = 0; j < touched; j++)
        for (int64_t i = 0; i < equation.rows; i++)
            if (equation_writes(&equation, i, j))
                array_copy_element(&allowed, output, transposed ? j : i, transposed ? i : j);
    const bool unchanged =
        array_is_unchanged(output, &allowed, "the output") &&
        array_is_unchanged(&operation->matrices[MATRIX_A], &operation->before[MATRIX_A], "A") &&
        array_is_unchanged(&operation->matrices[MATRIX_B], &operation->before[MATRIX_B], "B");
    array_free(&allowed);
    return unchanged;
}

bool operation_matches(const struct operation *operation, int64_t done, int64_t touched) {
    const struct equation equation = operation_equation(operation);
    if (done >= 0 && done <= touched && touched <= equation.columns &&
        rows_are_right(operation, 0, equation.rows, done) && rest_is_unchanged(operation, touched))
        return true;
    if (done != equation.columns || touched != done)
        fprintf(stderr, "  with %" PRId64 " columns done and %" PRId64 " touched\n", done, touched);
    operation_print(operation);
    return false;
}

bool operation_is_right(const struct operation *operation) {
    return operation_matches(operation, operation_columns(operation), operation_columns(operation));
}

static void add_product(struct number *sum, struct number x, struct number y) {
    sum->re += x.re * y.re - x.im * y.im;
    sum->im += x.re * y.im + x.im * y.re;
}

static void project(struct number *sums, const struct equation *equation, struct number scale,
                    struct factor factor, const struct number *probe) {
    for (int64_t j = 0; j < equation->columns && !number_is(scale, 0); j++) {
        struct number weight = {0};
        add_product(&weight, scale, probe[j]);
        for (int64_t i = 0; i < equation->rows; i++)
            add_product(&sums[i], factor_at(&factor, i, j), weight);
    }
}

/* A row of a triangular output has one more column than the row before, so the sum along the right
 * factor grows as the rows go by. */
static void project_term(struct number *sums, const struct equation *equation,
                         const struct term *term, const struct number *probe) {
    const bool triangle = equation->output.triangle, up = triangle && !is_lower(&equation->output);
    for (int64_t p = 0; p < equation->depth; p++) {
        struct number inner = {0};
        for (int64_t j = 0; j < equation->columns && !triangle; j++)
            add_product(&inner, factor_at(&term->right, p, j), probe[j]);
        for (int64_t step = 0; step < equation->rows; step++) {
            const int64_t i = up ? equation->rows - 1 - step : step;
            if (triangle)
                add_product(&inner, factor_at(&term->right, p, i), probe[i]);
            struct number weight = {0};
            add_product(&weight, term->alpha, inner);
            add_product(&sums[i], factor_at(&term->left, i, p), weight);
        }
    }
}

/* The rows in which the two sides differ. */
static struct extent project_sides(const struct equation *equation, struct rng *rng) {
    struct number *probe = numbers_new(equation->columns), *sums = numbers_new(equation->rows);
    for (int64_t j = 0; j < equation->columns; j++)
        probe[j].re = (double)rng_between(rng, 1, 1000);
    for (int t = 0; t < equation->term_count; t++)
        project_term(sums, equation, &equation->terms[t], probe);
    if (equation->solves) {
        const struct number minus_beta = {-equation->beta.re, -equation->beta.im};
        project(sums, equation, minus_beta, equation->old, probe);
    } else {
        project(sums, equation, equation->beta, equation->old, probe);
        project(sums, equation, (struct number){-1, 0}, as_stored(equation->output), probe);
    }
    struct extent wrong = {0};
    for (int64_t i = 0; i < equation->rows; i++)
        if (!number_is(sums[i], 0))
            extent_add(&wrong, i, 0);
    free(probe);
    free(sums);
    return wrong;
}

bool operation_projects_exactly(const struct operation *operation, struct rng *rng) {
    const struct equation equation = operation_equation(operation);
    const struct extent wrong = project_sides(&equation, rng);
    if (!wrong.count && rest_is_unchanged(operation, equation.columns))
        return true;
    flockfile(stderr);
    if (wrong.count) {
        fprintf(stderr, "%" PRId64 " %s project wrongly, from %" PRId64 " to %" PRId64 "\n",
                wrong.count, equation.output.transposed ? "columns" : "rows", wrong.first_row,
                wrong.last_row);
        rows_are_right(operation, wrong.first_row, wrong.first_row + 1, equation.columns);
        rows_are_right(operation, wrong.last_row, wrong.last_row + 1, equation.columns);
    }
    operation_print(operation);
    funlockfile(stderr);
    return false;
}

static struct number compute_element(struct evaluator *evaluator, int64_t i, int64_t j) {
    const struct equation *equation = &evaluator->equation;
    const struct number pivot = pivot_at(equation, i), conjugate = {pivot.re, -pivot.im};
    const struct sum sum = sum_add((struct sum){0}, conjugate, wanted_at(evaluator, i, j));
    const long double norm = sum_add((struct sum){0}, conjugate, sum_of(pivot)).re;
    const struct number value = {(double)(sum.re / norm), (double)(sum.im / norm)};
    if (equation->solves)
        evaluator->right[0][j * equation->depth + i] = value;
    return value;
}

void operation_compute(const struct operation *operation, int64_t done, int64_t touched) {
    struct operation in_place = *operation;
    for (int i = 0; i < MATRIX_COUNT; i++)
        in_place.before[i] = operation->matrices[i];
    struct evaluator evaluator = evaluator_new(&in_place);
    const struct equation *equation = &evaluator.equation;
    const bool up = equation->solves && !is_lower(&equation->terms[0].left);
    const bool transposed = equation->output.transposed;
    for (int64_t j = 0; j < touched; j++) {
        for (int64_t step = 0; step < equation->rows; step++) {
            const int64_t i = up ? equation->rows - 1 - step : step;
            if (equation_writes(equation, i, j))
                array_set(equation->output.array, transposed ? j : i, transposed ? i : j,
                          j < done ? compute_element(&evaluator, i, j) : (struct number){NAN, NAN});
        }
    }
    evaluator_free(&evaluator);
}

void operation_compute_before(const struct operation *operation) {
    struct operation model = *operation;
    for (int i = 0; i < MATRIX_COUNT; i++)
        model.matrices[i] = operation->before[i];
    operation_compute(&model, operation_columns(&model), operation_columns(&model));
}
