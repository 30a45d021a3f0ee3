/* A stand-in BLAS with integers of type INTEGER, whose DGEMM only says that it was called. */
#include <stdint.h>
#include <stdio.h>

void dscal_(const INTEGER *n, const double *alpha, double *x, const INTEGER *step) {
    for (INTEGER i = 0; i < *n; i++)
        x[i * *step] *= *alpha;
}

void dgemm_(const char *transa, const char *transb, const INTEGER *m) {
    printf("%zu-bit BLAS: %c %c %lld\n", 8 * sizeof *m, *transa, *transb, (long long)*m);
}
