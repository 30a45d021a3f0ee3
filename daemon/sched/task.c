#include "daemon/sched/task.h"

struct task task_gemm(double alpha, struct matrix a, struct matrix b, double beta,
                      struct matrix c) {
    if (alpha == 0 || !a.cols || !c.rows || !c.cols)
        return (struct task){.kind = TASK_SCALE, .beta = beta, .c = c};
    return (struct task){.kind = TASK_GEMM, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c};
}

struct task task_trsm(struct triangle form, double alpha, struct matrix a, struct matrix b) {
    /* X A = B is A' X' = B'. */
    if (form.right)
        b = matrix_transpose(b);
    if (alpha == 0 || !b.rows || !b.cols)
        return (struct task){.kind = TASK_SCALE, .c = b};
    const bool transposed = form.transposed != form.right;
    if (transposed)
        a = matrix_transpose(a);
    /* An upper triangle is a lower one, with the unknowns counted from the last. */
    if (form.upper != transposed)
        a.rows_reversed = a.cols_reversed = b.rows_reversed = true;
    return (struct task){
        .kind = TASK_TRSM, .beta = alpha, .a = a, .c = b, .unit_diagonal = form.unit_diagonal};
}

double task_flops(const struct task *task) {
    const double products = (double)task->c.rows * (double)task->c.cols * (double)task->a.cols;
    return task->kind == TASK_TRSM ? products : 2 * products;
}
