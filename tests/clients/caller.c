/* A program that knows only BLAS, linked with the drop-in first. Its first argument says what to
 * call. It checks every result, and prints how many non-empty calls it made. */
#include "tests/system/support/support.h"

#include <cblas.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As C programs declare them, with no string lengths. */
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *);

#define INT(value) (&(int){(int)(value)})

static atomic_int calls;
static volatile sig_atomic_t stopping;

static void insist(bool truth, const char *otherwise) {
    if (!truth)
        errx(EXIT_FAILURE, "%s", otherwise);
}

/* Fortran's flag for a CBLAS one, in a random case. */
static const char *letter(const char *letters, unsigned flag, struct rng *rng) {
    return letters + 2 * (flag % 10 - 1) + rng_one_in(rng, 2);
}

static void call_dgemm(const struct product *p, struct rng *rng) {
    int k = (int)grid_op(p->a, p->transa).cols;
    if (p->c.layout == DGEMMC_COL_MAJOR && rng_one_in(rng, 2))
        dgemm_(letter("NnTtCc", p->transa, rng), letter("NnTtCc", p->transb, rng), INT(p->c.rows),
               INT(p->c.cols), &k, &p->alpha, p->a.data, INT(p->a.ld), p->b.data, INT(p->b.ld),
               &p->beta, p->c.data, INT(p->c.ld));
    else
        cblas_dgemm((unsigned)p->c.layout, (unsigned)p->transa, (unsigned)p->transb, (int)p->c.rows,
                    (int)p->c.cols, k, p->alpha, p->a.data, (int)p->a.ld, p->b.data, (int)p->b.ld,
                    p->beta, p->c.data, (int)p->c.ld);
    calls += p->c.rows > 0 && p->c.cols > 0;
}

static void call_dtrsm(const struct solve *s, struct rng *rng) {
    if (s->b.layout == DGEMMC_COL_MAJOR && rng_one_in(rng, 2))
        dtrsm_(letter("LlRr", s->side, rng), letter("UuLl", s->uplo, rng),
               letter("NnTtCc", s->transa, rng), letter("NnUu", s->diag, rng), INT(s->b.rows),
               INT(s->b.cols), &s->alpha, s->a.data, INT(s->a.ld), s->b.data, INT(s->b.ld));
    else
        cblas_dtrsm((unsigned)s->b.layout, (unsigned)s->side, (unsigned)s->uplo,
                    (unsigned)s->transa, (unsigned)s->diag, (int)s->b.rows, (int)s->b.cols,
                    s->alpha, s->a.data, (int)s->a.ld, s->b.data, (int)s->b.ld);
    calls += s->b.rows > 0 && s->b.cols > 0;
}

static void multiply(int64_t m, int64_t n, int64_t k, struct rng *rng) {
    struct product product = product_random(NULL, m, n, k, rng);
    errno = EDOM;
    call_dgemm(&product, rng);
    insist(errno == EDOM, "DGEMM changed errno");
    insist(product_is_right(&product), "wrong DGEMM");
    product_free(&product);
}

static void substitute(int64_t order, int64_t count, struct rng *rng) {
    unsigned which = (unsigned)rng_between(rng, 0, SOLVE_CASES - 1);
    struct solve solve = solve_new(NULL, which, order, count, rng);
    call_dtrsm(&solve, rng);
    insist(solve_is_right(&solve), "wrong DTRSM");
    solve_free(&solve);
}

static void mix(uint32_t seed, int rounds, int64_t largest) {
    struct rng rng = rng_seeded(seed);
    for (int i = 0; i < rounds; i++) {
        int64_t m = rng_between(&rng, 1, largest);
        int64_t n = rng_between(&rng, 1, largest);
        multiply(m, n, rng_between(&rng, 1, largest), &rng);
        substitute(m, n, &rng);
    }
}

static void run_mix(void) {
    mix(1, 60, 50);
}

/* Two empty calls, and one of 2 x 3 x 4 and one of 5 x 6 x 5. */
static void run_few(void) {
    struct rng rng = rng_seeded(2);
    multiply(0, 3, 4, &rng);
    multiply(2, 0, 4, &rng);
    multiply(2, 3, 4, &rng);
    substitute(5, 6, &rng);
}

