#include "proto/routine.h"

#include <stdio.h>

#define AT(member) .offset = offsetof(struct call, member)

static const char TRANSPOSES[] = "111 (none), 112 (transpose) or 113 (conjugate transpose)";

const struct argument_rule argument_rules[ARG_COUNT] = {
    [ARG_LAYOUT] = {"layout", ARGUMENT_FLAG, AT(layout), "RC", CALL_ROW_MAJOR,
                    "101 (row-major) or 102 (column-major)"},
    [ARG_SIDE] = {"side", ARGUMENT_FLAG, AT(side), "LR", CALL_LEFT, "141 (left) or 142 (right)"},
    [ARG_UPLO] = {"uplo", ARGUMENT_FLAG, AT(uplo), "UL", CALL_UPPER, "121 (upper) or 122 (lower)"},
    [ARG_TRANSA] = {"transa", ARGUMENT_FLAG, AT(transa), "NTC", CALL_NO_TRANS, TRANSPOSES},
    [ARG_TRANSB] = {"transb", ARGUMENT_FLAG, AT(transb), "NTC", CALL_NO_TRANS, TRANSPOSES},
    [ARG_DIAG] = {"diag", ARGUMENT_FLAG, AT(diag), "NU", CALL_NON_UNIT,
                  "131 (non-unit) or 132 (unit)"},
    [ARG_M] = {"m", ARGUMENT_SIZE, AT(m)},
    [ARG_N] = {"n", ARGUMENT_SIZE, AT(n)},
    [ARG_K] = {"k", ARGUMENT_SIZE, AT(k)},
    [ARG_ROWS] = {"rows", ARGUMENT_SIZE, AT(m)},
    [ARG_COLS] = {"cols", ARGUMENT_SIZE, AT(n)},
    [ARG_ALPHA] = {"alpha", ARGUMENT_SCALAR, AT(alpha)},
    [ARG_BETA] = {"beta", ARGUMENT_SCALAR, AT(beta)},
    [ARG_A] = {"A", ARGUMENT_MATRIX, AT(operands[OPERAND_A].data)},
    [ARG_LDA] = {"lda", ARGUMENT_LD, AT(operands[OPERAND_A].ld)},
    [ARG_B] = {"B", ARGUMENT_MATRIX, AT(operands[OPERAND_B].data)},
    [ARG_LDB] = {"ldb", ARGUMENT_LD, AT(operands[OPERAND_B].ld)},
    [ARG_C] = {"C", ARGUMENT_MATRIX, AT(operands[OPERAND_C].data)},
    [ARG_LDC] = {"ldc", ARGUMENT_LD, AT(operands[OPERAND_C].ld)},
};

/* A row-major C = A B counts rows, which are the columns of C' = B' A'. */
static struct task reduce_gemm(const struct call *call, const struct matrix op[OPERAND_COUNT]) {
    const struct matrix a = op[OPERAND_A], b = op[OPERAND_B], c = op[OPERAND_C];
    if (call->layout == CALL_COL_MAJOR)
        return task_product(call->alpha, a, b, call->beta, c);
    return task_product(call->alpha, matrix_transpose(b), matrix_transpose(a), call->beta,
                        matrix_transpose(c));
}

/* X A = B is A' X' = B'. */
static struct task reduce_trsm(const struct call *call, const struct matrix op[OPERAND_COUNT]) {
    const struct matrix a = op[OPERAND_A], b = op[OPERAND_B];
    if (call->side == CALL_LEFT)
        return task_solve(call->alpha, a, b);
    return task_solve(call->alpha, matrix_transpose(a), matrix_transpose(b));
}

enum { EVERY_ELEMENT = (1U << ELEMENT_COUNT) - 1 };

