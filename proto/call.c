#include "proto/call.h"

#include <inttypes.h>
#include <stddef.h>

uint64_t shape_span(struct shape shape) {
    if (shape.rows == 0 || shape.cols == 0)
        return 0;
    int64_t span = 0;
    if (__builtin_mul_overflow(shape.cols - 1, shape.ld, &span) ||
        __builtin_add_overflow(span, shape.rows, &span) ||
        __builtin_mul_overflow(span, (int64_t)sizeof(double), &span))
        return UINT64_MAX;
    return (uint64_t)span;
}

enum operand_name call_output(const struct call *call) {
    if (call->routine == ROUTINE_GEMM)
        return OPERAND_C;
    return call->routine == ROUTINE_TRSM ? OPERAND_B : OPERAND_A;
}

/* The rectangle beneath op(X), which is rows x cols. */
static struct shape stored(const struct call *call, enum operand_name name, int64_t trans,
                           int64_t rows, int64_t cols) {
    bool flipped = (trans != CALL_NO_TRANS) != (call->layout == CALL_ROW_MAJOR);
    return (struct shape){flipped ? cols : rows, flipped ? rows : cols, call->operands[name].ld};
}

struct shape call_shape(const struct call *call, enum operand_name name) {
    if (name > call_output(call))
        return (struct shape){0, 0, 1};
    if (name == call_output(call))
        return stored(call, name, CALL_NO_TRANS, call->m, call->n);
    if (call->routine == ROUTINE_TRSM) {
        int64_t order = call->side == CALL_LEFT ? call->m : call->n;
        return stored(call, name, CALL_NO_TRANS, order, order);
    }
    return name == OPERAND_A ? stored(call, name, call->transa, call->m, call->k)
                             : stored(call, name, call->transb, call->k, call->n);
}

bool call_uses(const struct call *call, enum operand_name name) {
    if (call->m == 0 || call->n == 0 || name > call_output(call))
        return false;
    if (name == call_output(call))
        return true;
    return call->alpha != 0 && (call->routine == ROUTINE_TRSM || call->k != 0);
}

int64_t call_columns(const struct call *call) {
    if (call->routine == ROUTINE_TRSM)
        return call->side == CALL_LEFT ? call->n : call->m;
    return call->layout == CALL_COL_MAJOR ? call->n : call->m;
}

static enum error check_scalars(const struct call *call, struct cause *cause) {
    static const char transposes[] = "111 (none), 112 (transpose) or 113 (conjugate transpose)";
    bool gemm = call->routine == ROUTINE_GEMM, trsm = call->routine == ROUTINE_TRSM;
    bool hold = call->routine == ROUTINE_HOLD;
    const struct {
        bool applies;
        const char *name;
        int64_t value, least, most;
        const char *allowed;
    } rules[] = {
        {true, "routine", call->routine, ROUTINE_GEMM, ROUTINE_HOLD, "1 (DGEMM) or 2 (DTRSM)"},
        {true, "layout", call->layout, CALL_ROW_MAJOR, CALL_COL_MAJOR,
         "101 (row-major) or 102 (column-major)"},
        {trsm, "side", call->side, CALL_LEFT, CALL_RIGHT, "141 (left) or 142 (right)"},
        {trsm, "uplo", call->uplo, CALL_UPPER, CALL_LOWER, "121 (upper) or 122 (lower)"},
        {!hold, "transa", call->transa, CALL_NO_TRANS, CALL_CONJ_TRANS, transposes},
        {gemm, "transb", call->transb, CALL_NO_TRANS, CALL_CONJ_TRANS, transposes},
        {trsm, "diag", call->diag, CALL_NON_UNIT, CALL_UNIT, "131 (non-unit) or 132 (unit)"},
        {true, hold ? "rows" : "m", call->m, 0, INT64_MAX, "at least 0"},
        {true, hold ? "cols" : "n", call->n, 0, INT64_MAX, "at least 0"},
        {gemm, "k", call->k, 0, INT64_MAX, "at least 0"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].applies && (rules[i].value < rules[i].least || rules[i].value > rules[i].most))
            return FAIL(cause, ERROR_INVALID, "%s is %" PRId64 ", but must be %s", rules[i].name,
                        rules[i].value, rules[i].allowed);
    return ERROR_OK;
}

static enum error check_ld(const struct call *call, enum operand_name name, struct cause *cause) {
    static const char *const names[OPERAND_COUNT] = {"lda", "ldb", "ldc"};
    struct shape shape = call_shape(call, name);
    if (shape.ld < shape.rows)
        return FAIL(cause, ERROR_INVALID, "%s is %" PRId64 ", but %c has %" PRId64 " %s",
                    names[name], shape.ld, operand_letter(name), shape.rows,
                    call->layout == CALL_COL_MAJOR ? "rows" : "columns");
    if (shape.ld < 1)
        return FAIL(cause, ERROR_INVALID, "%s is %" PRId64 ", but must be at least 1", names[name],
                    shape.ld);
    if (call_uses(call, name) && shape_span(shape) == UINT64_MAX)
        return FAIL(cause, ERROR_INVALID, "with %s = %" PRId64 ", %c spans 2^63 bytes or more",
                    names[name], shape.ld, operand_letter(name));
    return ERROR_OK;
}

enum error call_check(const struct call *call, struct cause *cause) {
    enum error error = check_scalars(call, cause);
    for (enum operand_name name = OPERAND_A; !error && name < OPERAND_COUNT; name++)
        error = check_ld(call, name, cause);
    return error;
}

enum error call_check_span(const struct call *call, enum operand_name name, uint64_t region_bytes,
                           struct cause *cause) {
    uint64_t offset = call->operands[name].offset, span = shape_span(call_shape(call, name));
    if (offset % sizeof(double) != 0)
        return FAIL(cause, ERROR_INVALID, "%c is at offset %" PRIu64 ", not a multiple of 8 bytes",
                    operand_letter(name), offset);
    if (offset > region_bytes || span > region_bytes - offset)
        return FAIL(cause, ERROR_NOT_SHARED,
                    "%c spans %" PRIu64 " bytes from offset %" PRIu64
                    ", but its region has %" PRIu64 " bytes",
                    operand_letter(name), span, offset, region_bytes);
    return ERROR_OK;
}
