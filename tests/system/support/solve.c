#include "tests/system/support/solve.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The diagonal dominates each row and column. */
static void fill_triangle(struct equations equations, struct rng *rng) {
    struct grid t = equations.lower ? equations.t : grid_transposed(equations.t);
    for (int64_t j = 0; j < t.cols; j++) {
        if (!equations.unit)
            *grid_at(t, j, j) = copysign(1.5, rng_real(rng)) + rng_real(rng) / 2;
        for (int64_t i = j + 1; i < t.rows; i++)
            *grid_at(t, i, j) = rng_real(rng) / (double)t.rows;
    }
}

struct solve solve_new(struct dgemmc_client *client, unsigned which, int64_t order, int64_t count,
                       struct rng *rng) {
    bool right = which & SOLVE_RIGHT;
    enum dgemmc_layout layout = which & SOLVE_ROW_MAJOR ? DGEMMC_ROW_MAJOR : DGEMMC_COL_MAJOR;
    struct solve solve = {.side = right ? DGEMMC_RIGHT : DGEMMC_LEFT,
                          .uplo = which & SOLVE_UPPER ? DGEMMC_UPPER : DGEMMC_LOWER,
                          .transa = which & SOLVE_TRANSPOSED ? DGEMMC_TRANS : DGEMMC_NO_TRANS,
                          .diag = which & SOLVE_UNIT ? DGEMMC_UNIT : DGEMMC_NON_UNIT};
    solve.alpha = rng_one_in(rng, 3) ? 1 : rng_real(rng) - 1.5;
    int64_t padding = rng_between(rng, 0, 5), offset = rng_between(rng, 0, 7);
    solve.a = grid_new(client, layout, order, order, padding, offset);
    solve.b =
        grid_new(client, layout, right ? count : order, right ? order : count, offset, padding);
    grid_fill_random(solve.b, rng);
    solve_remember(&solve);
    fill_triangle(solve_equations(&solve), rng);
    return solve;
}

void solve_remember(struct solve *solve) {
    grid_free(&solve->before);
    solve->before = grid_clone(solve->b);
}

void solve_free(struct solve *solve) {
    grid_free(&solve->a);
    grid_free(&solve->b);
    grid_free(&solve->before);
}

enum dgemmc_error solve_run(struct dgemmc_client *client, const struct solve *solve,
                            const struct dgemmc_options *options) {
    struct grid a = solve->a, b = solve->b;
    return dgemmc_dtrsm(client, b.layout, solve->side, solve->uplo, solve->transa, solve->diag,
                        b.rows, b.cols, solve->alpha, a.data, a.ld, b.data, b.ld, options);
}

enum dgemmc_error solve_submit(struct dgemmc_client *client, const struct solve *solve,
                               const struct dgemmc_options *options, struct dgemmc_job **job) {
    struct grid a = solve->a, b = solve->b;
    return dgemmc_dtrsm_submit(client, b.layout, solve->side, solve->uplo, solve->transa,
                               solve->diag, b.rows, b.cols, solve->alpha, a.data, a.ld, b.data,
                               b.ld, options, job);
}

struct equations solve_equations(const struct solve *solve) {
    /* X op(A) = B is op(A)' X' = B'. */
    enum dgemmc_transpose flip = solve->side == DGEMMC_RIGHT ? DGEMMC_TRANS : DGEMMC_NO_TRANS;
    bool transposed = (solve->transa != DGEMMC_NO_TRANS) != (flip != DGEMMC_NO_TRANS);
    return (struct equations){.t = grid_op(grid_op(solve->a, solve->transa), flip),
                              .x = grid_op(solve->b, flip),
                              .before = grid_op(solve->before, flip),
                              .lower = (solve->uplo == DGEMMC_LOWER) != transposed,
                              .unit = solve->diag == DGEMMC_UNIT,
                              .alpha = solve->alpha};
}

static struct grid full_triangle(struct equations equations) {
    struct grid full = grid_clone(equations.t);
    struct grid lower = equations.lower ? full : grid_transposed(full);
    for (int64_t j = 0; j < lower.cols; j++) {
        grid_fill(grid_view(lower, 0, j, j, 1), 0);
        if (equations.unit)
            *grid_at(lower, j, j) = 1;
    }
    return full;
}

static bool is_finite(struct grid grid) {
    for (int64_t j = 0; j < grid.cols; j++)
        for (int64_t i = 0; i < grid.rows; i++)
            if (!isfinite(*grid_at(grid, i, j)))
                return false;
    return true;
}

double equations_backward_error(struct equations equations) {
    if (!is_finite(equations.x))
        return INFINITY;
    struct grid t = full_triangle(equations), scaled = grid_clone(equations.before);
    for (int64_t j = 0; j < scaled.cols; j++)
        for (int64_t i = 0; i < scaled.rows; i++)
            *grid_at(scaled, i, j) *= equations.alpha;
    double error = reference_distance(scaled, 1, t, equations.x, 0, scaled).error;
    grid_free(&t);
    grid_free(&scaled);
    return error;
}

static struct equations equations_columns(struct equations equations, int64_t from, int64_t to) {
    equations.x = grid_view(equations.x, 0, from, equations.x.rows, to - from);
    equations.before = grid_view(equations.before, 0, from, equations.x.rows, to - from);
    return equations;
}

static bool is_solved(struct equations equations) {
    if (equations.alpha == 0)
        return grid_is_all(equations.x, 0);
    /* Twice the bound of a product: where alpha B takes part in the sums, it is as large as the
     * other terms together. */
    double error = equations_backward_error(equations);
    if (error <= 2 * reference_bound(equations.t.rows))
        return true;
    fprintf(stderr, "the backward error is %g\n", error);
    return false;
}

bool solve_matches(const struct solve *solve, int64_t done, int64_t touched) {
    struct equations all = solve_equations(solve);
    if (done >= 0 && done <= touched && touched <= all.x.cols) {
        struct equations untouched = equations_columns(all, touched, all.x.cols);
        if (is_solved(equations_columns(all, 0, done)) &&
            grid_equals(untouched.x, untouched.before) && grid_guards_intact(solve->a) &&
            grid_guards_intact(solve->b))
            return true;
    }
    fprintf(stderr,
            "in DTRSM %s-major %c%c%c%c, m %" PRId64 ", n %" PRId64 ", alpha %g, ld %" PRId64
            " %" PRId64 ", done %" PRId64 ", touched %" PRId64 "\n",
            solve->b.layout == DGEMMC_ROW_MAJOR ? "row" : "column",
            solve->side == DGEMMC_LEFT ? 'L' : 'R', solve->uplo == DGEMMC_LOWER ? 'L' : 'U',
            solve->transa == DGEMMC_NO_TRANS ? 'N' : 'T', all.unit ? 'U' : 'N', solve->b.rows,
            solve->b.cols, solve->alpha, solve->a.ld, solve->b.ld, done, touched);
    return false;
}

bool solve_is_right(const struct solve *solve) {
    int64_t count = solve_equations(solve).x.cols;
    return solve_matches(solve, count, count);
}
