/* Views of matrices in host memory. */
#ifndef DGEMMD_MATRIX_H
#define DGEMMD_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

struct range {
    size_t first, count;
};

/* `rows` and `cols` are the view's own. Beneath it lies a column-major rectangle that starts at
 * `data`, which the view may transpose, and whose rows or columns it may count from the far end. */
struct matrix {
    double *data;
    size_t rows, cols, ld;
    bool transposed;
    bool rows_reversed, cols_reversed;
    bool pinned; /* devices may reach it by DMA */
};

/* Element (i, j) of a view is data[origin + i * row + j * col]. */
struct strides {
    ptrdiff_t origin, row, col;
};

struct strides matrix_strides(struct matrix m);
struct matrix matrix_block(struct matrix m, struct range rows, struct range cols);
struct matrix matrix_transpose(struct matrix m);

/* The plain column-major rectangle beneath a view. */
struct matrix matrix_stored(struct matrix m);

/* The elements from its first to its last, with the gaps between its columns. */
size_t matrix_extent(struct matrix m);

/* Whether two views lie on the same rectangle. */
bool matrix_same(struct matrix a, struct matrix b);

/* Whether two views may share an element. Exact when their leading dimensions agree. */
bool matrix_overlap(struct matrix a, struct matrix b);

static inline size_t matrix_bytes(struct matrix m) {
    return m.rows * m.cols * sizeof(double);
}

static inline struct range range_all(size_t count) {
    return (struct range){0, count};
}

static inline size_t range_end(struct range r) {
    return r.first + r.count;
}

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t size_parts(size_t total, size_t part) {
    return (total + part - 1) / part;
}

/* To a multiple of `unit`, but never to 0. */
static inline size_t size_round_down(size_t value, size_t unit) {
    return size_max(value / unit, 1) * unit;
}

static inline size_t size_round_up(size_t value, size_t unit) {
    return size_parts(value, unit) * unit;
}

#endif
