/* Forward substitution with a diagonal block of up to SOLVE_ROWS rows. No block is inverted, so the
 * backward error is that of the reference algorithm, and nothing on or above the diagonal is ever
 * multiplied by zero, so a NaN reaches only what depends on it.
 *
 * A work-group takes SOLVE_COLS right-hand sides, and each work-item keeps one row of them. The
 * rows are solved BATCH at a time: one work-item per column runs down the batch, then all later
 * rows subtract its share. */
#define BATCH 16
#define TRIANGLE_SHARE (BATCH * BATCH / SOLVE_ROWS)

static inline bool is_moderate(double value) {
    return fabs(value) > 0x1p-480 && fabs(value) < 0x1p480;
}

/* The chain of divisions sets the kernel's pace. A product with the reciprocal, corrected by its
 * exact remainder, is the same quotient in a third of the time, unless something overflows or
 * underflows on the way. Returns false, having changed nothing, if that may have happened. */
static inline bool batch_solve_quickly(__local double *x, __local const double *triangle,
                                       __local const double *reciprocals) {
    double y[BATCH];
    bool safe = true;
    UNROLL
    for (uint i = 0; i < BATCH; i++)
        y[i] = x[i * SOLVE_COLS];
    UNROLL
    for (uint i = 0; i < BATCH; i++) {
        const double pivot = triangle[i * BATCH + i], guess = y[i] * reciprocals[i];
        safe &= is_moderate(pivot) & (is_moderate(y[i]) | (y[i] == 0));
        y[i] = fma(fma(-pivot, guess, y[i]), reciprocals[i], guess);
        UNROLL
        for (uint below = 0; below < BATCH; below++) {
            if (below > i)
                y[below] -= triangle[i * BATCH + below] * y[i];
        }
    }
    if (safe) {
        UNROLL
        for (uint i = 0; i < BATCH; i++)
            x[i * SOLVE_COLS] = y[i];
    }
    return safe;
}

static inline void batch_solve(__local double *x, __local const double *triangle) {
#pragma unroll 1
    for (uint i = 0; i < BATCH; i++) {
        const double solved = x[i * SOLVE_COLS] /= triangle[i * BATCH + i];
#pragma unroll 1
        for (uint below = i + 1; below < BATCH; below++)
            x[below * SOLVE_COLS] -= triangle[i * BATCH + below] * solved;
    }
}

/* Entry `at` of the column-major batch that starts at row `top`, or 1 where none is to be used. */
#define TRIANGLE_ENTRY(top, at)                                                                    \
    ((top) + (at) % BATCH < rows && (at) / BATCH + unit_diagonal <= (at) % BATCH                   \
         ? a[a_index(first + (top) + (at) % BATCH, first + (top) + (at) / BATCH, a_depth)]         \
         : 1)

/* The triangle starts at (first, first) of the panel `a`. Its right-hand sides are `factor` times
 * the panel `b` from depth `first` on, plus, if `add`, the earlier updates at row c_row of `c`. The
 * solution replaces both. */
__kernel __attribute__((reqd_work_group_size(SOLVE_ROWS, 1, 1))) void
solve(__global const double *restrict a, __global double *restrict b, __global double *restrict c,
      uint first, uint rows, uint cols, uint c_row, uint ldc, uint a_depth, uint b_depth,
      uint unit_diagonal, uint add, double factor) {
    __local double batch[BATCH * SOLVE_COLS] __attribute__((aligned(16)));
    __local double triangle[BATCH * BATCH] __attribute__((aligned(16)));
    __local double reciprocals[BATCH];
    const uint row = get_local_id(0), col = get_group_id(0) * SOLVE_COLS;
    const bool real = row < rows;
    c += c_row + row + col * ldc;

    double x[SOLVE_COLS], ahead[TRIANGLE_SHARE];
    UNROLL
    for (uint j = 0; j < SOLVE_COLS; j++) {
        const bool used = real && col + j < cols;
        x[j] = used ? factor * b[b_index(first + row, col + j, b_depth)] : 1;
        if (used && add)
            x[j] += c[j * ldc];
    }
    UNROLL
    for (uint n = 0; n < TRIANGLE_SHARE; n++) {
        ahead[n] = TRIANGLE_ENTRY(0, row + n * SOLVE_ROWS);
    }

    for (uint top = 0; top < rows; top += BATCH) {
        const bool in_batch = row >= top && row < top + BATCH, below = real && row >= top + BATCH;
        UNROLL
        for (uint n = 0; n < TRIANGLE_SHARE; n++) {
            const uint at = row + n * SOLVE_ROWS;
            triangle[at] = ahead[n];
            if (at % BATCH == at / BATCH)
                reciprocals[at / BATCH] = 1 / ahead[n];
            ahead[n] = TRIANGLE_ENTRY(top + BATCH, at);
        }
        /* Needed only after the batch is solved, by when they have arrived. */
        double left[BATCH];
        UNROLL
        for (uint i = 0; i < BATCH; i++) {
            left[i] = a[a_index(first + (below ? row : 0), first + (below ? top + i : 0), a_depth)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (in_batch) {
            UNROLL
            for (uint j = 0; j < SOLVE_COLS; j++)
                batch[(row - top) * SOLVE_COLS + j] = x[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (row < SOLVE_COLS && !batch_solve_quickly(batch + row, triangle, reciprocals))
            batch_solve(batch + row, triangle);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (in_batch) {
            UNROLL
            for (uint j = 0; j < SOLVE_COLS; j++)
                x[j] = batch[(row - top) * SOLVE_COLS + j];
        } else if (below) {
            UNROLL
            for (uint i = 0; i < BATCH; i++) {
                UNROLL
                for (uint j = 0; j < SOLVE_COLS; j++) {
                    x[j] -= left[i] * batch[i * SOLVE_COLS + j];
                }
            }
        }
    }

    UNROLL
    for (uint j = 0; j < SOLVE_COLS; j++) {
        if (real && col + j < cols)
            b[b_index(first + row, col + j, b_depth)] = c[j * ldc] = x[j];
    }
}
