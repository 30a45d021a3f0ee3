#include "client/ctl/native.h"

#include <stdlib.h>

/* Each list of arguments, from the variables `client` and `call`. */
#define TRANSA ((enum dgemmc_transpose)call->transa)
#define TRANSB ((enum dgemmc_transpose)call->transb)
#define SIDE ((enum dgemmc_side)call->side)
#define UPLO ((enum dgemmc_uplo)call->uplo)
#define A call->operands[OPERAND_A].data, call->operands[OPERAND_A].ld
#define B call->operands[OPERAND_B].data, call->operands[OPERAND_B].ld
#define C call->operands[OPERAND_C].data, call->operands[OPERAND_C].ld
#define WITH(...) client, DGEMMC_COL_MAJOR, __VA_ARGS__, NULL

#define GEMM(one) WITH(TRANSA, TRANSB, call->m, call->n, call->k, one, A, B, one, C)
#define GEMMT(one) WITH(UPLO, TRANSA, TRANSB, call->n, call->k, one, A, B, one, C)
#define TRSM(one)                                                                                  \
    WITH(SIDE, UPLO, TRANSA, ((enum dgemmc_diag)call->diag), call->m, call->n, one, A, B)
#define SYMM(one) WITH(SIDE, UPLO, call->m, call->n, one, A, B, one, C)
#define SYRK(one) WITH(UPLO, TRANSA, call->n, call->k, one, A, one, C)
#define SYR2K(alpha, beta) WITH(UPLO, TRANSA, call->n, call->k, alpha, A, B, beta, C)

static enum dgemmc_error call_real(struct dgemmc_client *client, const struct call *call,
                                   bool single) {
    switch (call->routine) {
    case ROUTINE_GEMM:
        return single ? dgemmc_sgemm(GEMM(1)) : dgemmc_dgemm(GEMM(1));
    case ROUTINE_GEMMT:
        return single ? dgemmc_sgemmt(GEMMT(1)) : dgemmc_dgemmt(GEMMT(1));
    case ROUTINE_TRSM:
        return single ? dgemmc_strsm(TRSM(1)) : dgemmc_dtrsm(TRSM(1));
    case ROUTINE_TRMM:
        return single ? dgemmc_strmm(TRSM(1)) : dgemmc_dtrmm(TRSM(1));
    case ROUTINE_SYMM:
        return single ? dgemmc_ssymm(SYMM(1)) : dgemmc_dsymm(SYMM(1));
    case ROUTINE_SYRK:
        return single ? dgemmc_ssyrk(SYRK(1)) : dgemmc_dsyrk(SYRK(1));
    case ROUTINE_SYR2K:
        return single ? dgemmc_ssyr2k(SYR2K(1, 1)) : dgemmc_dsyr2k(SYR2K(1, 1));
    default:
        abort();
    }
}

static enum dgemmc_error call_complex(struct dgemmc_client *client, const struct call *call,
                                      bool single) {
    static const float floats[2] = {1, 0};
    static const double doubles[2] = {1, 0};
    switch (call->routine) {
    case ROUTINE_GEMM:
        return single ? dgemmc_cgemm(GEMM(floats)) : dgemmc_zgemm(GEMM(doubles));
    case ROUTINE_GEMMT:
        return single ? dgemmc_cgemmt(GEMMT(floats)) : dgemmc_zgemmt(GEMMT(doubles));
    case ROUTINE_TRSM:
        return single ? dgemmc_ctrsm(TRSM(floats)) : dgemmc_ztrsm(TRSM(doubles));
    case ROUTINE_TRMM:
        return single ? dgemmc_ctrmm(TRSM(floats)) : dgemmc_ztrmm(TRSM(doubles));
    case ROUTINE_SYMM:
        return single ? dgemmc_csymm(SYMM(floats)) : dgemmc_zsymm(SYMM(doubles));
    case ROUTINE_HEMM:
        return single ? dgemmc_chemm(SYMM(floats)) : dgemmc_zhemm(SYMM(doubles));
    case ROUTINE_SYRK:
        return single ? dgemmc_csyrk(SYRK(floats)) : dgemmc_zsyrk(SYRK(doubles));
    case ROUTINE_HERK:
        return single ? dgemmc_cherk(SYRK(1)) : dgemmc_zherk(SYRK(1));
    case ROUTINE_SYR2K:
        return single ? dgemmc_csyr2k(SYR2K(floats, floats))
                      : dgemmc_zsyr2k(SYR2K(doubles, doubles));
    case ROUTINE_HER2K:
        return single ? dgemmc_cher2k(SYR2K(floats, 1)) : dgemmc_zher2k(SYR2K(doubles, 1));
    default:
        abort();
    }
}

enum dgemmc_error native_call(struct dgemmc_client *client, const struct call *call) {
    const enum element element = (enum element)call->element;
    return (element_is_complex(element) ? call_complex : call_real)(client, call,
                                                                    element_is_single(element));
}
