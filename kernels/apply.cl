/* Multiplies by the diagonal blocks of a lower triangle, each SOLVE_ROWS high. Nothing above the
 * diagonal is multiplied, not even by zero, so a NaN reaches only what depends on it.
 *
 * A work-group computes a square of APPLY_EDGE, and a work-item OWN_ROWS x OWN_COLS of that. The
 * panels pass through local memory, ROUND at a time. */
#define OWN_ROWS 4
#define OWN_COLS (APPLY_EDGE * APPLY_EDGE / APPLY_ITEMS / OWN_ROWS)
#define ITEMS_ACROSS (APPLY_EDGE / OWN_COLS)
#define ROUND 16
#define STAGE_LD (APPLY_EDGE + 2) /* spreads a column of a stage over the banks */

/* A GPU needs whole unrolling to keep the sums in registers. A CPU's driver would take seconds to
 * compile that. */
#if ON_GPU
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU _Pragma("unroll 1")
#endif
#define EACH_OWN                                                                                   \
    UNROLL_ON_GPU for (uint j = 0; j < OWN_COLS; j++)                                              \
        UNROLL_ON_GPU for (uint i = 0; i < OWN_ROWS; i++)
#define IS_INSIDE_BLOCK (row + i < rows && left + across + j * ITEMS_ACROSS < cols)
#define IN_C c[i + j * ITEMS_ACROSS * ldc]

/* Adds one outer product to the rows from `from` on. */
SPECIALISED void add_outer(real sum[OWN_ROWS][OWN_COLS], __local const real *left,
                           __local const real *right, int from) {
    UNROLL
    for (int i = 0; i < OWN_ROWS; i++) {
        if (i >= from) {
            UNROLL
            for (int j = 0; j < OWN_COLS; j++)
                sum[i][j] += left[i] * right[j * ITEMS_ACROSS];
        }
    }
}

SPECIALISED void add_rows(real sum[OWN_ROWS][OWN_COLS], __local const real *right) {
    UNROLL
    for (int i = 0; i < OWN_ROWS; i++) {
        UNROLL
        for (int j = 0; j < OWN_COLS; j++)
            sum[i][j] += right[i * STAGE_LD + j * ITEMS_ACROSS];
    }
}

/* The triangle is `rows` of the panel `a` from (a_row, a_row) on; an element has `parts` rows. Its
 * blocks times `b` from (b_row, b_col) on, times `factor`, go to `c` from c_row on. They add to
 * what is there, but for the first block if not `add`. */
__kernel __attribute__((reqd_work_group_size(APPLY_ITEMS, 1, 1))) void
apply(__global const real *restrict a, __global const real *restrict b, __global real *restrict c,
      uint rows, uint cols, uint c_row, uint ldc, uint a_depth, uint b_depth, uint a_row,
      uint b_row, uint b_col, uint parts, uint unit_diagonal, uint add, real factor) {
    __local real stage_a[ROUND * STAGE_LD] __attribute__((aligned(16)));
    __local real stage_b[ROUND * STAGE_LD] __attribute__((aligned(16)));
    const uint item = get_local_id(0), down = item / ITEMS_ACROSS * OWN_ROWS;
    const uint across = item % ITEMS_ACROSS;
    /* The lowest squares of a block take longest, so they start first. */
    const uint top = (get_num_groups(1) - 1 - get_group_id(1)) * APPLY_EDGE, row = top + down;
    const uint left = get_group_id(0) * APPLY_EDGE, first = top / SOLVE_ROWS * SOLVE_ROWS;
    real sum[OWN_ROWS][OWN_COLS] = {{0}};

    for (uint done = first; done < min(top + APPLY_EDGE, rows); done += ROUND) {
        const uint deep = min(done + item % ROUND, rows - 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_ON_GPU
        for (uint n = 0; n < ROUND * APPLY_EDGE / APPLY_ITEMS; n++) {
            const uint edge = item / ROUND + n * (APPLY_ITEMS / ROUND);
            const uint at = item % ROUND * STAGE_LD + edge;
            stage_a[at] = a[a_index(a_row + min(top + edge, rows - 1), a_row + deep, a_depth)];
            stage_b[at] = b[b_index(b_row + deep, b_col + min(left + edge, cols - 1), b_depth)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (done + ROUND <= row) {
#pragma unroll 4
            for (uint k = 0; k < ROUND; k++)
                add_outer(sum, stage_a + k * STAGE_LD + down, stage_b + k * STAGE_LD + across, 0);
        } else if (done <= row) {
#pragma unroll 1
            for (uint k = 0; done + k < row + OWN_ROWS; k++) {
                const uint from = ((done + k) & -parts) + unit_diagonal * parts;
                add_outer(sum, stage_a + k * STAGE_LD + down, stage_b + k * STAGE_LD + across,
                          (int)(from - row));
            }
            if (unit_diagonal)
                add_rows(sum, stage_b + (row - done) * STAGE_LD + across);
        }
    }

    c += c_row + row + (left + across) * ldc;
    /* All the loads come first, or each would wait for a store. */
    EACH_OWN sum[i][j] =
        IS_INSIDE_BLOCK && (add || first) ? factor * sum[i][j] + IN_C : factor * sum[i][j];
    EACH_OWN {
        if (IS_INSIDE_BLOCK)
            IN_C = sum[i][j];
    }
}
