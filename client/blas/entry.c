/* The names that programs call. The path of a small call ends in this file. */
#include "client/blas/dispatch.h"

#define EXPORT __attribute__((visibility("default")))
/* Looking at a small call must cost no more than a few nanoseconds. */
#define INLINE static inline __attribute__((always_inline))

INLINE int64_t by_value(const struct local *local, int64_t slot) {
    return local->wide ? slot : (int32_t)slot;
}

INLINE int64_t by_address(const struct local *local, const void *address) {
    return local->wide ? *(const int64_t *)address : *(const int32_t *)address;
}

INLINE bool is_small(double factor, int64_t m, int64_t n, int64_t k) {
    return factor * (double)m * (double)n * (double)k <
           atomic_load_explicit(&dispatch_threshold, memory_order_relaxed);
}

/* `first` for the first of `letters` and so on, in either case and any locale; else 0. */
static unsigned flag(const char *given, const char *letters, unsigned first) {
    for (unsigned i = 0; letters[i]; i++)
        if ((*given & ~0x20) == letters[i])
            return first + i;
    return 0;
}

/* Callers written in C pass no string lengths, so none is taken, and the BLAS is given its own. */
INLINE void fortran_dgemm(struct local *local, const char *transa, const char *transb,
                          const void *m, const void *n, const void *k, const double *alpha,
                          const double *a, const void *lda, const double *b, const void *ldb,
                          const double *beta, double *c, const void *ldc) {
    if (is_small(2, by_address(local, m), by_address(local, n), by_address(local, k)) ||
        !dispatch(local, &(struct call){.routine = ROUTINE_DGEMM,
                                        .layout = DGEMMC_COL_MAJOR,
                                        .transa = flag(transa, "NTC", DGEMMC_NO_TRANS),
                                        .transb = flag(transb, "NTC", DGEMMC_NO_TRANS),
                                        .m = by_address(local, m),
                                        .n = by_address(local, n),
                                        .k = by_address(local, k),
                                        .alpha = *alpha,
                                        .a = a,
                                        .lda = by_address(local, lda),
                                        .b = b,
                                        .ldb = by_address(local, ldb),
                                        .beta = *beta,
                                        .c = c,
                                        .ldc = by_address(local, ldc)}))
        local->fortran_dgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, 1, 1);
}

INLINE void fortran_dtrsm(struct local *local, const char *side, const char *uplo,
                          const char *transa, const char *diag, const void *m, const void *n,
                          const double *alpha, const double *a, const void *lda, double *b,
                          const void *ldb) {
    int64_t order = by_address(local, (*side & ~0x20) == 'L' ? m : n);
    if (is_small(1, by_address(local, m), by_address(local, n), order) ||
        !dispatch(local, &(struct call){.routine = ROUTINE_DTRSM,
                                        .layout = DGEMMC_COL_MAJOR,
                                        .side = flag(side, "LR", DGEMMC_LEFT),
                                        .uplo = flag(uplo, "UL", DGEMMC_UPPER),
                                        .transa = flag(transa, "NTC", DGEMMC_NO_TRANS),
                                        .diag = flag(diag, "NU", DGEMMC_NON_UNIT),
                                        .m = by_address(local, m),
                                        .n = by_address(local, n),
                                        .k = order,
                                        .alpha = *alpha,
                                        .a = a,
                                        .lda = by_address(local, lda),
                                        .c = b,
                                        .ldc = by_address(local, ldb)}))
        local->fortran_dtrsm(side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb, 1, 1, 1, 1);
}

