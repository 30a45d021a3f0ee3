#include "tests/unit/cpu/views.h"

#include "daemon/cpu/openblas.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

double random_value(void) {
    static unsigned short state[3] = {1, 2, 3};
    return 2 * erand48(state) - 1;
}

size_t random_below(size_t limit) {
    return (size_t)(fabs(random_value()) * (double)limit);
}

double *at(struct matrix m, size_t row, size_t col) {
    row = m.rows_reversed ? m.rows - 1 - row : row;
    col = m.cols_reversed ? m.cols - 1 - col : col;
    return (double *)m.data + (m.transposed ? col + row * m.ld : row + col * m.ld);
}

static size_t mapped_bytes(struct matrix stored) {
    return stored.cols * stored.ld * sizeof(double);
}

struct matrix view_create(size_t rows, size_t cols, bool transposed, size_t padding) {
    struct matrix m = {.rows = transposed ? cols : rows, .cols = transposed ? rows : cols};
    m.ld = m.rows + 1 + padding;
    m.data = mmap(NULL, mapped_bytes(m), PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(m.data, MAP_FAILED);
    madvise(m.data, mapped_bytes(m), MADV_NOHUGEPAGE);
    for (size_t j = 0; j < m.cols; j++)
        for (size_t i = 0; i <= m.rows; i++)
            *at(m, i, j) = i < m.rows ? random_value() : NAN;
    return transposed ? matrix_transpose(m) : m;
}

struct matrix view_copy(struct matrix m) {
    struct matrix copy = view_create(m.rows, m.cols, m.transposed, 0);
    copy.rows_reversed = m.rows_reversed;
    copy.cols_reversed = m.cols_reversed;
    for (size_t j = 0; j < m.cols; j++)
        for (size_t i = 0; i < m.rows; i++)
            *at(copy, i, j) = *at(m, i, j);
    return copy;
}

void view_free(struct matrix m) {
    if (!m.data)
        return;
    m = matrix_stored(m);
    for (size_t j = 0; j < m.cols; j++)
        assert_true(isnan(*at(m, m.rows, j)));
    munmap(m.data, mapped_bytes(m));
}

void view_fill(struct matrix m, double value) {
    for (size_t j = 0; j < m.cols; j++)
        for (size_t i = 0; i < m.rows; i++)
            *at(m, i, j) = value;
}

void view_scale(struct matrix m, double factor) {
    for (size_t j = 0; j < m.cols; j++)
        for (size_t i = 0; i < m.rows; i++)
            *at(m, i, j) *= factor;
}

struct task random_product(unsigned form, size_t m, size_t n, size_t k, size_t padding) {
    struct task task = task_product(1.5, view_create(m, k, form & 1U, padding),
                                    view_create(k, n, form & 4U, padding), -0.75,
                                    view_create(m, n, form & 2U, padding));
    task.a.rows_reversed = task.c.rows_reversed = form & 8U;
    task.a.cols_reversed = task.b.rows_reversed = form & 8U;
    return task;
}

struct task random_solve(unsigned form, size_t m, size_t n, size_t padding) {
    struct task task = {.kind = TASK_SOLVE,
                        .beta = -1.25,
                        .a = view_create(m, m, form & 1U, padding),
                        .c = view_create(m, n, form & 2U, padding)};
    task.a.structure = STRUCTURE_LOWER;
    task.a.unit_diagonal = form & 8U;
    task.a.rows_reversed = task.a.cols_reversed = task.c.rows_reversed = form & 4U;
    view_scale(task.a, 1 / (double)m);
    for (size_t j = 0; j < m; j++) {
        for (size_t i = 0; i < j; i++)
            *at(task.a, i, j) = NAN;
        *at(task.a, j, j) = task.a.unit_diagonal ? NAN : 2 + random_value();
    }
    return task;
}

void task_free(struct task task) {
    view_free(task.a);
    view_free(task.b);
    view_free(task.c);
}

int open_openblas(void **state) {
    (void)state;
    char error[CPU_TEXT_MAX];
    return !openblas_open(error);
}
