/* A stand-in BLAS called NAME, with integers of type INTEGER. Its DGEMM computes nothing, and says
 * what it was given. With NO_DSCAL, nothing tells its width. */
#include <stdint.h>
#include <stdio.h>

#ifndef NO_DSCAL
void dscal_(const INTEGER *n, const double *alpha, double *x, const INTEGER *step) {
    for (INTEGER i = 0; i < *n; i++)
        x[i * *step] *= *alpha;
}
#endif

void dgemm_(const char *transa, const char *transb, const INTEGER *m, const INTEGER *n,
            const INTEGER *k, const double *alpha, const double *a, const INTEGER *lda,
            const double *b, const INTEGER *ldb, const double *beta, double *c, const INTEGER *ldc,
            size_t transa_length, size_t transb_length) {
    (void)alpha, (void)a, (void)lda, (void)b, (void)ldb, (void)beta, (void)ldc;
    *c = 0;
    if (*m == 1 && *n == 1 && *k == 1)
        printf("%s:%.*s,%.*s ", NAME, (int)transa_length, transa, (int)transb_length, transb);
}

/* As MKL spells it. */
__typeof__(dgemm_) DGEMM __attribute__((alias("dgemm_")));

#ifdef SAY_UNLOADED
__attribute__((destructor)) static void say_unloaded(void) {
    printf("%s-unloaded ", NAME);
}
#endif
