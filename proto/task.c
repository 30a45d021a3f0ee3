#include "proto/task.h"

struct task task_scale(double beta, struct matrix c) {
    return (struct task){.kind = TASK_SCALE, .beta = beta, .c = c};
}

struct task task_product(double alpha, struct matrix a, struct matrix b, double beta,
                         struct matrix c) {
    if (alpha == 0 || !a.cols || matrix_is_empty(c))
        return task_scale(beta, c);
    return (struct task){
        .kind = TASK_PRODUCT, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c};
}

struct task task_solve(double alpha, struct matrix a, struct matrix c) {
    if (alpha == 0 || matrix_is_empty(c))
        return task_scale(0, c);
    /* An upper triangle is a lower one, with the unknowns counted from the last. */
    if (a.structure == STRUCTURE_UPPER) {
        a = matrix_reverse(a);
        c.rows_reversed = !c.rows_reversed;
    }
    return (struct task){.kind = TASK_SOLVE, .beta = alpha, .a = a, .c = c};
}

struct task task_columns(struct task task, struct range cols) {
    task.c = matrix_cols(task.c, cols);
    if (!matrix_is_empty(task.b))
        task.b = matrix_cols(task.b, cols);
    return task;
}

struct task task_slab_inputs(struct task task, struct range slab) {
    if (!matrix_is_empty(task.a))
        task.a = matrix_cols(task.a, slab);
    if (!matrix_is_empty(task.b))
        task.b = matrix_rows(task.b, slab);
    return task;
}

struct slab_parts task_slab_parts(const struct task *task, struct range slab) {
    const double beta = slab.first ? 1 : task->beta; /* only the first slab scales */
    if (task->kind == TASK_SCALE)
        return (struct slab_parts){1, {*task}};
    const struct matrix a = task->a;
    if (task->kind == TASK_PRODUCT)
        return (struct slab_parts){1, {task_product(task->alpha, a, task->b, beta, task->c)}};
    /* X1 = inverse(L11) (beta C1), and then C2 = beta C2 - L21 X1. */
    const struct range below = range_between(range_end(slab), a.rows);
    const struct matrix solved = matrix_rows(task->c, slab);
    return (struct slab_parts){
        below.count ? 2 : 1,
        {task_solve(beta, matrix_rows(a, slab), solved),
         task_product(-1, matrix_rows(a, below), solved, beta, matrix_rows(task->c, below))}};
}

struct slab_parts task_slab(const struct task *task, struct range slab) {
    const struct task inputs = task_slab_inputs(*task, slab);
    return task_slab_parts(&inputs, slab);
}

double task_flops(const struct task *task) {
    const double products = (double)task->c.rows * (double)task->c.cols * (double)task->a.cols;
    return task->a.structure == STRUCTURE_GENERAL ? 2 * products : products;
}

size_t task_bytes(const struct task *task) {
    return matrix_bytes(task->a) + matrix_bytes(task->b) + matrix_bytes(task->c);
}
