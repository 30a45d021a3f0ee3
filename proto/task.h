/* Arithmetic in its normal form: every BLAS call reduces to one of these. */
#ifndef DGEMMD_PROTO_TASK_H
#define DGEMMD_PROTO_TASK_H

#include "proto/matrix.h"

enum task_kind {
    TASK_SCALE,   /* c = beta c, where beta = 0 does not read c */
    TASK_PRODUCT, /* c = alpha a b + beta c, with alpha != 0 and a.cols != 0 */
    TASK_SOLVE,   /* c = inverse(a) (beta c), where the view a is lower triangular and beta != 0 */
};

/* The columns of `c` are independent of each other, and are what gates and progress count.
 * Views may be transposed, `c` too. An index that is reversed is reversed in every view that it
 * runs over, so a product can ignore reversal; for a solve it turns upper into lower. */
struct task {
    enum task_kind kind;
    double alpha, beta;
    struct matrix a, b, c;
};

struct task task_scale(double beta, struct matrix c);
/* c = alpha a b + beta c. */
struct task task_product(double alpha, struct matrix a, struct matrix b, double beta,
                         struct matrix c);
/* c = inverse(a) (alpha c), for either kind of triangle. */
struct task task_solve(double alpha, struct matrix a, struct matrix c);

/* The task that computes these columns of the output alone. */
struct task task_columns(struct task task, struct range cols);

/* What a slab, which is a range of a's columns, contributes to a task. Running the parts of
 * consecutive slabs in order computes the task: this is the blocked form of every algorithm. */
enum { SLAB_PARTS_MAX = 2 };
struct slab_parts {
    size_t count;
    struct task part[SLAB_PARTS_MAX];
};
struct slab_parts task_slab(const struct task *task, struct range slab);

/* The same in two steps, between which the inputs may be moved to copies. The first narrows `a` and
 * `b` to what the slab reads, and its result is fit only for the second. */
struct task task_slab_inputs(struct task task, struct range slab);
struct slab_parts task_slab_parts(const struct task *task, struct range slab);

double task_flops(const struct task *task);
/* Of the rectangles of all its operands. */
size_t task_bytes(const struct task *task);

#endif
