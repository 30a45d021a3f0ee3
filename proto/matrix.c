#include "proto/matrix.h"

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

void *matrix_at(struct matrix m, size_t row, size_t col) {
    const struct strides s = matrix_strides(m);
    const ptrdiff_t index = s.origin + (ptrdiff_t)row * s.row + (ptrdiff_t)col * s.col;
    return (char *)m.data + index * (ptrdiff_t)element_bytes(m.element);
}

static bool is_off_diagonal(struct matrix m) {
    return m.structure == STRUCTURE_LOWER ? m.diagonal + (ptrdiff_t)m.cols <= 0
                                          : m.diagonal >= (ptrdiff_t)m.rows;
}

struct matrix matrix_block(struct matrix m, struct range rows, struct range cols) {
    const size_t row = m.rows_reversed ? m.rows - range_end(rows) : rows.first;
    const size_t col = m.cols_reversed ? m.cols - range_end(cols) : cols.first;
    /* The shape of an offer has no memory. */
    if (m.data && rows.count && cols.count)
        m.data = (char *)m.data +
                 (m.transposed ? col + row * m.ld : row + col * m.ld) * element_bytes(m.element);
    m.rows = rows.count;
    m.cols = cols.count;
    m.diagonal += (ptrdiff_t)cols.first - (ptrdiff_t)rows.first;
    if (m.structure == STRUCTURE_GENERAL || is_off_diagonal(m)) {
        m.structure = STRUCTURE_GENERAL;
        m.diagonal = 0;
        m.unit_diagonal = false;
    }
    return m;
}

static enum structure mirrored(enum structure structure) {
    if (structure == STRUCTURE_GENERAL)
        return structure;
    return structure == STRUCTURE_LOWER ? STRUCTURE_UPPER : STRUCTURE_LOWER;
}

struct matrix matrix_transpose(struct matrix m) {
    struct matrix t = m;
    t.rows = m.cols;
    t.cols = m.rows;
    t.structure = mirrored(m.structure);
    t.diagonal = -m.diagonal;
    t.transposed = !m.transposed;
    t.rows_reversed = m.cols_reversed;
    t.cols_reversed = m.rows_reversed;
    return t;
}

struct matrix matrix_reverse(struct matrix m) {
    m.rows_reversed = !m.rows_reversed;
    m.cols_reversed = !m.cols_reversed;
    m.structure = mirrored(m.structure);
    if (m.structure != STRUCTURE_GENERAL)
        m.diagonal = (ptrdiff_t)m.rows - (ptrdiff_t)m.cols - m.diagonal;
    return m;
}

struct matrix matrix_stored(struct matrix m) {
    /* A triangle is only ever reversed both ways at once. */
    if (m.rows_reversed)
        m = matrix_reverse(m);
    m.cols_reversed = false;
    return m.transposed ? matrix_transpose(m) : m;
}

struct matrix matrix_packed(struct matrix m, void *data) {
    m.data = data;
    m.ld = size_max(m.transposed ? m.cols : m.rows, 1);
    return m;
}

static size_t clamp_row(struct matrix m, ptrdiff_t row) {
    return row < 0 ? 0 : size_min((size_t)row, m.rows);
}

struct range matrix_used_rows(struct matrix m, size_t col) {
    const ptrdiff_t diagonal = (ptrdiff_t)col + m.diagonal;
    if (m.structure == STRUCTURE_LOWER)
        return range_between(clamp_row(m, diagonal + m.unit_diagonal), m.rows);
    if (m.structure == STRUCTURE_UPPER)
        return range_all(clamp_row(m, diagonal + !m.unit_diagonal));
    return range_all(m.rows);
}

size_t matrix_span(struct matrix m) {
    m = matrix_stored(m);
    return matrix_is_empty(m) ? 0 : ((m.cols - 1) * m.ld + m.rows) * element_bytes(m.element);
}

bool matrix_same(struct matrix a, struct matrix b) {
    a = matrix_stored(a);
    b = matrix_stored(b);
    return a.data == b.data && a.rows == b.rows && a.cols == b.cols && a.ld == b.ld &&
           a.element == b.element;
}
