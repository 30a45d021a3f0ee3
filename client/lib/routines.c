/* DGEMM and DTRSM, blocking and submitted. */
#include "client/lib/routines.h"

#include "client/lib/job.h"
#include "client/lib/stager.h"

static struct operand operand(const void *data, int64_t ld) {
    return (struct operand){.ld = ld, .data = (void *)data};
}

static struct call gemm(enum dgemmc_layout layout, enum dgemmc_transpose transa,
                        enum dgemmc_transpose transb, int64_t m, int64_t n, int64_t k, double alpha,
                        const double *a, int64_t lda, const double *b, int64_t ldb, double beta,
                        double *c, int64_t ldc) {
    return (struct call){
        ROUTINE_GEMM, layout,
        transa,       transb,
        .m = m,       .n = n,
        .k = k,       .alpha = alpha,
        .beta = beta, .operands = {operand(a, lda), operand(b, ldb), operand(c, ldc)}};
}

static struct call trsm(enum dgemmc_layout layout, enum dgemmc_side side, enum dgemmc_uplo uplo,
                        enum dgemmc_transpose transa, enum dgemmc_diag diag, int64_t m, int64_t n,
                        double alpha, const double *a, int64_t lda, double *b, int64_t ldb) {
    return (struct call){ROUTINE_TRSM,   layout,
                         transa,         .side = side,
                         .uplo = uplo,   .diag = diag,
                         .m = m,         .n = n,
                         .alpha = alpha, .operands = {operand(a, lda), operand(b, ldb)}};
}

static enum error enter(struct dgemmc_client *client, struct invocation *invocation,
                        const struct dgemmc_options *options) {
    enum error error = invocation_check(invocation, options);
    if (!error)
        error = jobs_check_owner(client, &invocation->options);
    return error ? error : client_enter(client);
}

enum dgemmc_error routine_run(struct dgemmc_client *client, const struct call *call,
                              const struct dgemmc_options *options) {
    struct invocation invocation = {.call = *call};
    struct dgemmc_outcome outcome = {0};
    enum error error = enter(client, &invocation, options);
    if (!error) {
        error = stager_call(client, &invocation, &outcome);
        client_leave(client, error);
    }
    outcome_publish(invocation.options.outcome, outcome);
    return published(error);
}

static enum dgemmc_error submit(struct dgemmc_client *client, struct call call,
                                const struct dgemmc_options *options, struct dgemmc_job **job) {
    if (!job)
        return published(REPORT(ERROR_INVALID, "the place for the job is NULL"));
    /* `after` may point at `job`, so that is not cleared until it has been read. */
    struct dgemmc_job *submitted = NULL;
    struct invocation invocation = {.call = call};
    enum error error = enter(client, &invocation, options);
    if (!error) {
        error = job_submit(client, &invocation, &submitted);
        client_leave(client, error);
    }
    *job = submitted;
    return published(error);
}

enum dgemmc_error dgemmc_dgemm(struct dgemmc_client *client, enum dgemmc_layout layout,
                               enum dgemmc_transpose transa, enum dgemmc_transpose transb,
                               int64_t m, int64_t n, int64_t k, double alpha, const double *a,
                               int64_t lda, const double *b, int64_t ldb, double beta, double *c,
                               int64_t ldc, const struct dgemmc_options *options) {
    const struct call call =
        gemm(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    return routine_run(client, &call, options);
}

enum dgemmc_error dgemmc_dtrsm(struct dgemmc_client *client, enum dgemmc_layout layout,
                               enum dgemmc_side side, enum dgemmc_uplo uplo,
                               enum dgemmc_transpose transa, enum dgemmc_diag diag, int64_t m,
                               int64_t n, double alpha, const double *a, int64_t lda, double *b,
                               int64_t ldb, const struct dgemmc_options *options) {
    const struct call call = trsm(layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);
    return routine_run(client, &call, options);
}

enum dgemmc_error dgemmc_dgemm_submit(struct dgemmc_client *client, enum dgemmc_layout layout,
                                      enum dgemmc_transpose transa, enum dgemmc_transpose transb,
                                      int64_t m, int64_t n, int64_t k, double alpha,
                                      const double *a, int64_t lda, const double *b, int64_t ldb,
                                      double beta, double *c, int64_t ldc,
                                      const struct dgemmc_options *options,
                                      struct dgemmc_job **job) {
    return submit(client,
                  gemm(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),
                  options, job);
}

enum dgemmc_error
dgemmc_dtrsm_submit(struct dgemmc_client *client, enum dgemmc_layout layout, enum dgemmc_side side,
                    enum dgemmc_uplo uplo, enum dgemmc_transpose transa, enum dgemmc_diag diag,
                    int64_t m, int64_t n, double alpha, const double *a, int64_t lda, double *b,
                    int64_t ldb, const struct dgemmc_options *options, struct dgemmc_job **job) {
    return submit(client, trsm(layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb),
                  options, job);
}
