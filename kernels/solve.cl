/* Forward substitution with a diagonal block of up to SOLVE_ROWS rows. Nothing is inverted, so the
 * backward error is that of the reference algorithm, and nothing on or above the diagonal is ever
 * multiplied by zero, so a NaN reaches only what depends on it.
 *
 * A work-group takes SOLVE_COLS right-hand sides, and each work-item keeps one row of them. The
 * rows are solved BATCH at a time: one work-item per column runs down the batch, then all later
 * rows subtract its share.
 *
 * The triangle starts at (first, first) of the panel `a`; its right-hand sides at row c_row of `c`.
 * The solution replaces them, and is also packed into `b` from depth `first` on. */
#define BATCH 16

__kernel __attribute__((reqd_work_group_size(SOLVE_ROWS, 1, 1))) void
solve(__global const double *restrict a, __global double *restrict b, __global double *restrict c,
      uint first, uint rows, uint cols, uint c_row, uint ldc, uint a_depth, uint b_depth,
      uint unit_diagonal) {
    __local double batch[BATCH][SOLVE_COLS], triangle[BATCH][BATCH];
    const uint row = get_local_id(0), col = get_group_id(0) * SOLVE_COLS;
    const bool real = row < rows;
    c += c_row + row + col * ldc;

    double x[SOLVE_COLS];
    UNROLL
    for (uint j = 0; j < SOLVE_COLS; j++)
        x[j] = real && col + j < cols ? c[j * ldc] : 1;

    for (uint top = 0; top < rows; top += BATCH) {
        const bool in_batch = row >= top && row < top + BATCH;
        double l[BATCH];
        UNROLL
        for (uint i = 0; i < BATCH; i++) {
            const bool used = real && top + i + unit_diagonal <= row;
            l[i] = used ? a[a_index(first + row, first + top + i, a_depth)] : 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (in_batch) {
            UNROLL
            for (uint j = 0; j < SOLVE_COLS; j++)
                batch[row - top][j] = x[j];
            UNROLL
            for (uint i = 0; i < BATCH; i++)
                triangle[i][row - top] = l[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (row < SOLVE_COLS) {
            double y[BATCH];
            UNROLL
            for (uint i = 0; i < BATCH; i++)
                y[i] = batch[i][row];
            UNROLL
            for (uint i = 0; i < BATCH; i++) {
                if (!unit_diagonal)
                    y[i] /= triangle[i][i];
                batch[i][row] = y[i];
                UNROLL
                for (uint below = 0; below < BATCH; below++) {
                    if (below > i)
                        y[below] -= triangle[i][below] * y[i];
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (in_batch) {
            UNROLL
            for (uint j = 0; j < SOLVE_COLS; j++)
                x[j] = batch[row - top][j];
        } else if (real && row > top) {
            UNROLL
            for (uint i = 0; i < BATCH; i++) {
                UNROLL
                for (uint j = 0; j < SOLVE_COLS; j++)
                    x[j] -= l[i] * batch[i][j];
            }
        }
    }

    UNROLL
    for (uint j = 0; j < SOLVE_COLS; j++) {
        if (real && col + j < cols)
            b[b_index(first + row, col + j, b_depth)] = c[j * ldc] = x[j];
    }
}
