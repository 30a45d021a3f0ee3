/* The BLAS that this program calls: OpenBLAS, unless another is preloaded. */
#ifndef BENCH_BLAS_H
#define BENCH_BLAS_H

#include "tests/bench/measure.h"

/* Goes through dgemm_ and dtrsm_, as NVBLAS has no other names. */
struct contender blas_contender(const char *name);
/* The checked seconds of one dgesv_ with one right-hand side. */
double blas_time_dgesv(size_t order);
/* The kernels and threads that OpenBLAS chose. */
struct name blas_settings(void);

#endif
