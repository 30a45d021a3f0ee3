/* One DTRSM: its arguments, the calls that run it, and the judgement of its result. */
#ifndef DGEMMD_TESTS_SOLVE_H
#define DGEMMD_TESTS_SOLVE_H

#include "tests/system/support/reference.h"

/* The sizes and the layout are those of the grids. */
struct solve {
    enum dgemmc_side side;
    enum dgemmc_uplo uplo;
    enum dgemmc_transpose transa;
    enum dgemmc_diag diag;
    double alpha;
    struct grid a, b;
    struct grid before; /* B before the call */
};

/* A case is a sum of these. */
enum {
    SOLVE_RIGHT = 1,
    SOLVE_UPPER = 2,
    SOLVE_TRANSPOSED = 4,
    SOLVE_UNIT = 8,
    SOLVE_ROW_MAJOR = 16,
    SOLVE_CASES = 32,
};

/* A well-conditioned triangle of the given order, NaN wherever it must not be read, `count` random
 * right-hand sides and a random alpha, in `client`'s shared memory or with NULL in ordinary memory.
 */
struct solve solve_new(struct dgemmc_client *client, unsigned which, int64_t order, int64_t count,
                       struct rng *rng);
/* Takes B as it is now for `before`. Call it after changing B, and before running a second time. */
void solve_remember(struct solve *solve);
/* With shared memory, call it before dgemmc_disconnect(). */
void solve_free(struct solve *solve);

/* Any thread or forked child may call the rest. */
enum dgemmc_error solve_run(struct dgemmc_client *client, const struct solve *solve,
                            const struct dgemmc_options *options);
enum dgemmc_error solve_submit(struct dgemmc_client *client, const struct solve *solve,
                               const struct dgemmc_options *options, struct dgemmc_job **job);

/* Views that state any case as t x = alpha before, with one right-hand side in each column. */
struct equations {
    struct grid t, x, before;
    bool lower, unit;
    double alpha;
};
struct equations solve_equations(const struct solve *solve);
/* The largest |t x - alpha before| / (|t| |x|) of any element; infinite if x is not finite. */
double equations_backward_error(struct equations equations);

/* Whether the backward error is within substitution's rounding bound and every guard is intact; if
 * not, it prints why. */
bool solve_is_right(const struct solve *solve);
/* Whether the right-hand sides before `done` are solved, and those from `touched` on as they were.
 */
bool solve_matches(const struct solve *solve, int64_t done, int64_t touched);

#endif
