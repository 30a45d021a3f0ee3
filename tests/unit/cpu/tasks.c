#include "tests/unit/cpu/tasks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t first_part(struct matrix m, size_t row, size_t col) {
    row = m.rows_reversed ? m.rows - 1 - row : row;
    col = m.cols_reversed ? m.cols - 1 - col : col;
    return (m.transposed ? col + row * m.ld : row + col * m.ld) * element_parts(m.element);
}

scalar stored(struct matrix m, size_t row, size_t col) {
    double parts[2] = {0};
    for (size_t i = 0, at = first_part(m, row, col); i < element_parts(m.element); i++, at++)
        parts[i] = element_is_single(m.element) ? ((float *)m.data)[at] : ((double *)m.data)[at];
    return scalar_of(parts[0], parts[1]);
}

void put(struct matrix m, size_t row, size_t col, scalar value) {
    for (size_t i = 0, at = first_part(m, row, col); i < element_parts(m.element); i++, at++) {
        const double part = i ? scalar_imaginary(value) : scalar_real(value);
        if (element_is_single(m.element))
            ((float *)m.data)[at] = (float)part;
        else
            ((double *)m.data)[at] = part;
    }
}

void rescale(struct matrix m, double factor) {
    for (size_t j = 0; j < m.cols; j++)
        for (size_t i = 0; i < m.rows; i++)
            put(m, i, j, stored(m, i, j) * factor);
}

scalar rounded(enum element element, scalar value) {
    void *room = malloc(sizeof value);
    assert_non_null(room);
    const struct matrix one = {.data = room, .element = element};
    put(one, 0, 0, value);
    value = stored(one, 0, 0);
    free(room);
    return value;
}

bool is_used(struct matrix m, size_t row, size_t col) {
    return m.structure == STRUCTURE_GENERAL ||
           (row == col ? !m.unit_diagonal : (row > col) == (m.structure == STRUCTURE_LOWER));
}

scalar meant(struct matrix m, size_t row, size_t col) {
    if (is_used(m, row, col)) {
        const scalar value = stored(m, row, col);
        if (m.hermitian && row == col)
            return scalar_real(value);
        return m.conjugated ? scalar_conjugate(value) : value;
    }
    if (!m.mirrored)
        return row == col;
    return m.hermitian ? scalar_conjugate(meant(m, col, row)) : meant(m, col, row);
}

static bool coin(void) {
    return random_below(2);
}

static scalar random_scalar(enum element element) {
    const double real = (coin() ? 1 : -1) * (1.25 + random_value() / 2);
    return rounded(element, scalar_of(real, coin() ? random_value() : 0));
}

/* Gives `m`, which has its shape and its structure, random flags and contents. */
static struct matrix create(struct matrix m, bool is_input) {
    m.transposed = coin();
    m.conjugated = is_input && element_is_complex(m.element) && coin();
    m.ld = (m.transposed ? m.cols : m.rows) + random_below(3);
    const size_t bytes = m.ld * (m.transposed ? m.rows : m.cols) * element_bytes(m.element);
    m.data = malloc(bytes);
    assert_non_null(m.data);
    memset(m.data, 0xff, bytes); /* NaN in either precision */
    for (size_t j = 0; j < m.cols; j++)
        for (size_t i = 0; i < m.rows; i++)
            if (is_used(m, i, j))
                put(m, i, j,
                    scalar_of(random_value(), m.hermitian && i == j ? NAN : random_value()));
    return m;
}

static struct matrix general(enum element element, size_t rows, size_t cols, bool is_input) {
    return create((struct matrix){.rows = rows, .cols = cols, .element = element}, is_input);
}

static struct task random_triangular(enum shape shape, struct matrix a, size_t n) {
    a.unit_diagonal = coin();
    a = create(a, true);
    rescale(a, 1 / (double)a.rows);
    for (size_t i = 0; i < a.rows && !a.unit_diagonal; i++)
        put(a, i, i, 2 * random_scalar(a.element));
    return (shape == SHAPE_SOLVE ? task_solve : task_apply)(random_scalar(a.element), a,
                                                            general(a.element, a.rows, n, false));
}

static struct task random_update(enum shape shape, struct matrix c, size_t k) {
    const scalar alpha = random_scalar(c.element), beta = random_scalar(c.element);
    const bool rank = shape == SHAPE_RANK_UPDATE;
    const struct matrix a = general(c.element, c.rows, k, true);
    const struct matrix b = !rank         ? general(c.element, k, c.rows, true)
                            : c.hermitian ? matrix_adjoint(a)
                                          : matrix_transpose(a);
    struct task task = task_product(rank && c.hermitian ? scalar_real(alpha) : alpha, a, b,
                                    c.hermitian ? scalar_real(beta) : beta, create(c, false));
    task.two_terms = shape == SHAPE_TWO_TERMS;
    return task;
}

struct task random_task(unsigned form, size_t m, size_t n, size_t k) {
    const enum element element = form % ELEMENT_COUNT;
    const enum shape shape = form / ELEMENT_COUNT % SHAPE_COUNT;
    struct matrix square = {.rows = m,
                            .cols = m,
                            .element = element,
                            .structure = coin() ? STRUCTURE_LOWER : STRUCTURE_UPPER};
    if (shape == SHAPE_SOLVE || shape == SHAPE_APPLY)
        return random_triangular(shape, square, n);
    square.hermitian = element_is_complex(element) && shape != SHAPE_TRIANGLE && coin();
    square.mirrored = shape == SHAPE_MIRRORED;
    if (shape != SHAPE_GENERAL && !square.mirrored)
        return random_update(shape, square, k);
    const struct matrix a = square.mirrored ? create(square, true) : general(element, m, k, true);
    return task_product(random_scalar(element), a, general(element, a.cols, n, true),
                        random_scalar(element), general(element, m, n, false));
}

void task_release(struct task task) {
    if (task.b.data != task.a.data)
        free(task.b.data);
    free(task.a.data);
    free(task.c.data);
}