/* Reference BLAS reads no operand that does not count, so they may be null. */
static void run_degenerate(void) {
    double c[4] = {3, 3, 3, 3};
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 2, 0, 1, NULL, 2, NULL, 1, 2, c, 2);
    insist(c[0] == 6 && c[3] == 6, "k = 0 did not scale C");
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 0, NULL, 2, NULL, 2, 2, c, 2);
    insist(c[0] == 12 && c[3] == 12, "alpha = 0 did not scale C");
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, 2, 2, 0, NULL, 2, c,
                2);
    insist(c[0] == 0 && c[3] == 0, "alpha = 0 did not clear B");
    calls += 3;
}

/* C(i, j) += k (i % 7) (j % 5), `count` times: too large for the reference, and exact. */
static void accumulate(int m, int n, int k, int count) {
    struct grid a = grid_new(NULL, DGEMMC_COL_MAJOR, m, k, 1, 0);
    struct grid b = grid_new(NULL, DGEMMC_COL_MAJOR, k, n, 2, 0);
    struct grid c = grid_new(NULL, DGEMMC_COL_MAJOR, m, n, 3, 0);
    for (int i = 0; i < m; i++)
        grid_fill(grid_view(a, i, 0, 1, k), i % 7);
    for (int j = 0; j < n; j++)
        grid_fill(grid_view(b, 0, j, k, 1), j % 5);
    grid_fill(c, 1);
    for (int i = 0; i < count; i++, calls++)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.data, (int)a.ld,
                    b.data, (int)b.ld, 1, c.data, (int)c.ld);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++)
            insist(*grid_at(c, i, j) == 1 + count * k * (i % 7) * (j % 5), "wrong DGEMM");
    grid_free(&a);
    grid_free(&b);
    grid_free(&c);
}

static void run_medium(void) {
    accumulate(256, 256, 256, 200);
}

static void run_large(void) {
    accumulate(1600, 4100, 1600, 1);
}

/* A(i, l) = (i % 7) l, so every term of a sum differs. */
static void run_large_triangle(void) {
    enum { N = 3200, K = 2100 };
    const double squares = (K - 1.0) * K * (2 * K - 1) / 6;
    struct grid a = grid_new(NULL, DGEMMC_COL_MAJOR, N, K, 1, 0);
    struct grid c = grid_new(NULL, DGEMMC_COL_MAJOR, N, N, 2, 0);
    for (int l = 0; l < K; l++)
        for (int i = 0; i < N; i++)
            *grid_at(a, i, l) = i % 7 * l;
    grid_fill(c, 1);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, N, K, 1, a.data, (int)a.ld, 3, c.data,
                (int)c.ld);
    calls++;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            insist(*grid_at(c, i, j) == (i < j ? 1 : 3 + squares * (i % 7) * (j % 7)),
                   "wrong DSYRK");
    grid_free(&a);
    grid_free(&c);
}

/* A routine that the first release's daemon lacks, between two that it has. */
static void run_newer(void) {
    struct rng rng = rng_seeded(8);
    for (int i = 0; i < 20; i++, calls++) {
        double c = 5;
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, 1, 1, 2, &(double){3}, 1, 7, &c, 1);
        insist(c == 53, "wrong DSYRK");
        multiply(2, 3, 4, &rng);
    }
}

static void note_stop(int number) {
    stopping = number;
}

/* Until SIGTERM, with a dot for every round. The handler does not restart system calls. */
static void run_loop(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_stop}, NULL);
    struct rng rng = rng_seeded(3);
    while (!stopping) {
        multiply(rng_between(&rng, 100, 400), rng_between(&rng, 100, 400), 12, &rng);
        substitute(rng_between(&rng, 20, 70), rng_between(&rng, 100, 400), &rng);
        fputc('.', stdout);
        fflush(stdout);
    }
}

static void *mix_in_thread(void *seed) {
    mix((uint32_t)(uintptr_t)seed, 3, 8);
    return NULL;
}

