/* Reading and writing single elements of a view, whatever their type. */
#ifndef DGEMMD_PROTO_ACCESSOR_H
#define DGEMMD_PROTO_ACCESSOR_H

#include "proto/matrix.h"

/* A view with its strides worked out, for use in a loop. */
struct accessor {
    struct matrix m;
    struct strides strides;
};

static inline struct accessor accessor_of(struct matrix m) {
    return (struct accessor){m, matrix_strides(m)};
}

static inline void *accessor_at(const struct accessor *view, ptrdiff_t row, ptrdiff_t col) {
    const ptrdiff_t index =
        view->strides.origin + row * view->strides.row + col * view->strides.col;
    return (char *)view->m.data + index * (ptrdiff_t)element_bytes(view->m.element);
}

static inline scalar element_read(enum element element, const void *at) {
    const float *floats = at;
    const double *doubles = at;
    if (element_is_single(element))
        return scalar_of(floats[0], element_is_complex(element) ? floats[1] : 0);
    return scalar_of(doubles[0], element_is_complex(element) ? doubles[1] : 0);
}

static inline void element_write(enum element element, void *at, scalar value) {
    const double parts[2] = {scalar_real(value), scalar_imaginary(value)};
    for (size_t i = 0; i < element_parts(element); i++)
        if (element_is_single(element))
            ((float *)at)[i] = (float)parts[i];
        else
            ((double *)at)[i] = parts[i];
}

/* The value that the view's structure gives the element. Reads nothing that is not used. */
static inline scalar accessor_get(const struct accessor *view, size_t row, size_t col) {
    const struct matrix *m = &view->m;
    const ptrdiff_t i = (ptrdiff_t)row, j = (ptrdiff_t)col, below = i - j - m->diagonal;
    const bool outside = m->structure == STRUCTURE_LOWER   ? below < 0
                         : m->structure == STRUCTURE_UPPER ? below > 0
                                                           : false;
    if (outside && !m->mirrored)
        return 0;
    if (!below && m->unit_diagonal)
        return 1;
    const scalar value =
        element_read(m->element, outside ? accessor_at(view, j + m->diagonal, i - m->diagonal)
                                         : accessor_at(view, i, j));
    if (!below && m->hermitian)
        return scalar_real(value);
    return m->conjugated != (outside && m->hermitian) ? scalar_conjugate(value) : value;
}

/* The element must be one that is used. */
static inline void accessor_set(const struct accessor *view, size_t row, size_t col, scalar value) {
    if (view->m.hermitian && (ptrdiff_t)row - (ptrdiff_t)col == view->m.diagonal)
        value = scalar_real(value);
    element_write(view->m.element, accessor_at(view, (ptrdiff_t)row, (ptrdiff_t)col),
                  view->m.conjugated ? scalar_conjugate(value) : value);
}

/* factor times value, where a real factor scales each part alone. */
static inline scalar scalar_times(scalar factor, scalar value) {
    const double re = scalar_real(factor), im = scalar_imaginary(factor);
    const double x = scalar_real(value), y = scalar_imaginary(value);
    return im == 0 ? scalar_of(re * x, re * y) : scalar_of(re * x - im * y, re * y + im * x);
}

/* |real| + |imaginary|. A product's size is at most the product of its factors' sizes. */
static inline double scalar_size(scalar value) {
    return __builtin_fabs(scalar_real(value)) + __builtin_fabs(scalar_imaginary(value));
}

#endif
