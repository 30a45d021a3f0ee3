/* The public function for each routine. */
#include "tests/system/support/operation.h"

#define MATRIX(which) o->matrices[which].data, o->matrices[which].ld
#define LIKE_GEMM(alpha, beta)                                                                     \
    o->transa, o->transb, o->m, o->n, o->k, alpha, MATRIX(MATRIX_A), MATRIX(MATRIX_B), beta,       \
        MATRIX(MATRIX_C)
#define LIKE_GEMMT(alpha, beta)                                                                    \
    o->uplo, o->transa, o->transb, o->n, o->k, alpha, MATRIX(MATRIX_A), MATRIX(MATRIX_B), beta,    \
        MATRIX(MATRIX_C)
#define LIKE_SYMM(alpha, beta)                                                                     \
    o->side, o->uplo, o->m, o->n, alpha, MATRIX(MATRIX_A), MATRIX(MATRIX_B), beta, MATRIX(MATRIX_C)
#define LIKE_SYRK(alpha, beta)                                                                     \
    o->uplo, o->transa, o->n, o->k, alpha, MATRIX(MATRIX_A), beta, MATRIX(MATRIX_C)
#define LIKE_SYR2K(alpha, beta)                                                                    \
    o->uplo, o->transa, o->n, o->k, alpha, MATRIX(MATRIX_A), MATRIX(MATRIX_B), beta,               \
        MATRIX(MATRIX_C)
#define LIKE_TRSM(alpha)                                                                           \
    o->side, o->uplo, o->transa, o->diag, o->m, o->n, alpha, MATRIX(MATRIX_A), MATRIX(MATRIX_C)

#define CALL(blocking, submit, arguments)                                                          \
    (job ? submit(client, o->layout, arguments, options, job)                                      \
         : blocking(client, o->layout, arguments, options))

static enum dgemmc_error call_single(struct dgemmc_client *client, const struct operation *o,
                                     const struct dgemmc_options *options,
                                     struct dgemmc_job **job) {
    const float alpha = (float)o->alpha.re, beta = (float)o->beta.re;
    switch (o->blas->family) {
    case GEMM:
        return CALL(dgemmc_sgemm, dgemmc_sgemm_submit, LIKE_GEMM(alpha, beta));
    case GEMMT:
        return CALL(dgemmc_sgemmt, dgemmc_sgemmt_submit, LIKE_GEMMT(alpha, beta));
    case SYMM:
        return CALL(dgemmc_ssymm, dgemmc_ssymm_submit, LIKE_SYMM(alpha, beta));
    case SYRK:
        return CALL(dgemmc_ssyrk, dgemmc_ssyrk_submit, LIKE_SYRK(alpha, beta));
    case SYR2K:
        return CALL(dgemmc_ssyr2k, dgemmc_ssyr2k_submit, LIKE_SYR2K(alpha, beta));
    case TRMM:
        return CALL(dgemmc_strmm, dgemmc_strmm_submit, LIKE_TRSM(alpha));
    default:
        return CALL(dgemmc_strsm, dgemmc_strsm_submit, LIKE_TRSM(alpha));
    }
}

static enum dgemmc_error call_double(struct dgemmc_client *client, const struct operation *o,
                                     const struct dgemmc_options *options,
                                     struct dgemmc_job **job) {
    const double alpha = o->alpha.re, beta = o->beta.re;
    switch (o->blas->family) {
    case GEMM:
        return CALL(dgemmc_dgemm, dgemmc_dgemm_submit, LIKE_GEMM(alpha, beta));
    case GEMMT:
        return CALL(dgemmc_dgemmt, dgemmc_dgemmt_submit, LIKE_GEMMT(alpha, beta));
    case SYMM:
        return CALL(dgemmc_dsymm, dgemmc_dsymm_submit, LIKE_SYMM(alpha, beta));
    case SYRK:
        return CALL(dgemmc_dsyrk, dgemmc_dsyrk_submit, LIKE_SYRK(alpha, beta));
    case SYR2K:
        return CALL(dgemmc_dsyr2k, dgemmc_dsyr2k_submit, LIKE_SYR2K(alpha, beta));
    case TRMM:
        return CALL(dgemmc_dtrmm, dgemmc_dtrmm_submit, LIKE_TRSM(alpha));
    default:
        return CALL(dgemmc_dtrsm, dgemmc_dtrsm_submit, LIKE_TRSM(alpha));
    }
}

