/* Matrices for the tests of the CPU pool, with NaN wherever nothing should be read or written. */
#ifndef DGEMMD_TEST_VIEWS_H
#define DGEMMD_TEST_VIEWS_H

#include "proto/task.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* Uniform in (-1, 1), from a fixed seed. */
double random_value(void);
size_t random_below(size_t limit);

/* Random values, in a sparse mapping where `padding` elements lie between stored columns. */
struct matrix view_create(size_t rows, size_t cols, bool transposed, size_t padding);
/* The same values and reversals in memory of its own. */
struct matrix view_copy(struct matrix m);
/* Fails the test if the element after a stored column was written. */
void view_free(struct matrix m);

double *at(struct matrix m, size_t row, size_t col);
void view_fill(struct matrix m, double value);
void view_scale(struct matrix m, double factor);

/* The low bits of `form` transpose a, c and b, and reverse the rows. */
enum { PRODUCT_FORMS = 16 };
struct task random_product(unsigned form, size_t m, size_t n, size_t k, size_t padding);
/* The low bits of `form` transpose a and c, reverse the rows, and make the diagonal a unit one. The
 * triangle is well conditioned, and NaN where it is not to be used. */
enum { SOLVE_FORMS = 16 };
struct task random_solve(unsigned form, size_t m, size_t n, size_t padding);
void task_free(struct task task);

/* The setup of a group that computes. */
int open_openblas(void **state);

#endif