INLINE void c_dgemm(struct local *local, unsigned layout, unsigned transa, unsigned transb,
                    int64_t m, int64_t n, int64_t k, double alpha, const double *a, int64_t lda,
                    const double *b, int64_t ldb, double beta, double *c, int64_t ldc) {
    if (is_small(2, by_value(local, m), by_value(local, n), by_value(local, k)) ||
        !dispatch(local, &(struct call){.routine = ROUTINE_DGEMM,
                                        .layout = layout,
                                        .transa = transa,
                                        .transb = transb,
                                        .m = by_value(local, m),
                                        .n = by_value(local, n),
                                        .k = by_value(local, k),
                                        .alpha = alpha,
                                        .a = a,
                                        .lda = by_value(local, lda),
                                        .b = b,
                                        .ldb = by_value(local, ldb),
                                        .beta = beta,
                                        .c = c,
                                        .ldc = by_value(local, ldc)}))
        local->cblas_dgemm(layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

INLINE void c_dtrsm(struct local *local, unsigned layout, unsigned side, unsigned uplo,
                    unsigned transa, unsigned diag, int64_t m, int64_t n, double alpha,
                    const double *a, int64_t lda, double *b, int64_t ldb) {
    int64_t order = by_value(local, side == DGEMMC_LEFT ? m : n);
    if (is_small(1, by_value(local, m), by_value(local, n), order) ||
        !dispatch(local, &(struct call){.routine = ROUTINE_DTRSM,
                                        .layout = layout,
                                        .side = side,
                                        .uplo = uplo,
                                        .transa = transa,
                                        .diag = diag,
                                        .m = by_value(local, m),
                                        .n = by_value(local, n),
                                        .k = order,
                                        .alpha = alpha,
                                        .a = a,
                                        .lda = by_value(local, lda),
                                        .c = b,
                                        .ldc = by_value(local, ldb)}))
        local->cblas_dtrsm(layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);
}

#define DECLARE_LOCAL(name, fortran, wide)                                                         \
    static struct symbol symbol = {#name, fortran, wide, NULL};                                    \
    struct local *local = local_find(&symbol, __builtin_return_address(0))

/* Defines the four routines of one naming scheme. `wide` if the names promise 64-bit integers. */
#define FAMILY(dgemm, dtrsm, cblas_dgemm, cblas_dtrsm, wide)                                       \
    EXPORT void dgemm(const char *transa, const char *transb, const void *m, const void *n,        \
                      const void *k, const double *alpha, const double *a, const void *lda,        \
                      const double *b, const void *ldb, const double *beta, double *c,             \
                      const void *ldc) {                                                           \
        DECLARE_LOCAL(dgemm, true, wide);                                                          \
        fortran_dgemm(local, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);        \
    }                                                                                              \
    EXPORT void dtrsm(const char *side, const char *uplo, const char *transa, const char *diag,    \
                      const void *m, const void *n, const double *alpha, const double *a,          \
                      const void *lda, double *b, const void *ldb) {                               \
        DECLARE_LOCAL(dtrsm, true, wide);                                                          \
        fortran_dtrsm(local, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);               \
    }                                                                                              \
    EXPORT void cblas_dgemm(unsigned layout, unsigned transa, unsigned transb, int64_t m,          \
                            int64_t n, int64_t k, double alpha, const double *a, int64_t lda,      \
                            const double *b, int64_t ldb, double beta, double *c, int64_t ldc) {   \
        DECLARE_LOCAL(cblas_dgemm, false, wide);                                                   \
        c_dgemm(local, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);      \
    }                                                                                              \
    EXPORT void cblas_dtrsm(unsigned layout, unsigned side, unsigned uplo, unsigned transa,        \
                            unsigned diag, int64_t m, int64_t n, double alpha, const double *a,    \
                            int64_t lda, double *b, int64_t ldb) {                                 \
        DECLARE_LOCAL(cblas_dtrsm, false, wide);                                                   \
        c_dtrsm(local, layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);             \
    }

FAMILY(dgemm_, dtrsm_, cblas_dgemm, cblas_dtrsm, false)
/* OpenBLAS with 64-bit integers, as in the wheels of numpy 1. */
FAMILY(dgemm_64_, dtrsm_64_, cblas_dgemm64_, cblas_dtrsm64_, true)
/* The wheels of scipy. */
FAMILY(scipy_dgemm_, scipy_dtrsm_, scipy_cblas_dgemm, scipy_cblas_dtrsm, false)
/* The wheels of numpy 2. */
FAMILY(scipy_dgemm_64_, scipy_dtrsm_64_, scipy_cblas_dgemm64_, scipy_cblas_dtrsm64_, true)
