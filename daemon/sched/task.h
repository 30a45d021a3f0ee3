/* Arithmetic in its normal form: every BLAS call is one of these three. */
#ifndef DGEMMD_TASK_H
#define DGEMMD_TASK_H

#include "daemon/sched/matrix.h"

enum task_kind {
    TASK_SCALE, /* c = beta c, where beta = 0 does not read c */
    TASK_GEMM,  /* c = alpha a b + beta c, with alpha != 0 and a.cols != 0 */
    TASK_TRSM,  /* c = inverse(a) (beta c), where the view a is lower triangular and beta != 0 */
};

/* The columns of `c` are independent of each other, and are what gates and progress count.
 * Views may be transposed, `c` too. An index that is reversed is reversed in every view that it
 * runs over, so a product can ignore reversal; for a solve it turns lower into upper. */
struct task {
    enum task_kind kind;
    double alpha, beta;
    struct matrix a, b, c;
    bool unit_diagonal;
};

/* c = alpha a b + beta c. A row-major call is the same product with a and b exchanged and every
 * matrix read as column-major. */
struct task task_gemm(double alpha, struct matrix a, struct matrix b, double beta, struct matrix c);

struct triangle {
    bool right, upper, transposed, unit_diagonal;
};

/* DTRSM on column-major `a` and `b`. */
struct task task_trsm(struct triangle form, double alpha, struct matrix a, struct matrix b);

double task_flops(const struct task *task);

#endif
