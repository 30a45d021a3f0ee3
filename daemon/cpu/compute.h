/* Tasks on the calling thread, with reference BLAS's semantics at any size. */
#ifndef DGEMMD_COMPUTE_H
#define DGEMMD_COMPUTE_H

#include "proto/task.h"

/* OpenBLAS must be open. Allocates nothing, and cannot fail. The diagonal of a mirrored `a` or a
 * triangular `c` may cross it anywhere, or not at all. `c` is never conjugated. */
void compute_task(const struct task *task);

/* The flops per second of one thread, measured in a few milliseconds. 0 when out of memory. */
double compute_rate(void);

#endif
