/* Matrices for tests, with guard values around them and between their columns.
 * Past allocation, any thread or forked child may use these. */
#ifndef DGEMMD_TESTS_GRID_H
#define DGEMMD_TESTS_GRID_H

#include "tests/system/support/rng.h"

#include <dgemmclient.h>

struct grid {
    enum dgemmc_layout layout;
    int64_t rows, cols, ld;
    double *data;
    /* What it owns. A view owns nothing. */
    double *storage;
    size_t storage_count;
    struct dgemmc_client *client;
};

/* In `client`'s shared memory, or with NULL in ordinary memory. The leading dimension is `padding`
 * more than it need be, and `offset` elements move it off its alignment. Every element starts as
 * the guard, a signalling NaN: using one poisons the result, and arithmetic on one changes it. */
struct grid grid_new(struct dgemmc_client *client, enum dgemmc_layout layout, int64_t rows,
                     int64_t cols, int64_t padding, int64_t offset);
/* A copy in ordinary memory. */
struct grid grid_clone(struct grid grid);
void grid_free(struct grid *grid);

struct grid grid_view(struct grid grid, int64_t row, int64_t col, int64_t rows, int64_t cols);
/* A view of the same memory in the other layout. */
struct grid grid_transposed(struct grid grid);
/* A view of op(grid). */
struct grid grid_op(struct grid grid, enum dgemmc_transpose transpose);

static inline double *grid_at(struct grid grid, int64_t row, int64_t col) {
    return grid.data +
           (grid.layout == DGEMMC_COL_MAJOR ? row + col * grid.ld : col + row * grid.ld);
}

void grid_fill(struct grid grid, double value);
void grid_fill_random(struct grid grid, struct rng *rng);
/* Whole numbers from -limit to limit, whose products and sums are exact. */
void grid_fill_integers(struct grid grid, struct rng *rng, int64_t limit);
void grid_copy(struct grid to, struct grid from);

/* These print the first difference. A NaN equals only a NaN with the same bits. */
bool grid_equals(struct grid got, struct grid wanted);
bool grid_is_all(struct grid grid, double value);
/* True for a view, which has no guards of its own. */
bool grid_guards_intact(struct grid grid);

#endif
