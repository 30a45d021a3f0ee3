/* Times calls through the preloaded drop-in against the same calls made straight to OpenBLAS, in
 * alternating turns on the same matrices. Each of the drop-in's calls undoes one of OpenBLAS's in
 * exact arithmetic, so every timed call is checked. */
#include <cblas.h>
#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TURNS_MIN = 15, TURNS_MAX = 201, PANEL_MAX = 1024 };
static const double TURN_SECONDS = 200e-6; /* long enough for the clock, short next to noise */
static const double SHAPE_SECONDS = 0.3;

struct blas {
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(cblas_dtrsm) *dtrsm;
    double sign;
};

struct work {
    bool solve;
    int m, n, k;
    double *a[2], *b, *c; /* DTRSM has a triangle for each sign */
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double entry(size_t index) {
    return (double)(index * 2654435761U >> 8 & 7) - 3;
}

static double *matrix(int rows, int cols) {
    size_t count = (size_t)rows * (size_t)cols;
    double *data = malloc(count * sizeof *data);
    if (!data)
        err(EXIT_FAILURE, "a %d x %d matrix", rows, cols);
    for (size_t i = 0; i < count; i++)
        data[i] = entry(i);
    return data;
}

/* I + sign E, where E lies in the lower left quarter. E E = 0, so the two signs are inverses. */
static double *triangle(int order, double sign) {
    double *data = matrix(order, order);
    for (int j = 0; j < order; j++)
        for (int i = 0; i < order; i++)
            data[(size_t)i + (size_t)j * (size_t)order] *=
                i >= order / 2 && j < order / 2 ? sign : 0;
    return data;
}

/* Seconds a call, over `count` of them. */
static double turn(const struct blas *blas, const struct work *w, int count) {
    double start = now();
    for (int i = 0; i < count; i++)
        if (w->solve)
            blas->dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, w->m, w->n,
                        1, w->a[blas->sign > 0], w->m, w->c, w->m);
        else
            blas->dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, w->m, w->n, w->k, blas->sign,
                        w->a[0], w->m, w->b, w->k, 1, w->c, w->m);
    return (now() - start) / count;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, ascending);
    return times[count / 2];
}

static bool is_restored(const struct work *work) {
    for (size_t i = 0; i < (size_t)work->m * (size_t)work->n; i++)
        if (work->c[i] != entry(i))
            return false;
    return true;
}

static void compare(const struct blas pair[2], const struct work *work) {
    turn(&pair[0], work, 1); /* its first call at a size faults in its buffers */
    double first = turn(&pair[1], work, 1);
    double once = turn(&pair[0], work, 1);
    turn(&pair[1], work, 1);
    int count = (int)ceil(TURN_SECONDS / once);
    int turns = (int)fmax(TURNS_MIN, fmin(TURNS_MAX, SHAPE_SECONDS / (2 * count * once)));
    double times[2][TURNS_MAX];
    double totals[2] = {0, 0};
    for (int i = 0; i < 2 * turns; i++) {
        int side = (i + i / 2) % 2; /* 0 1 1 0: neither always follows the other */
        totals[side] += times[side][i / 2] = turn(&pair[side], work, count);
    }
    if (!is_restored(work))
        errx(EXIT_FAILURE, "wrong result at %d x %d x %d", work->m, work->n, work->k);
    double local = median(times[0], turns);
    double dropin = median(times[1], turns);
    printf("%s %6d %6d %5d %13.3f %13.3f %7.3f %7.3f %13.1f  %s\n", work->solve ? "dtrsm" : "dgemm",
           work->m, work->n, work->k, 1e6 * local, 1e6 * dropin, dropin / local,
           totals[1] / totals[0], 1e6 * first,
           dropin <= fmax(1.05 * local, local + 50e-9) ? "met" : "MISSED");
    fflush(stdout);
}

static void measure(const struct blas pair[2], bool solve, int m, int n, int k) {
    struct work work = {
        .solve = solve,
        .m = m,
        .n = n,
        .k = k,
        .a = {solve ? triangle(m, -1) : matrix(m, k), solve ? triangle(m, 1) : NULL},
        .b = solve ? NULL : matrix(k, n),
        .c = matrix(m, n),
    };
    compare(pair, &work);
    free(work.a[0]);
    free(work.a[1]);
    free(work.b);
    free(work.c);
}

int main(int argc, char **argv) {
    char *end = NULL;
    long largest = argc == 2 ? strtol(argv[1], &end, 10) : 0;
    if (largest < 8 || largest > 65536 || *end)
        errx(2, "give the largest size, from 8 to 65536");
    void *openblas = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!openblas)
        errx(EXIT_FAILURE, "%s", dlerror());
    const struct blas pair[2] = {
        {dlsym(openblas, "cblas_dgemm"), dlsym(openblas, "cblas_dtrsm"), 1},
        {cblas_dgemm, cblas_dtrsm, -1},
    };
    if (pair[0].dgemm == pair[1].dgemm)
        errx(EXIT_FAILURE, "the drop-in is not loaded: use dgemmctl run");
    printf("OpenBLAS with %d threads and %s kernels. Target: within 5%% or 50 ns.\n",
           openblas_get_num_threads(), openblas_get_corename());
    printf("%5s %6s %6s %5s %13s %13s %7s %7s %13s\n", "", "m", "n", "k", "local us", "drop-in us",
           "median", "mean", "first us");
    for (int size = 8; size <= largest; size *= 2) {
        measure(pair, false, size, size, size);
        if (size * 3 / 2 < largest)
            measure(pair, false, size * 3 / 2, size * 3 / 2, size * 3 / 2);
    }
    for (int k = 32; k <= PANEL_MAX && k < largest; k *= 2) {
        measure(pair, false, (int)largest, (int)largest, k);
        measure(pair, true, k, (int)largest, k);
    }
    return 0;
}
