#include "tests/system/support/grid.h"

#include "tests/system/support/testing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 64 }; /* guards before and after a matrix */
static const uint64_t guard_bits = 0x7ff4deadbeef0001;

static uint64_t bits_of(const double *value) {
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

/* The view whose columns are contiguous, so that loops run along memory. */
static struct grid by_columns(struct grid grid) {
    return grid.layout == DGEMMC_COL_MAJOR ? grid : grid_transposed(grid);
}

struct grid grid_new(struct dgemmc_client *client, enum dgemmc_layout layout, int64_t rows,
                     int64_t cols, int64_t padding, int64_t offset) {
    struct grid grid = {.layout = layout, .rows = rows, .cols = cols, .client = client};
    struct grid stored =
        layout == DGEMMC_COL_MAJOR ? grid : (struct grid){.rows = cols, .cols = rows};
    grid.ld = (stored.rows > 0 ? stored.rows : 1) + padding;
    grid.storage_count = (size_t)(MARGIN + offset + grid.ld * stored.cols + MARGIN);
    void *memory = NULL;
    if (client)
        assert_ok(dgemmc_alloc(client, grid.storage_count * sizeof(double), 0, &memory));
    else
        memory = malloc(grid.storage_count * sizeof(double));
    require(memory);
    grid.storage = memory;
    grid.data = grid.storage + MARGIN + offset;
    for (size_t i = 0; i < grid.storage_count; i++)
        memcpy(&grid.storage[i], &guard_bits, sizeof guard_bits);
    return grid;
}

struct grid grid_clone(struct grid grid) {
    struct grid clone = grid_new(NULL, grid.layout, grid.rows, grid.cols, 0, 0);
    grid_copy(clone, grid);
    return clone;
}

void grid_free(struct grid *grid) {
    if (grid->client)
        assert_ok(dgemmc_free(grid->client, grid->storage));
    else
        free(grid->storage);
    *grid = (struct grid){0};
}

struct grid grid_view(struct grid grid, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    require(row + rows <= grid.rows && col + cols <= grid.cols);
    return (struct grid){.layout = grid.layout,
                         .rows = rows,
                         .cols = cols,
                         .ld = grid.ld,
                         .data = grid_at(grid, row, col)};
}

struct grid grid_transposed(struct grid grid) {
    return (struct grid){.layout =
                             grid.layout == DGEMMC_COL_MAJOR ? DGEMMC_ROW_MAJOR : DGEMMC_COL_MAJOR,
                         .rows = grid.cols,
                         .cols = grid.rows,
                         .ld = grid.ld,
                         .data = grid.data};
}

struct grid grid_op(struct grid grid, enum dgemmc_transpose transpose) {
    return transpose == DGEMMC_NO_TRANS ? grid_view(grid, 0, 0, grid.rows, grid.cols)
                                        : grid_transposed(grid);
}

void grid_fill(struct grid grid, double value) {
    grid = by_columns(grid);
    for (int64_t j = 0; j < grid.cols; j++)
        for (int64_t i = 0; i < grid.rows; i++)
            *grid_at(grid, i, j) = value;
}

void grid_fill_random(struct grid grid, struct rng *rng) {
    grid = by_columns(grid);
    for (int64_t j = 0; j < grid.cols; j++)
        for (int64_t i = 0; i < grid.rows; i++)
            *grid_at(grid, i, j) = rng_real(rng);
}

void grid_fill_integers(struct grid grid, struct rng *rng, int64_t limit) {
    grid = by_columns(grid);
    for (int64_t j = 0; j < grid.cols; j++)
        for (int64_t i = 0; i < grid.rows; i++)
            *grid_at(grid, i, j) = (double)rng_between(rng, -limit, limit);
}

void grid_copy(struct grid to, struct grid from) {
    require(to.rows == from.rows && to.cols == from.cols);
    if (to.layout == DGEMMC_ROW_MAJOR) {
        to = grid_transposed(to);
        from = grid_transposed(from);
    }
    for (int64_t j = 0; j < to.cols; j++)
        for (int64_t i = 0; i < to.rows; i++)
            *grid_at(to, i, j) = *grid_at(from, i, j);
}

static bool element_is(struct grid grid, int64_t row, int64_t col, const double *wanted) {
    const double *got = grid_at(grid, row, col);
    if (*got == *wanted || bits_of(got) == bits_of(wanted))
        return true;
    fprintf(stderr, "(%" PRId64 ", %" PRId64 ") of %" PRId64 " x %" PRId64 " is %.17g, not %.17g\n",
            row, col, grid.rows, grid.cols, *got, *wanted);
    return false;
}

bool grid_equals(struct grid got, struct grid wanted) {
    require(got.rows == wanted.rows && got.cols == wanted.cols);
    for (int64_t j = 0; j < got.cols; j++)
        for (int64_t i = 0; i < got.rows; i++)
            if (!element_is(got, i, j, grid_at(wanted, i, j)))
                return false;
    return true;
}

bool grid_is_all(struct grid grid, double value) {
    for (int64_t j = 0; j < grid.cols; j++)
        for (int64_t i = 0; i < grid.rows; i++)
            if (!element_is(grid, i, j, &value))
                return false;
    return true;
}

static bool guards_intact(struct grid grid, const double *from, const double *to) {
    for (; from < to; from++) {
        if (bits_of(from) != guard_bits) {
            fprintf(stderr, "the guard %td elements into a matrix with ld %" PRId64 " is now %g\n",
                    from - grid.data, grid.ld, *from);
            return false;
        }
    }
    return true;
}

bool grid_guards_intact(struct grid grid) {
    if (!grid.storage)
        return true;
    struct grid stored = by_columns(grid);
    const double *gap = grid.storage;
    for (int64_t j = 0; j < stored.cols; j++) {
        if (!guards_intact(grid, gap, grid_at(stored, 0, j)))
            return false;
        gap = grid_at(stored, stored.rows, j);
    }
    return guards_intact(grid, gap, grid.storage + grid.storage_count);
}
