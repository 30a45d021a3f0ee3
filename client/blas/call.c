#include "client/blas/call.h"

static bool is_transpose(unsigned flag) {
    return flag >= DGEMMC_NO_TRANS && flag <= DGEMMC_CONJ_TRANS;
}

/* Whether the columns of op(X) are contiguous in memory. */
static bool by_columns(const struct call *call, unsigned transpose) {
    return (call->layout == DGEMMC_COL_MAJOR) == (transpose == DGEMMC_NO_TRANS);
}

static bool fits(const struct call *call, unsigned transpose, int64_t rows, int64_t cols,
                 int64_t ld) {
    return ld >= 1 && ld >= (by_columns(call, transpose) ? rows : cols);
}

bool call_valid(const struct call *call) {
    if ((call->layout != DGEMMC_ROW_MAJOR && call->layout != DGEMMC_COL_MAJOR) ||
        !is_transpose(call->transa) || call->m < 0 || call->n < 0 || call->k < 0 ||
        !fits(call, DGEMMC_NO_TRANS, call->m, call->n, call->ldc))
        return false;
    if (call->routine == ROUTINE_DGEMM)
        return is_transpose(call->transb) &&
               fits(call, call->transa, call->m, call->k, call->lda) &&
               fits(call, call->transb, call->k, call->n, call->ldb);
    return (call->side == DGEMMC_LEFT || call->side == DGEMMC_RIGHT) &&
           (call->uplo == DGEMMC_UPPER || call->uplo == DGEMMC_LOWER) &&
           (call->diag == DGEMMC_UNIT || call->diag == DGEMMC_NON_UNIT) &&
           fits(call, call->transa, call->k, call->k, call->lda);
}

double call_flops(const struct call *call) {
    double volume = (double)call->m * (double)call->n * (double)call->k;
    return call->routine == ROUTINE_DGEMM ? 2 * volume : volume;
}

static bool splits_along_n(const struct call *call) {
    return call->routine == ROUTINE_DGEMM ? call->layout == DGEMMC_COL_MAJOR
                                          : call->side == DGEMMC_LEFT;
}

int64_t call_columns(const struct call *call) {
    return splits_along_n(call) ? call->n : call->m;
}

/* Elements from one column of op(X) to the next if `along_n`, else from one row to the next. */
static int64_t stride(const struct call *call, bool along_n, unsigned transpose, int64_t ld) {
    return by_columns(call, transpose) == along_n ? ld : 1;
}

struct call call_part(const struct call *call, int64_t first, int64_t end) {
    struct call part = *call;
    bool along_n = splits_along_n(call);
    *(along_n ? &part.n : &part.m) = end - first;
    part.c += first * stride(call, along_n, DGEMMC_NO_TRANS, call->ldc);
    /* Operands that are never read may be null. */
    if (call->routine == ROUTINE_DTRSM || call->alpha == 0 || call->k == 0)
        return part;
    if (along_n)
        part.b += first * stride(call, along_n, call->transb, call->ldb);
    else
        part.a += first * stride(call, along_n, call->transa, call->lda);
    return part;
}
