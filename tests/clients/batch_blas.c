/* A stand-in for a BLAS with batched GEMM under MKL's names, for float and double complex, with
 * integers of type INTEGER. It computes the members in order. */
#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ROW_MAJOR = 101, COL_MAJOR = 102, NO_TRANS = 111, CONJ_TRANS = 113 };

/* How many calls came, and the last one's C. */
int64_t calls_received;
const void *output_received;

void dscal_(const INTEGER *n, const double *alpha, double *x, const INTEGER *step) {
    for (INTEGER i = 0; i < *n; i++)
        x[i * *step] *= *alpha;
}

/* Each array has an entry for each group. With strides, the matrices are the first member's. */
struct batch {
    bool single, letters;
    int layout;
    const void *transa, *transb;
    const INTEGER *m, *n, *k;
    const void *alpha, *a, *b, *beta;
    void *c;
    const INTEGER *lda, *ldb, *ldc, *members, *strides;
    INTEGER groups;
};

static double complex get(const struct batch *batch, const void *array, ptrdiff_t index) {
    return batch->single ? ((const float *)array)[index] : ((const double complex *)array)[index];
}

static int flag(const struct batch *batch, const void *flags, INTEGER group) {
    if (!batch->letters)
        return ((const int *)flags)[group];
    const int letter = ((const char *)flags)[group] | ' ';
    return NO_TRANS + (letter == 't') + 2 * (letter == 'c');
}

static ptrdiff_t place(const struct batch *batch, int op, ptrdiff_t i, ptrdiff_t j, INTEGER ld) {
    return (op == NO_TRANS) == (batch->layout == COL_MAJOR) ? i + j * ld : j + i * ld;
}

static double complex entry(const struct batch *batch, const void *matrix, int op, ptrdiff_t i,
                            ptrdiff_t j, INTEGER ld) {
    const double complex value = get(batch, matrix, place(batch, op, i, j, ld));
    return op == CONJ_TRANS ? conj(value) : value;
}

static void multiply(const struct batch *p, INTEGER g, const void *a, const void *b, void *c) {
    const int transa = flag(p, p->transa, g), transb = flag(p, p->transb, g);
    for (ptrdiff_t i = 0; i < p->m[g]; i++)
        for (ptrdiff_t j = 0; j < p->n[g]; j++) {
            double complex sum = 0;
            for (ptrdiff_t l = 0; l < p->k[g]; l++)
                sum += entry(p, a, transa, i, l, p->lda[g]) * entry(p, b, transb, l, j, p->ldb[g]);
            const ptrdiff_t at = place(p, NO_TRANS, i, j, p->ldc[g]);
            sum = get(p, p->alpha, g) * sum + get(p, p->beta, g) * get(p, c, at);
            if (p->single)
                ((float *)c)[at] = (float)creal(sum);
            else
                ((double complex *)c)[at] = sum;
        }
}

static void *member(const struct batch *batch, const void *matrices, int operand, ptrdiff_t index) {
    const ptrdiff_t bytes = batch->single ? sizeof(float) : sizeof(double complex);
    return batch->strides ? (char *)matrices + index * batch->strides[operand] * bytes
                          : ((void *const *)matrices)[index];
}

static void run(struct batch batch) {
    calls_received++;
    output_received = batch.c;
    ptrdiff_t index = 0;
    for (INTEGER group = 0; group < batch.groups; group++)
        for (INTEGER i = 0; i < batch.members[group]; i++, index++)
            multiply(&batch, group, member(&batch, batch.a, 0, index),
                     member(&batch, batch.b, 1, index), member(&batch, batch.c, 2, index));
}

#define GROUPED                                                                                    \
    const void *transa, const void *transb, const INTEGER *m, const INTEGER *n, const INTEGER *k,  \
        const void *alpha, const void *a, const INTEGER *lda, const void *b, const INTEGER *ldb,   \
        const void *beta, void *c, const INTEGER *ldc
#define FORTRAN_STRIDED                                                                            \
    const char *transa, const char *transb, const INTEGER *m, const INTEGER *n, const INTEGER *k,  \
        const void *alpha, const void *a, const INTEGER *lda, const INTEGER *stridea,              \
        const void *b, const INTEGER *ldb, const INTEGER *strideb, const void *beta, void *c,      \
        const INTEGER *ldc, const INTEGER *stridec, const INTEGER *members
#define CBLAS_STRIDED(scalar)                                                                      \
    int layout, int transa, int transb, INTEGER m, INTEGER n, INTEGER k, scalar alpha,             \
        const void *a, INTEGER lda, INTEGER stridea, const void *b, INTEGER ldb, INTEGER strideb,  \
        scalar beta, void *c, INTEGER ldc, INTEGER stridec, INTEGER members
#define ADDRESSES transa, transb, m, n, k, alpha, a, b, beta, c, lda, ldb, ldc, members
#define VALUES(alpha, beta)                                                                        \
    &transa, &transb, &m, &n, &k, alpha, a, b, beta, c, &lda, &ldb, &ldc, &members,                \
        (INTEGER[]){stridea, strideb, stridec}, 1

void sgemm_batch_(GROUPED, const INTEGER *groups, const INTEGER *members) {
    run((struct batch){true, true, COL_MAJOR, ADDRESSES, NULL, *groups});
}

void zgemm_batch_(GROUPED, const INTEGER *groups, const INTEGER *members) {
    run((struct batch){false, true, COL_MAJOR, ADDRESSES, NULL, *groups});
}

void cblas_sgemm_batch(int layout, GROUPED, INTEGER groups, const INTEGER *members) {
    run((struct batch){true, false, layout, ADDRESSES, NULL, groups});
}

void cblas_zgemm_batch(int layout, GROUPED, INTEGER groups, const INTEGER *members) {
    run((struct batch){false, false, layout, ADDRESSES, NULL, groups});
}

void sgemm_batch_strided_(FORTRAN_STRIDED) {
    const INTEGER strides[] = {*stridea, *strideb, *stridec};
    run((struct batch){true, true, COL_MAJOR, ADDRESSES, strides, 1});
}

void zgemm_batch_strided_(FORTRAN_STRIDED) {
    const INTEGER strides[] = {*stridea, *strideb, *stridec};
    run((struct batch){false, true, COL_MAJOR, ADDRESSES, strides, 1});
}

void cblas_sgemm_batch_strided(CBLAS_STRIDED(float)) {
    run((struct batch){true, false, layout, VALUES(&alpha, &beta)});
}

void cblas_zgemm_batch_strided(CBLAS_STRIDED(const void *)) {
    run((struct batch){false, false, layout, VALUES(alpha, beta)});
}

__typeof__(sgemm_batch_) SGEMM_BATCH __attribute__((alias("sgemm_batch_")));
__typeof__(zgemm_batch_) zgemm3m_batch_ __attribute__((alias("zgemm_batch_")));
__typeof__(zgemm_batch_strided_) zgemm_batch_strided __attribute__((alias("zgemm_batch_strided_")));
