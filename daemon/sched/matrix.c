#include "daemon/sched/matrix.h"

#include <stdint.h>

struct strides matrix_strides(struct matrix m) {
    struct strides s = {.row = m.transposed ? (ptrdiff_t)m.ld : 1,
                        .col = m.transposed ? 1 : (ptrdiff_t)m.ld};
    if (m.rows_reversed) {
        s.origin += ((ptrdiff_t)m.rows - 1) * s.row;
        s.row = -s.row;
    }
    if (m.cols_reversed) {
        s.origin += ((ptrdiff_t)m.cols - 1) * s.col;
        s.col = -s.col;
    }
    return s;
}

struct matrix matrix_block(struct matrix m, struct range rows, struct range cols) {
    const size_t row = m.rows_reversed ? m.rows - range_end(rows) : rows.first;
    const size_t col = m.cols_reversed ? m.cols - range_end(cols) : cols.first;
    if (rows.count && cols.count)
        m.data += m.transposed ? col + row * m.ld : row + col * m.ld;
    m.rows = rows.count;
    m.cols = cols.count;
    return m;
}

struct matrix matrix_transpose(struct matrix m) {
    struct matrix t = m;
    t.rows = m.cols;
    t.cols = m.rows;
    t.transposed = !m.transposed;
    t.rows_reversed = m.cols_reversed;
    t.cols_reversed = m.rows_reversed;
    return t;
}

struct matrix matrix_stored(struct matrix m) {
    m.rows_reversed = m.cols_reversed = false;
    return m.transposed ? matrix_transpose(m) : m;
}

size_t matrix_extent(struct matrix m) {
    m = matrix_stored(m);
    return m.rows && m.cols ? (m.cols - 1) * m.ld + m.rows : 0;
}

bool matrix_same(struct matrix a, struct matrix b) {
    a = matrix_stored(a);
    b = matrix_stored(b);
    return a.data == b.data && a.rows == b.rows && a.cols == b.cols && a.ld == b.ld;
}

bool matrix_overlap(struct matrix a, struct matrix b) {
    if (!a.rows || !a.cols || !b.rows || !b.cols)
        return false;
    const bool a_first = (uintptr_t)a.data <= (uintptr_t)b.data;
    const struct matrix low = matrix_stored(a_first ? a : b);
    const struct matrix high = matrix_stored(a_first ? b : a);
    const size_t distance = ((uintptr_t)high.data - (uintptr_t)low.data) / sizeof(double);
    if (distance >= matrix_extent(low))
        return false;
    if (low.ld != high.ld)
        return true;
    /* A column of `high` starts at this row of `low`, and may run on into its next column. */
    const size_t row = distance % low.ld;
    return row < low.rows || row + high.rows > low.ld;
}
