#include "daemon/server/translate.h"

struct matrix translate_operand(const struct call *call, enum operand_name name) {
    if (!call_uses(call, name))
        return (struct matrix){.ld = 1};
    const struct shape shape = call_shape(call, name);
    return (struct matrix){
        .rows = (size_t)shape.rows, .cols = (size_t)shape.cols, .ld = (size_t)shape.ld};
}

struct triangle {
    bool right, upper, transposed, unit_diagonal;
};

/* A row-major solve is the column-major one from the other side, on the other triangle. */
static struct triangle stored_triangle(const struct call *call) {
    const bool row_major = call->layout == CALL_ROW_MAJOR;
    return (struct triangle){.right = (call->side == CALL_RIGHT) != row_major,
                             .upper = (call->uplo == CALL_UPPER) != row_major,
                             .transposed = call->transa != CALL_NO_TRANS,
                             .unit_diagonal = call->diag == CALL_UNIT};
}

static struct matrix op(int64_t trans, struct matrix m) {
    return trans == CALL_NO_TRANS ? m : matrix_transpose(m);
}

struct task translate_call(const struct call *call, const struct matrix operands[OPERAND_COUNT]) {
    if (call->routine == ROUTINE_TRSM) {
        const struct triangle form = stored_triangle(call);
        struct matrix triangle = operands[OPERAND_A];
        triangle.structure = form.upper ? STRUCTURE_UPPER : STRUCTURE_LOWER;
        triangle.unit_diagonal = form.unit_diagonal;
        /* X A = B is A' X' = B'. */
        return task_solve(call->alpha,
                          form.transposed != form.right ? matrix_transpose(triangle) : triangle,
                          form.right ? matrix_transpose(operands[OPERAND_B]) : operands[OPERAND_B]);
    }
    const struct matrix a = op(call->transa, operands[OPERAND_A]);
    const struct matrix b = op(call->transb, operands[OPERAND_B]);
    const bool row_major = call->layout == CALL_ROW_MAJOR;
    return task_product(call->alpha, row_major ? b : a, row_major ? a : b, call->beta,
                        operands[OPERAND_C]);
}

static int64_t clamp(int64_t value, int64_t most) {
    return value < 0 ? 0 : value < most ? value : most;
}

/* Whether `output`, with its corner at (row, col) of `input`, covers an element that is read. */
static bool covers(const struct call *call, struct shape input, struct shape output, int64_t row,
                   int64_t col) {
    const int64_t top = clamp(row, input.rows), bottom = clamp(row + output.rows, input.rows);
    const int64_t left = clamp(col, input.cols), right = clamp(col + output.cols, input.cols);
    if (top == bottom || left == right)
        return false;
    if (call->routine != ROUTINE_TRSM)
        return true;
    const struct triangle form = stored_triangle(call);
    return (form.upper ? right - 1 - top : bottom - 1 - left) >= form.unit_diagonal;
}

static bool overlaps(const struct call *call, enum operand_name name) {
    const struct operand *in = &call->operands[name], *out = &call->operands[call_output(call)];
    if (!call_uses(call, name) || in->region != out->region)
        return false;
    const struct shape input = call_shape(call, name), output = call_shape(call, call_output(call));
    const int64_t distance = ((int64_t)out->offset - (int64_t)in->offset) / (int64_t)sizeof(double);
    if (input.ld != output.ld)
        return !distance && covers(call, input, (struct shape){output.rows, 1, 0}, 0, 0);
    /* A column of the output may run over the end of one of the input's, and on into the next. */
    const int64_t ld =
        input.ld < INT64_MAX / 2 ? input.ld : INT64_MAX / 2; /* one column's is free */
    const int64_t row = distance % ld, col = distance / ld, wrap = row < 0 ? -1 : 1;
    return covers(call, input, output, row, col) ||
           covers(call, input, output, row - wrap * ld, col + wrap);
}

enum error translate_check_overlap(const struct call *call, struct cause *cause) {
    for (enum operand_name name = OPERAND_A; name < call_output(call); name++)
        if (overlaps(call, name))
            return FAIL(cause, ERROR_INVALID, "the output %c overlaps the input %c",
                        operand_letter(call_output(call)), operand_letter(name));
    return ERROR_OK;
}
