/* DGEMM and DTRSM from their definitions, sharing no code with the daemon or any BLAS.
 * Transposes and sides are expressed by passing transposed views. Any thread may call. */
#ifndef DGEMMD_TESTS_REFERENCE_H
#define DGEMMD_TESTS_REFERENCE_H

#include "tests/system/support/grid.h"

/* c = alpha a b + beta c, summed in long double and rounded once. */
void reference_multiply(double alpha, struct grid a, struct grid b, double beta, struct grid c);

/* The largest |got - exact| / (|alpha| |a| |b| + |beta| |c|) over the elements of alpha a b + beta
 * c, after an allowance for underflow. Infinite where only one of `got` and `exact` is finite. */
struct distance {
    double error;
    int64_t row, col;
    double got, exact;
};
struct distance reference_distance(struct grid got, double alpha, struct grid a, struct grid b,
                                   double beta, struct grid c);
/* The most that `error` can be for sums of k products in FP64, taken in any order. */
double reference_bound(int64_t k);

/* x = alpha inverse(t) x, by substitution in FP64, as the reference BLAS does it. */
void reference_substitute(struct grid t, bool lower, bool unit, double alpha, struct grid x);

#endif
