/* The BLAS that this program calls: OpenBLAS, unless another is preloaded. */
#ifndef BENCH_BLAS_H
#define BENCH_BLAS_H

#include "tests/bench/measure.h"

/* The name that a call goes through: Fortran's, as NVBLAS has no others. */
struct name blas_symbol(struct shape shape);
struct contender blas_contender(const char *name);
/* The checked seconds of one dgesv_ with one right-hand side. */
double blas_time_dgesv(size_t order);
/* The kernels and threads that OpenBLAS chose. */
struct name blas_settings(void);

#endif
