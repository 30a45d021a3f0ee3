/* Random tasks of every kind and element, with NaN wherever nothing should be read or written. */
#ifndef DGEMMD_TEST_TASKS_H
#define DGEMMD_TEST_TASKS_H

#include "tests/unit/cpu/views.h"

enum shape {
    SHAPE_GENERAL,
    SHAPE_MIRRORED,
    SHAPE_TRIANGLE,
    SHAPE_RANK_UPDATE,
    SHAPE_TWO_TERMS,
    SHAPE_SOLVE,
    SHAPE_APPLY,
    SHAPE_COUNT,
};

/* A form is a shape times ELEMENT_COUNT, plus an element. All flags are random. A triangular c is
 * m x m, and so is an `a` with a structure. */
enum { TASK_FORMS = SHAPE_COUNT * ELEMENT_COUNT };
struct task random_task(unsigned form, size_t m, size_t n, size_t k);
void task_release(struct task task);

/* What is in memory, whatever the structure and the conjugation. */
scalar stored(struct matrix m, size_t row, size_t col);
void put(struct matrix m, size_t row, size_t col, scalar value);
void rescale(struct matrix m, double factor);
scalar rounded(enum element element, scalar value);

bool is_used(struct matrix m, size_t row, size_t col);
/* What an element of a whole matrix stands for. */
scalar meant(struct matrix m, size_t row, size_t col);

#endif
