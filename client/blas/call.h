/* One DGEMM or DTRSM, whichever name it came in by. */
#ifndef DGEMMBLAS_CALL_H
#define DGEMMBLAS_CALL_H

#include <dgemmclient.h>
#include <stdbool.h>

/* The library's objects, which are linked in, have functions of these names for their own calls. */
#define call_columns blas_call_columns
#define call_flops blas_call_flops
#define call_part blas_call_part

enum routine { ROUTINE_DGEMM, ROUTINE_DTRSM, ROUTINE_COUNT };

/* The flags have CBLAS's values, or anything at all before call_valid(). The output is always `c`:
 * DTRSM has no `b`, and its `k` is the triangle's order. */
struct call {
    enum routine routine;
    unsigned layout, side, uplo, transa, transb, diag;
    int64_t m, n, k;
    double alpha, beta;
    const double *a, *b;
    double *c;
    int64_t lda, ldb, ldc;
};

/* Whether reference BLAS accepts the arguments. The other functions take only such calls. */
bool call_valid(const struct call *call);
double call_flops(const struct call *call);

/* "Columns" are the independent slices of the output that struct dgemmc_outcome counts. */
int64_t call_columns(const struct call *call);
/* The call that computes columns `first` to `end` - 1 alone. */
struct call call_part(const struct call *call, int64_t first, int64_t end);

#endif
