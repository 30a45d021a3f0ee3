#include "client/lib/problem.h"

/* op(X), as the mathematics sees it. */
static struct view operand_view(const struct invocation *invocation, enum operand_name name) {
    struct matrix m = call_operand(&invocation->call, name);
    return (struct view){m.data, (int64_t)m.rows, (int64_t)m.cols, (int64_t)m.ld, m.transposed};
}

static struct view empty_view(int64_t rows, int64_t cols) {
    return (struct view){.rows = rows, .cols = cols, .ld = count_max(rows, 1)};
}

static struct problem scaling(struct view c, double beta) {
    return (struct problem){
        .beta = beta, .a = empty_view(c.rows, 0), .b = empty_view(0, c.cols), .c = c};
}

/* A row-major C = A B counts rows, which are the columns of C' = B' A'. */
static struct problem product_of(const struct invocation *invocation) {
    const struct call *call = &invocation->call;
    struct view a = operand_view(invocation, OPERAND_A);
    struct view b = operand_view(invocation, OPERAND_B);
    struct view c = operand_view(invocation, OPERAND_C);
    if (!call_uses(call, OPERAND_A))
        return scaling(view_stored(c), call->beta);
    return (struct problem){.alpha = call->alpha,
                            .beta = call->beta,
                            .a = c.transposed ? view_transpose(b) : a,
                            .b = c.transposed ? view_transpose(a) : b,
                            .c = view_stored(c)};
}

/* X A = B is A' X' = B'. */
static struct problem solve_of(const struct invocation *invocation) {
    const struct call *call = &invocation->call;
    bool right = call->side == CALL_RIGHT;
    struct view a = operand_view(invocation, OPERAND_A);
    struct view c = operand_view(invocation, OPERAND_B);
    if (right) {
        a = view_transpose(a);
        c = view_transpose(c);
    }
    if (!call_uses(call, OPERAND_A))
        return scaling(c, 0);
    return (struct problem){
        .solve = true,
        .upper = ((call->uplo == CALL_UPPER) != (call->transa != CALL_NO_TRANS)) != right,
        .unit_diagonal = call->diag == CALL_UNIT,
        .beta = call->alpha,
        .a = a,
        .b = empty_view(0, c.cols),
        .c = c};
}

struct problem problem_of(const struct invocation *invocation) {
    return invocation->call.routine == ROUTINE_GEMM ? product_of(invocation) : solve_of(invocation);
}

static int64_t transpose_flag(struct view input, struct view output) {
    return input.transposed != output.transposed ? CALL_TRANS : CALL_NO_TRANS;
}

struct invocation problem_invocation(const struct problem *problem) {
    struct view a = problem->a, b = problem->b, c = problem->c;
    struct call call = {.layout = c.transposed ? CALL_ROW_MAJOR : CALL_COL_MAJOR,
                        .transa = transpose_flag(a, c),
                        .m = c.rows,
                        .n = c.cols,
                        .operands = {{.ld = a.ld, .data = a.data}}};
    if (problem->solve) {
        call.routine = ROUTINE_TRSM;
        call.side = CALL_LEFT;
        call.uplo = problem->upper != (call.transa == CALL_TRANS) ? CALL_UPPER : CALL_LOWER;
        call.diag = problem->unit_diagonal ? CALL_UNIT : CALL_NON_UNIT;
        call.alpha = problem->beta;
        call.operands[OPERAND_B] = (struct operand){.ld = c.ld, .data = c.data};
        return (struct invocation){.call = call};
    }
    call.routine = ROUTINE_GEMM;
    call.transb = transpose_flag(b, c);
    call.k = a.cols;
    call.alpha = problem->alpha;
    call.beta = problem->beta;
    call.operands[OPERAND_B] = (struct operand){.ld = b.ld, .data = b.data};
    call.operands[OPERAND_C] = (struct operand){.ld = c.ld, .data = c.data};
    return (struct invocation){.call = call};
}
