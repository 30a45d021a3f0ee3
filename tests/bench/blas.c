#include "tests/bench/blas.h"

#include "tests/bench/check.h"
#include "tests/bench/report.h"

#include <cblas.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fortran takes every argument by address, so routines differ only in how many they have. */
typedef const void *argument;
union routine {
    void (*of_10)(argument, argument, argument, argument, argument, argument, argument, argument,
                  argument, argument);
    void (*of_11)(argument, argument, argument, argument, argument, argument, argument, argument,
                  argument, argument, argument);
    void (*of_12)(argument, argument, argument, argument, argument, argument, argument, argument,
                  argument, argument, argument, argument);
    void (*of_13)(argument, argument, argument, argument, argument, argument, argument, argument,
                  argument, argument, argument, argument, argument);
};

void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);

/* How long OpenBLAS's threads may spin after a call, disturbing whatever is timed next. */
static const double SPIN_SECONDS = 0.12;

struct name blas_symbol(struct shape shape) {
    return name_format("%s_", shape_routine(shape).text);
}

static bool blas_run(void *context, const struct call *call) {
    (void)context;
    const struct shape s = call->shape;
    const void *address = dlsym(RTLD_DEFAULT, blas_symbol(s).text);
    if (!address)
        return report_failure("the BLAS has no %s", blas_symbol(s).text);
    union routine routine;
    memcpy(&routine, &address, sizeof routine);
    const int m = (int)s.m, n = (int)s.n, k = (int)s.k;
    const int lda = (int)call->lda, ldb = (int)call->ldb, ldc = (int)call->ldc;
    const char side = "LR"[s.right], uplo = "LU"[s.upper], diag = "NU"[s.unit];
    const char ta = "NTC"[s.transa], tb = "NTC"[s.transb];
    const void *a = call->a, *b = call->b, *one = element_one(s.element);
    void *c = call->c;
    if (s.family == FAMILY_GEMM)
        routine.of_13(&ta, &tb, &m, &n, &k, one, a, &lda, b, &ldb, one, c, &ldc);
    else if (s.family == FAMILY_GEMMT)
        routine.of_13(&uplo, &ta, &tb, &n, &k, one, a, &lda, b, &ldb, one, c, &ldc);
    else if (s.family == FAMILY_SYMM)
        routine.of_12(&side, &uplo, &m, &n, one, a, &lda, b, &ldb, one, c, &ldc);
    else if (s.family == FAMILY_SYR2K)
        routine.of_12(&uplo, &ta, &n, &k, one, a, &lda, b, &ldb, one, c, &ldc);
    else if (s.family == FAMILY_SYRK)
        routine.of_10(&uplo, &ta, &n, &k, one, a, &lda, one, c, &ldc);
    else
        routine.of_11(&side, &uplo, &ta, &diag, &m, &n, one, a, &lda, c, &ldc);
    return true;
}

static bool blas_end(void *context, const struct call *call) {
    (void)context;
    if (shape_flops(call->shape) > 1e9)
        pause_for(SPIN_SECONDS);
    return true;
}

struct contender blas_contender(const char *name) {
    return (struct contender){.name = name, .run = blas_run, .end = blas_end};
}

double blas_time_dgesv(size_t order) {
    double *a = allocate(order * order, sizeof *a);
    double *x = allocate(2 * order, sizeof *x);
    double *b = x + order;
    int *pivots = allocate(order, sizeof *pivots);
    fill_random(a, order * order, SEED_A);
    fill_random(x, order, SEED_B);
    fill_random(b, order, SEED_B);

    const int n = (int)order;
    int info = 0;
    double start = now();
    dgesv_(&n, &(int){1}, a, &n, pivots, x, &n, &info);
    double seconds = now() - start;

    fill_random(a, order * order, SEED_A);
    if (info != 0 || !check_system(a, x, b, order)) {
        report_failure("OpenBLAS: wrong result from dgesv, info %d", info);
        seconds = NAN;
    }
    free(pivots);
    free(x);
    free(a);
    return seconds;
}

struct name blas_settings(void) {
    return name_format("%s x%d", openblas_get_corename(), openblas_get_num_threads());
}
