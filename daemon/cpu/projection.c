#include "daemon/cpu/projection.h"

#include "proto/accessor.h"

#include <math.h>

enum { LANES = 4 }; /* sums at once, or each addition would wait for the last */

/* The loops are compiled once for each element, which is a constant where they are inlined. */
#define FOR_EACH_ELEMENT __attribute__((always_inline)) static inline

/* A general tile, whose first element meets entry `row` of v and entry `col` of the sums. */
struct part {
    const char *data;
    ptrdiff_t row_bytes, col_bytes;
    size_t row, col, rows, cols;
    double sign; /* of imaginary parts */
};

FOR_EACH_ELEMENT void add_term(enum element element, const struct part *part,
                               const struct stretch *v, size_t i, size_t j, double *real,
                               double *imaginary, double *size) {
    const scalar value = element_read(element, part->data + (ptrdiff_t)i * part->row_bytes +
                                                   (ptrdiff_t)j * part->col_bytes);
    const double x = scalar_real(value), y = part->sign * scalar_imaginary(value);
    i += part->row;
    if (element_is_complex(element)) {
        *real += v->real[i] * x - v->imaginary[i] * y;
        *imaginary += v->real[i] * y + v->imaginary[i] * x;
        *size += v->size[i] * (fabs(x) + fabs(y));
    } else {
        *real += v->real[i] * x;
        *size += v->size[i] * fabs(x);
    }
}

static double total(const double lanes[LANES]) {
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

FOR_EACH_ELEMENT void add_down_columns(enum element element, struct part part,
                                       const struct stretch *v, struct stretch *sums) {
    for (size_t j = 0; j < part.cols; j++) {
        double real[LANES] = {0}, imaginary[LANES] = {0}, size[LANES] = {0};
        size_t i = 0;
        for (; i + LANES <= part.rows; i += LANES)
#pragma GCC unroll 4
            for (size_t lane = 0; lane < LANES; lane++)
                add_term(element, &part, v, i + lane, j, real + lane, imaginary + lane,
                         size + lane);
        for (; i < part.rows; i++)
            add_term(element, &part, v, i, j, real, imaginary, size);
        sums->real[part.col + j] += total(real);
        sums->imaginary[part.col + j] += total(imaginary);
        sums->size[part.col + j] += total(size);
    }
}

FOR_EACH_ELEMENT void add_along_rows(enum element element, struct part part,
                                     const struct stretch *restrict v,
                                     struct stretch *restrict sums) {
    for (size_t i = 0; i < part.rows; i++)
        for (size_t j = 0, to = part.col; j < part.cols; j++, to++)
            add_term(element, &part, v, i, j, sums->real + to, sums->imaginary + to,
                     sums->size + to);
}

/* Reads along whichever index is contiguous, unless there is only one of that. */
FOR_EACH_ELEMENT void add_general(enum element element, struct matrix m, size_t row, size_t col,
                                  const struct stretch *v, struct stretch *sums) {
    const struct strides strides = matrix_strides(m);
    const ptrdiff_t bytes = (ptrdiff_t)element_bytes(element);
    const struct part part = {.data = matrix_at(m, 0, 0),
                              .row_bytes = strides.row * bytes,
                              .col_bytes = strides.col * bytes,
                              .row = row,
                              .col = col,
                              .rows = m.rows,
                              .cols = m.cols,
                              .sign = m.conjugated ? -1 : 1};
    if (m.transposed ? m.cols > 1 : m.rows == 1)
        add_along_rows(element, part, v, sums);
    else
        add_down_columns(element, part, v, sums);
}

static void add_square(struct matrix m, size_t row, size_t col, const struct stretch *v,
                       struct stretch *sums) {
    const struct accessor view = accessor_of(m);
    m.unit_diagonal = false;
    for (size_t j = 0; j < m.cols; j++) {
        const struct range rows = m.mirrored ? range_all(m.rows) : matrix_used_rows(m, j);
        for (size_t i = rows.first; i < range_end(rows); i++) {
            const scalar x = accessor_get(&view, i, j);
            const scalar term = scalar_times(stretch_value(v, row + i), x);
            sums->real[col + j] += scalar_real(term);
            sums->imaginary[col + j] += scalar_imaginary(term);
            sums->size[col + j] += v->size[row + i] * scalar_size(x);
        }
    }
}

static void add_block(struct matrix m, size_t row, size_t col, const struct stretch *v,
                      struct stretch *sums) {
    if (m.structure != STRUCTURE_GENERAL)
        add_square(m, row, col, v, sums);
    else if (m.element == ELEMENT_DOUBLE)
        add_general(ELEMENT_DOUBLE, m, row, col, v, sums);
    else if (m.element == ELEMENT_FLOAT)
        add_general(ELEMENT_FLOAT, m, row, col, v, sums);
    else if (m.element == ELEMENT_DOUBLE_COMPLEX)
        add_general(ELEMENT_DOUBLE_COMPLEX, m, row, col, v, sums);
    else
        add_general(ELEMENT_FLOAT_COMPLEX, m, row, col, v, sums);
}

void projection_add(const struct stretch *v, struct matrix tile, struct stretch *sums,
                    size_t first) {
    if (tile.structure == STRUCTURE_GENERAL) {
        add_block(tile, 0, first, v, sums);
        return;
    }
    struct area areas[MATRIX_SPLIT_PARTS];
    matrix_split(tile, areas);
    for (const struct area *area = areas; area < areas + MATRIX_SPLIT_PARTS; area++) {
        const struct matrix block = matrix_block(tile, area->rows, area->cols);
        if (!matrix_is_empty(block) && matrix_used_elements(block) > 0)
            add_block(block, area->rows.first, first + area->cols.first, v, sums);
    }
}