const struct routine routines[ROUTINE_END] = {
    [ROUTINE_GEMM] = {.name = "gemm",
                      .elements = EVERY_ELEMENT,
                      .arguments = {ARG_TRANSA, ARG_TRANSB, ARG_M, ARG_N, ARG_K, ARG_ALPHA, ARG_A,
                                    ARG_LDA, ARG_B, ARG_LDB, ARG_BETA, ARG_C, ARG_LDC},
                      .operands = {{SIZE_M, SIZE_K, .trans = ARG_TRANSA},
                                   {SIZE_K, SIZE_N, .trans = ARG_TRANSB},
                                   {.rows = SIZE_M, .cols = SIZE_N}},
                      .output = OPERAND_C,
                      .reduce = reduce_gemm},
    [ROUTINE_TRSM] = {.name = "trsm",
                      .elements = EVERY_ELEMENT,
                      .arguments = {ARG_SIDE, ARG_UPLO, ARG_TRANSA, ARG_DIAG, ARG_M, ARG_N,
                                    ARG_ALPHA, ARG_A, ARG_LDA, ARG_B, ARG_LDB},
                      .operands = {{SIZE_OF_SIDE, SIZE_OF_SIDE, ARG_TRANSA, ARG_UPLO, ARG_DIAG},
                                   {.rows = SIZE_M, .cols = SIZE_N}},
                      .output = OPERAND_B,
                      .reduce = reduce_trsm},
    [ROUTINE_HOLD] = {.name = "hold",
                      .elements = EVERY_ELEMENT,
                      .arguments = {ARG_ROWS, ARG_COLS, ARG_A, ARG_LDA},
                      .operands = {{.rows = SIZE_M, .cols = SIZE_N}},
                      .output = OPERAND_A},
};

struct routine_name routine_name(enum routine_id routine, enum element element) {
    static const char letters[ELEMENT_COUNT] = {[ELEMENT_DOUBLE] = 'd'};
    struct routine_name name;
    snprintf(name.text, sizeof name.text, "%c%s", letters[element], routines[routine].name);
    return name;
}

static struct operand operand_of(struct matrix m) {
    return (struct operand){.ld = (int64_t)m.ld, .data = m.data};
}

/* The layout is the output's, so an input that lies the other way is transposed. */
static int64_t trans_of(struct matrix input, struct matrix output) {
    return input.transposed != output.transposed ? CALL_TRANS : CALL_NO_TRANS;
}

static struct call call_on(enum routine_id routine, struct matrix output) {
    struct call call = {.routine = routine,
                        .element = output.element,
                        .layout = output.transposed ? CALL_ROW_MAJOR : CALL_COL_MAJOR,
                        .m = (int64_t)output.rows,
                        .n = (int64_t)output.cols};
    call.operands[routines[routine].output] = operand_of(output);
    return call;
}

static struct call solve_call(const struct task *task) {
    struct call call = call_on(ROUTINE_TRSM, task->c);
    const bool stored_upper = matrix_stored(task->a).structure == STRUCTURE_UPPER;
    call.side = CALL_LEFT;
    call.uplo = stored_upper != task->c.transposed ? CALL_UPPER : CALL_LOWER;
    call.transa = trans_of(task->a, task->c);
    call.diag = task->a.unit_diagonal ? CALL_UNIT : CALL_NON_UNIT;
    call.alpha = task->beta;
    call.operands[OPERAND_A] = operand_of(task->a);
    return call;
}

/* Scaling is a product of no depth. */
static struct call product_call(const struct task *task) {
    struct matrix a = task->a, b = task->b;
    if (task->kind == TASK_SCALE) {
        a = matrix_packed(matrix_cols(task->c, range_all(0)), NULL);
        b = matrix_packed(matrix_rows(task->c, range_all(0)), NULL);
    }
    struct call call = call_on(ROUTINE_GEMM, task->c);
    call.transa = trans_of(a, task->c);
    call.transb = trans_of(b, task->c);
    call.k = (int64_t)a.cols;
    call.alpha = task->alpha;
    call.beta = task->beta;
    call.operands[OPERAND_A] = operand_of(a);
    call.operands[OPERAND_B] = operand_of(b);
    return call;
}

struct call task_call(const struct task *task) {
    return task->kind == TASK_SOLVE ? solve_call(task) : product_call(task);
}

struct call hold_call(struct matrix matrix) {
    return call_on(ROUTINE_HOLD, matrix);
}
