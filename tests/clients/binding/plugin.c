/* Like a Python extension, for a BLAS whose integers have type INTEGER. Each exported function
 * multiplies 2 by 3 in its own way, and prints the result. A toy BLAS makes that 0, and the daemon
 * 6. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

typedef void dgemm_function(const char *, const char *, const INTEGER *, const INTEGER *,
                            const INTEGER *, const double *, const double *, const INTEGER *,
                            const double *, const INTEGER *, const double *, double *,
                            const INTEGER *, size_t, size_t);
dgemm_function dgemm_;

static void multiply(dgemm_function *dgemm) {
    const INTEGER one[2] = {1, 7}; /* a 32-bit size has a neighbour that is no part of it */
    double c = -1;
    if (dgemm)
        dgemm("No", "Tra", one, one, one, &(double){1}, &(double){2}, one, &(double){3}, one,
              &(double){0}, &c, one, 2, 3);
    printf("%g ", c);
}

/* Compiles to a jump, so the BLAS returns straight to the caller. */
#define FORWARD(from, to)                                                                          \
    __attribute__((noinline)) void from(                                                           \
        const char *transa, const char *transb, const INTEGER *m, const INTEGER *n,                \
        const INTEGER *k, const double *alpha, const double *a, const INTEGER *lda,                \
        const double *b, const INTEGER *ldb, const double *beta, double *c, const INTEGER *ldc,    \
        size_t transa_length, size_t transb_length) {                                              \
        to(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, transa_length,            \
           transb_length);                                                                         \
    }

#if defined(HOST)
void host_multiply(dgemm_function *dgemm) {
    multiply(dgemm);
}
#elif defined(POINTERS)
dgemm_function DGEMM;
extern dgemm_function dgemm_64_ __attribute__((weak));
static dgemm_function *volatile table[] = {dgemm_};

void pointer(void) {
    multiply(table[0] == dgemm_ && table[0] == dlsym(RTLD_DEFAULT, "dgemm_") ? table[0] : NULL);
}

void capitals(void) {
    multiply(DGEMM);
}

void weak(void) {
    multiply(dgemm_64_);
}

void next(void) {
    multiply((dgemm_function *)dlsym(RTLD_NEXT, "dgemm_"));
}
#else
static FORWARD(forward, dgemm_) FORWARD(tail, dgemm_)

    void call(void) {
    multiply(forward);
}
#endif

#ifdef CONSTRUCTOR_THREAD
static void *work(void *unused) {
    call();
    return unused;
}

__attribute__((constructor)) static void wait_for_a_thread(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
}
#endif