static enum dgemmc_error call_single_complex(struct dgemmc_client *client,
                                             const struct operation *o,
                                             const struct dgemmc_options *options,
                                             struct dgemmc_job **job) {
    const float alpha[] = {(float)o->alpha.re, (float)o->alpha.im};
    const float beta[] = {(float)o->beta.re, (float)o->beta.im};
    switch (o->blas->family) {
    case GEMM:
        return CALL(dgemmc_cgemm, dgemmc_cgemm_submit, LIKE_GEMM(alpha, beta));
    case GEMMT:
        return CALL(dgemmc_cgemmt, dgemmc_cgemmt_submit, LIKE_GEMMT(alpha, beta));
    case SYMM:
        return CALL(dgemmc_csymm, dgemmc_csymm_submit, LIKE_SYMM(alpha, beta));
    case HEMM:
        return CALL(dgemmc_chemm, dgemmc_chemm_submit, LIKE_SYMM(alpha, beta));
    case SYRK:
        return CALL(dgemmc_csyrk, dgemmc_csyrk_submit, LIKE_SYRK(alpha, beta));
    case HERK:
        return CALL(dgemmc_cherk, dgemmc_cherk_submit, LIKE_SYRK(alpha[0], beta[0]));
    case SYR2K:
        return CALL(dgemmc_csyr2k, dgemmc_csyr2k_submit, LIKE_SYR2K(alpha, beta));
    case HER2K:
        return CALL(dgemmc_cher2k, dgemmc_cher2k_submit, LIKE_SYR2K(alpha, beta[0]));
    case TRMM:
        return CALL(dgemmc_ctrmm, dgemmc_ctrmm_submit, LIKE_TRSM(alpha));
    default:
        return CALL(dgemmc_ctrsm, dgemmc_ctrsm_submit, LIKE_TRSM(alpha));
    }
}

static enum dgemmc_error call_double_complex(struct dgemmc_client *client,
                                             const struct operation *o,
                                             const struct dgemmc_options *options,
                                             struct dgemmc_job **job) {
    const double alpha[] = {o->alpha.re, o->alpha.im}, beta[] = {o->beta.re, o->beta.im};
    switch (o->blas->family) {
    case GEMM:
        return CALL(dgemmc_zgemm, dgemmc_zgemm_submit, LIKE_GEMM(alpha, beta));
    case GEMMT:
        return CALL(dgemmc_zgemmt, dgemmc_zgemmt_submit, LIKE_GEMMT(alpha, beta));
    case SYMM:
        return CALL(dgemmc_zsymm, dgemmc_zsymm_submit, LIKE_SYMM(alpha, beta));
    case HEMM:
        return CALL(dgemmc_zhemm, dgemmc_zhemm_submit, LIKE_SYMM(alpha, beta));
    case SYRK:
        return CALL(dgemmc_zsyrk, dgemmc_zsyrk_submit, LIKE_SYRK(alpha, beta));
    case HERK:
        return CALL(dgemmc_zherk, dgemmc_zherk_submit, LIKE_SYRK(alpha[0], beta[0]));
    case SYR2K:
        return CALL(dgemmc_zsyr2k, dgemmc_zsyr2k_submit, LIKE_SYR2K(alpha, beta));
    case HER2K:
        return CALL(dgemmc_zher2k, dgemmc_zher2k_submit, LIKE_SYR2K(alpha, beta[0]));
    case TRMM:
        return CALL(dgemmc_ztrmm, dgemmc_ztrmm_submit, LIKE_TRSM(alpha));
    default:
        return CALL(dgemmc_ztrsm, dgemmc_ztrsm_submit, LIKE_TRSM(alpha));
    }
}

enum dgemmc_error operation_call(struct dgemmc_client *client, const struct operation *operation,
                                 const struct dgemmc_options *options, struct dgemmc_job **job) {
    const char type = operation->blas->name[0];
    if (type_parts(type) == 1)
        return (type == 's' ? call_single : call_double)(client, operation, options, job);
    return (type == 'c' ? call_single_complex : call_double_complex)(client, operation, options,
                                                                     job);
}

enum dgemmc_error array_hold(const struct array *a, struct dgemmc_hold **hold) {
    switch (a->type) {
    case 's':
        return dgemmc_shold(a->client, a->layout, a->rows, a->cols, a->data, a->ld, hold);
    case 'c':
        return dgemmc_chold(a->client, a->layout, a->rows, a->cols, a->data, a->ld, hold);
    case 'z':
        return dgemmc_zhold(a->client, a->layout, a->rows, a->cols, a->data, a->ld, hold);
    default:
        return dgemmc_hold(a->client, a->layout, a->rows, a->cols, a->data, a->ld, hold);
    }
}