static void run_fork(void) {
    mix(4, 1, 40);
    pid_t child = fork();
    insist(child >= 0, "cannot fork");
    mix(child ? 5 : 6, child ? 10 : 15, 40);
    if (child == 0)
        exit(EXIT_SUCCESS);
    insist(process_wait(child, TEST_PATIENCE) == 0, "the child failed");
    calls += 2 * 15;
}

static void *call_until_stopped(void *stop) {
    double one = 1;
    double c = 0;
    while (!atomic_load((atomic_bool *)stop))
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, 1, &one, 1, &one, 1, 0, &c,
                    1);
    return NULL;
}

/* Each child is born while another thread is most likely inside a call. */
static void run_fork_busy(void) {
    atomic_bool stop = false;
    pthread_t thread;
    mix(7, 1, 8);
    insist(pthread_create(&thread, NULL, call_until_stopped, &stop) == 0, "no thread");
    for (uint32_t i = 0; i < 10; i++) {
        test_sleep(0.002);
        pid_t child = fork();
        if (child == 0) {
            mix(i, 1, 20);
            _exit(EXIT_SUCCESS);
        }
        insist(child > 0 && process_wait(child, TEST_PATIENCE) == 0, "a child failed");
    }
    stop = true;
    pthread_join(thread, NULL);
}

static void *multiply_once(void *seed) {
    struct rng rng = rng_seeded((uint32_t)(uintptr_t)seed);
    multiply(3, 3, 3, &rng);
    return NULL;
}

static void in_threads(void *(*body)(void *), size_t count, size_t at_once) {
    pthread_t threads[96];
    for (size_t done = 0; done < count; done += at_once) {
        for (size_t i = 0; i < at_once; i++) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            insist(pthread_create(&threads[i], NULL, body, (void *)(done + i)) == 0, "no thread");
        for (size_t i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
}

static void run_threads(void) {
    in_threads(mix_in_thread, 96, 96);
    struct usage before = process_usage(getpid());
    in_threads(multiply_once, 10000, 8);
    struct usage after = process_usage(getpid());
    insist(after.descriptors <= before.descriptors, "descriptors grew");
    insist(after.memfd_mappings <= before.memfd_mappings, "shared mappings grew");
    insist(after.mappings < before.mappings + 200, "mappings grew");
}

/* Replaces the BLAS's own handler, as the netlib testers and numpy do. */
static int blamed;
int xerbla_(const char *routine, const int *argument, int length) {
    (void)routine, (void)length;
    blamed = *argument;
    return 0;
}

/* The sizes are past those of small calls, and no matrix is there to be touched. */
static void run_bad(void) {
    const double one = 1;
    const int big = 1000;
    dgemm_("X", "N", &big, &big, &big, &one, NULL, &big, NULL, &big, &one, NULL, &big);
    printf("%d ", blamed);
    dgemm_("N", "N", INT(-big), INT(-big), &big, &one, NULL, &big, NULL, &big, &one, NULL, &big);
    printf("%d ", blamed);
    dgemm_("N", "T", &big, &big, &big, &one, NULL, &big, NULL, INT(999), &one, NULL, &big);
    printf("%d ", blamed);
    dtrsm_("L", "L", "N", "?", &big, &big, &one, NULL, &big, NULL, &big);
    printf("%d ", blamed);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasUnit, big, 2 * big, 1,
                NULL, big, NULL, big);
    printf("%d ", blamed);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"mix", run_mix},       {"few", run_few},         {"degenerate", run_degenerate},
        {"medium", run_medium}, {"large", run_large},     {"loop", run_loop},
        {"fork", run_fork},     {"threads", run_threads}, {"fork-busy", run_fork_busy},
        {"bad", run_bad},       {"newer", run_newer},     {"large-triangle", run_large_triangle},
    };
    for (size_t i = 0; argc == 2 && i < COUNT_OF(scenarios); i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            printf("%d\n", calls);
            return EXIT_SUCCESS;
        }
    errx(2, "name one scenario");
}
