/* The routines of dgemmclient.h. Each only gathers its arguments, and the compiler checks it
 * against its declaration there. */
#include "client/lib/routines.h"

typedef const void *by_address;

#define ADDRESS(value) _Generic(value, by_address : (value), default : &(value))
#define OPERAND(name, matrix, leading)                                                             \
    .call.operands[name] = {.ld = (leading), .data = (void *)(matrix)}

/* For each list of arguments: how it is declared, and where a struct native_call keeps it. Types
 * and lists cannot stand in parentheses. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GEMM_PARAMETERS(Element, Alpha, Beta)                                                      \
    enum dgemmc_transpose transa, enum dgemmc_transpose transb, int64_t m, int64_t n, int64_t k,   \
        Alpha alpha, const Element *a, int64_t lda, const Element *b, int64_t ldb, Beta beta,      \
        Element *c, int64_t ldc
#define GEMM_MEMBERS                                                                               \
    .call.transa = transa, .call.transb = transb, .call.m = m, .call.n = n, .call.k = k,           \
    .alpha = ADDRESS(alpha), OPERAND(OPERAND_A, a, lda), OPERAND(OPERAND_B, b, ldb),               \
    .beta = ADDRESS(beta), OPERAND(OPERAND_C, c, ldc)

#define GEMMT_PARAMETERS(Element, Alpha, Beta)                                                     \
    enum dgemmc_uplo uplo, enum dgemmc_transpose transa, enum dgemmc_transpose transb, int64_t n,  \
        int64_t k, Alpha alpha, const Element *a, int64_t lda, const Element *b, int64_t ldb,      \
        Beta beta, Element *c, int64_t ldc
#define GEMMT_MEMBERS                                                                              \
    .call.uplo = uplo, .call.transa = transa, .call.transb = transb, .call.n = n, .call.k = k,     \
    .alpha = ADDRESS(alpha), OPERAND(OPERAND_A, a, lda), OPERAND(OPERAND_B, b, ldb),               \
    .beta = ADDRESS(beta), OPERAND(OPERAND_C, c, ldc)

#define TRSM_PARAMETERS(Element, Alpha)                                                            \
    enum dgemmc_side side, enum dgemmc_uplo uplo, enum dgemmc_transpose transa,                    \
        enum dgemmc_diag diag, int64_t m, int64_t n, Alpha alpha, const Element *a, int64_t lda,   \
        Element *b, int64_t ldb
#define TRSM_MEMBERS                                                                               \
    .call.side = side, .call.uplo = uplo, .call.transa = transa, .call.diag = diag, .call.m = m,   \
    .call.n = n, .alpha = ADDRESS(alpha), OPERAND(OPERAND_A, a, lda), OPERAND(OPERAND_B, b, ldb)

#define SYMM_PARAMETERS(Element, Alpha, Beta)                                                      \
    enum dgemmc_side side, enum dgemmc_uplo uplo, int64_t m, int64_t n, Alpha alpha,               \
        const Element *a, int64_t lda, const Element *b, int64_t ldb, Beta beta, Element *c,       \
        int64_t ldc
#define SYMM_MEMBERS                                                                               \
    .call.side = side, .call.uplo = uplo, .call.m = m, .call.n = n, .alpha = ADDRESS(alpha),       \
    OPERAND(OPERAND_A, a, lda), OPERAND(OPERAND_B, b, ldb), .beta = ADDRESS(beta),                 \
    OPERAND(OPERAND_C, c, ldc)

#define SYRK_PARAMETERS(Element, Alpha, Beta)                                                      \
    enum dgemmc_uplo uplo, enum dgemmc_transpose trans, int64_t n, int64_t k, Alpha alpha,         \
        const Element *a, int64_t lda, Beta beta, Element *c, int64_t ldc
#define SYRK_MEMBERS                                                                               \
    .call.uplo = uplo, .call.transa = trans, .call.n = n, .call.k = k, .alpha = ADDRESS(alpha),    \
    OPERAND(OPERAND_A, a, lda), .beta = ADDRESS(beta), OPERAND(OPERAND_C, c, ldc)

#define SYR2K_PARAMETERS(Element, Alpha, Beta)                                                     \
    enum dgemmc_uplo uplo, enum dgemmc_transpose trans, int64_t n, int64_t k, Alpha alpha,         \
        const Element *a, int64_t lda, const Element *b, int64_t ldb, Beta beta, Element *c,       \
        int64_t ldc
#define SYR2K_MEMBERS                                                                              \
    .call.uplo = uplo, .call.transa = trans, .call.n = n, .call.k = k, .alpha = ADDRESS(alpha),    \
    OPERAND(OPERAND_A, a, lda), OPERAND(OPERAND_B, b, ldb), .beta = ADDRESS(beta),                 \
    OPERAND(OPERAND_C, c, ldc)

#define DEFINE(blocking, submitting, routine_id, element_id, members, parameters)                  \
    enum dgemmc_error blocking(struct dgemmc_client *client, enum dgemmc_layout layout,            \
                               parameters, const struct dgemmc_options *options) {                 \
        const struct native_call native = {.call.routine = routine_id,                             \
                                           .call.element = element_id,                             \
                                           .call.layout = layout,                                  \
                                           members};                                               \
        return native_run(client, &native, options);                                               \
    }                                                                                              \
    enum dgemmc_error submitting(struct dgemmc_client *client, enum dgemmc_layout layout,          \
                                 parameters, const struct dgemmc_options *options,                 \
                                 struct dgemmc_job **job) {                                        \
        const struct native_call native = {.call.routine = routine_id,                             \
                                           .call.element = element_id,                             \
                                           .call.layout = layout,                                  \
                                           members};                                               \
        return native_submit(client, &native, options, job);                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE(dgemmc_sgemm, dgemmc_sgemm_submit, ROUTINE_GEMM, ELEMENT_FLOAT, GEMM_MEMBERS,
       GEMM_PARAMETERS(float, float, float))
DEFINE(dgemmc_dgemm, dgemmc_dgemm_submit, ROUTINE_GEMM, ELEMENT_DOUBLE, GEMM_MEMBERS,
       GEMM_PARAMETERS(double, double, double))
DEFINE(dgemmc_cgemm, dgemmc_cgemm_submit, ROUTINE_GEMM, ELEMENT_FLOAT_COMPLEX, GEMM_MEMBERS,
       GEMM_PARAMETERS(void, by_address, by_address))
DEFINE(dgemmc_zgemm, dgemmc_zgemm_submit, ROUTINE_GEMM, ELEMENT_DOUBLE_COMPLEX, GEMM_MEMBERS,
       GEMM_PARAMETERS(void, by_address, by_address))

DEFINE(dgemmc_sgemmt, dgemmc_sgemmt_submit, ROUTINE_GEMMT, ELEMENT_FLOAT, GEMMT_MEMBERS,
       GEMMT_PARAMETERS(float, float, float))
DEFINE(dgemmc_dgemmt, dgemmc_dgemmt_submit, ROUTINE_GEMMT, ELEMENT_DOUBLE, GEMMT_MEMBERS,
       GEMMT_PARAMETERS(double, double, double))
DEFINE(dgemmc_cgemmt, dgemmc_cgemmt_submit, ROUTINE_GEMMT, ELEMENT_FLOAT_COMPLEX, GEMMT_MEMBERS,
       GEMMT_PARAMETERS(void, by_address, by_address))
DEFINE(dgemmc_zgemmt, dgemmc_zgemmt_submit, ROUTINE_GEMMT, ELEMENT_DOUBLE_COMPLEX, GEMMT_MEMBERS,
       GEMMT_PARAMETERS(void, by_address, by_address))

DEFINE(dgemmc_strsm, dgemmc_strsm_submit, ROUTINE_TRSM, ELEMENT_FLOAT, TRSM_MEMBERS,
       TRSM_PARAMETERS(float, float))
DEFINE(dgemmc_dtrsm, dgemmc_dtrsm_submit, ROUTINE_TRSM, ELEMENT_DOUBLE, TRSM_MEMBERS,
       TRSM_PARAMETERS(double, double))
DEFINE(dgemmc_ctrsm, dgemmc_ctrsm_submit, ROUTINE_TRSM, ELEMENT_FLOAT_COMPLEX, TRSM_MEMBERS,
       TRSM_PARAMETERS(void, by_address))
DEFINE(dgemmc_ztrsm, dgemmc_ztrsm_submit, ROUTINE_TRSM, ELEMENT_DOUBLE_COMPLEX, TRSM_MEMBERS,
       TRSM_PARAMETERS(void, by_address))

DEFINE(dgemmc_strmm, dgemmc_strmm_submit, ROUTINE_TRMM, ELEMENT_FLOAT, TRSM_MEMBERS,
       TRSM_PARAMETERS(float, float))
DEFINE(dgemmc_dtrmm, dgemmc_dtrmm_submit, ROUTINE_TRMM, ELEMENT_DOUBLE, TRSM_MEMBERS,
       TRSM_PARAMETERS(double, double))
DEFINE(dgemmc_ctrmm, dgemmc_ctrmm_submit, ROUTINE_TRMM, ELEMENT_FLOAT_COMPLEX, TRSM_MEMBERS,
       TRSM_PARAMETERS(void, by_address))
DEFINE(dgemmc_ztrmm, dgemmc_ztrmm_submit, ROUTINE_TRMM, ELEMENT_DOUBLE_COMPLEX, TRSM_MEMBERS,
       TRSM_PARAMETERS(void, by_address))

DEFINE(dgemmc_ssymm, dgemmc_ssymm_submit, ROUTINE_SYMM, ELEMENT_FLOAT, SYMM_MEMBERS,
       SYMM_PARAMETERS(float, float, float))
DEFINE(dgemmc_dsymm, dgemmc_dsymm_submit, ROUTINE_SYMM, ELEMENT_DOUBLE, SYMM_MEMBERS,
       SYMM_PARAMETERS(double, double, double))
DEFINE(dgemmc_csymm, dgemmc_csymm_submit, ROUTINE_SYMM, ELEMENT_FLOAT_COMPLEX, SYMM_MEMBERS,
       SYMM_PARAMETERS(void, by_address, by_address))
DEFINE(dgemmc_zsymm, dgemmc_zsymm_submit, ROUTINE_SYMM, ELEMENT_DOUBLE_COMPLEX, SYMM_MEMBERS,
       SYMM_PARAMETERS(void, by_address, by_address))

DEFINE(dgemmc_chemm, dgemmc_chemm_submit, ROUTINE_HEMM, ELEMENT_FLOAT_COMPLEX, SYMM_MEMBERS,
       SYMM_PARAMETERS(void, by_address, by_address))
DEFINE(dgemmc_zhemm, dgemmc_zhemm_submit, ROUTINE_HEMM, ELEMENT_DOUBLE_COMPLEX, SYMM_MEMBERS,
       SYMM_PARAMETERS(void, by_address, by_address))

DEFINE(dgemmc_ssyrk, dgemmc_ssyrk_submit, ROUTINE_SYRK, ELEMENT_FLOAT, SYRK_MEMBERS,
       SYRK_PARAMETERS(float, float, float))
DEFINE(dgemmc_dsyrk, dgemmc_dsyrk_submit, ROUTINE_SYRK, ELEMENT_DOUBLE, SYRK_MEMBERS,
       SYRK_PARAMETERS(double, double, double))
DEFINE(dgemmc_csyrk, dgemmc_csyrk_submit, ROUTINE_SYRK, ELEMENT_FLOAT_COMPLEX, SYRK_MEMBERS,
       SYRK_PARAMETERS(void, by_address, by_address))
DEFINE(dgemmc_zsyrk, dgemmc_zsyrk_submit, ROUTINE_SYRK, ELEMENT_DOUBLE_COMPLEX, SYRK_MEMBERS,
       SYRK_PARAMETERS(void, by_address, by_address))

DEFINE(dgemmc_cherk, dgemmc_cherk_submit, ROUTINE_HERK, ELEMENT_FLOAT_COMPLEX, SYRK_MEMBERS,
       SYRK_PARAMETERS(void, float, float))
DEFINE(dgemmc_zherk, dgemmc_zherk_submit, ROUTINE_HERK, ELEMENT_DOUBLE_COMPLEX, SYRK_MEMBERS,
       SYRK_PARAMETERS(void, double, double))

DEFINE(dgemmc_ssyr2k, dgemmc_ssyr2k_submit, ROUTINE_SYR2K, ELEMENT_FLOAT, SYR2K_MEMBERS,
       SYR2K_PARAMETERS(float, float, float))
DEFINE(dgemmc_dsyr2k, dgemmc_dsyr2k_submit, ROUTINE_SYR2K, ELEMENT_DOUBLE, SYR2K_MEMBERS,
       SYR2K_PARAMETERS(double, double, double))
DEFINE(dgemmc_csyr2k, dgemmc_csyr2k_submit, ROUTINE_SYR2K, ELEMENT_FLOAT_COMPLEX, SYR2K_MEMBERS,
       SYR2K_PARAMETERS(void, by_address, by_address))
DEFINE(dgemmc_zsyr2k, dgemmc_zsyr2k_submit, ROUTINE_SYR2K, ELEMENT_DOUBLE_COMPLEX, SYR2K_MEMBERS,
       SYR2K_PARAMETERS(void, by_address, by_address))

DEFINE(dgemmc_cher2k, dgemmc_cher2k_submit, ROUTINE_HER2K, ELEMENT_FLOAT_COMPLEX, SYR2K_MEMBERS,
       SYR2K_PARAMETERS(void, by_address, float))
DEFINE(dgemmc_zher2k, dgemmc_zher2k_submit, ROUTINE_HER2K, ELEMENT_DOUBLE_COMPLEX, SYR2K_MEMBERS,
       SYR2K_PARAMETERS(void, by_address, double))
