/* Views of the caller's matrices and of their staged copies. */
#ifndef DGEMMC_VIEW_H
#define DGEMMC_VIEW_H

#include <stdbool.h>
#include <stdint.h>

struct span {
    int64_t first, count;
};

/* `rows` and `cols` are the view's own; the column-major rectangle beneath may be its transpose. */
struct view {
    double *data;
    int64_t rows, cols, ld;
    bool transposed;
};

static inline int64_t count_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t count_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t count_parts(int64_t total, int64_t part) {
    return (total + part - 1) / part;
}

static inline struct span span_all(int64_t count) {
    return (struct span){0, count};
}

static inline struct view view_transpose(struct view v) {
    return (struct view){v.data, v.cols, v.rows, v.ld, !v.transposed};
}

static inline struct view view_stored(struct view v) {
    return v.transposed ? view_transpose(v) : v;
}

/* An empty block has no address. */
static inline struct view view_block(struct view v, struct span rows, struct span cols) {
    struct view block = {0, rows.count, cols.count, v.ld, v.transposed};
    if (rows.count > 0 && cols.count > 0)
        block.data = v.data + (v.transposed ? cols.first + rows.first * v.ld
                                            : rows.first + cols.first * v.ld);
    return block;
}

/* A view of the same shape and orientation at `data`, with no gaps. */
static inline struct view view_packed(struct view v, double *data) {
    return (struct view){data, v.rows, v.cols, count_max(view_stored(v).rows, 1), v.transposed};
}

/* Whether the addresses from first element to last meet. Interleaved views do. */
static inline bool view_spans_meet(struct view a, struct view b) {
    a = view_stored(a);
    b = view_stored(b);
    if (a.rows == 0 || a.cols == 0 || b.rows == 0 || b.cols == 0)
        return false;
    return (uintptr_t)a.data < (uintptr_t)(b.data + (b.cols - 1) * b.ld + b.rows) &&
           (uintptr_t)b.data < (uintptr_t)(a.data + (a.cols - 1) * a.ld + a.rows);
}

#endif
