#include "tests/bench/blas.h"

#include "tests/bench/check.h"
#include "tests/bench/report.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);
void dtrsm_(const char *side, const char *uplo, const char *transa, const char *diag, const int *m,
            const int *n, const double *alpha, const double *a, const int *lda, double *b,
            const int *ldb);
void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);

/* How long OpenBLAS's threads may spin after a call, disturbing whatever is timed next. */
static const double SPIN_SECONDS = 0.12;

static bool blas_run(void *context, const struct call *call) {
    (void)context;
    const struct shape s = call->shape;
    const double one = 1;
    const int m = (int)s.m;
    const int n = (int)s.n;
    const int k = (int)s.k;
    const int ld[] = {(int)call->lda, (int)call->ldb, (int)call->ldc};
    if (s.solve)
        dtrsm_(s.right ? "R" : "L", s.upper ? "U" : "L", s.transa ? "T" : "N", s.unit ? "U" : "N",
               &m, &n, &one, call->a, &ld[0], call->c, &ld[2]);
    else
        dgemm_(s.transa ? "T" : "N", s.transb ? "T" : "N", &m, &n, &k, &one, call->a, &ld[0],
               call->b, &ld[1], &one, call->c, &ld[2]);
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
