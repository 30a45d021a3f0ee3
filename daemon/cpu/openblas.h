/* OpenBLAS, as a library of single-threaded routines that many threads call at once. */
#ifndef DGEMMD_OPENBLAS_H
#define DGEMMD_OPENBLAS_H

#include "daemon/cpu/cpu.h"

/* Call before the rest, while no other thread uses OpenBLAS. */
bool openblas_open(char error[CPU_TEXT_MAX]);
/* Call on each new thread that will compute. */
void openblas_enter(void);

/* How many threads may compute at once, besides the one that opened it, unless it is serial. */
unsigned openblas_callers(void);
/* Leaves `threads` at 0. */
struct cpu_info openblas_info(void);

/* Whether a view's sizes and leading dimension fit OpenBLAS's 32-bit integers. */
bool openblas_fits(struct matrix m);

/* Every view must fit, and none may be empty. A product's views must be general. */
void openblas_gemm(const struct task *task);
/* TRSM multiplies by the reciprocals of the diagonal, where reference BLAS divides. TRMM multiplies
 * c by zeros in place of the unused triangle, which spreads what is not finite. */
void openblas_triangular(const struct task *task);

#endif
