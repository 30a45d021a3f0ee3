#include "daemon/cpu/openblas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* OpenBLAS has a work buffer for twice its MAX_THREADS callers, and for at least this many. */
enum { BUFFERS_MIN = 50 };

/* Written by openblas_open() alone. */
static __typeof__(cblas_dgemm) *real_dgemm;
static __typeof__(cblas_dtrsm) *real_dtrsm;

/* Its own threads start as it loads, spin for a while, and each hold a work buffer. */
static void stop_own_threads(void *library) {
    openblas_set_num_threads(1);
    int (*stop)(void) = (int (*)(void))dlsym(library, "blas_thread_shutdown_");
    if (stop)
        stop();
}

/* With libdgemmblas preloaded, a plain call would send the daemon's work back to the daemon. So
 * the routines are looked up in the library that has OpenBLAS's own functions. */
bool openblas_open(char error[CPU_TEXT_MAX]) {
    Dl_info found; /* of the object that holds this static string */
    void *library = dladdr(openblas_get_config(), &found)
                        ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (library) {
        real_dgemm = (__typeof__(real_dgemm))dlsym(library, "cblas_dgemm");
        real_dtrsm = (__typeof__(real_dtrsm))dlsym(library, "cblas_dtrsm");
        stop_own_threads(library);
        dlclose(library);
    }
    if (real_dgemm && real_dtrsm)
        return true;
    snprintf(error, CPU_TEXT_MAX, "OpenBLAS must be a shared library with the CBLAS interface");
    return false;
}

void openblas_enter(void) {
    /* Only under OpenMP is the count each thread's own. */
    if (openblas_get_parallel() == OPENBLAS_OPENMP)
        openblas_set_num_threads(1);
}

unsigned openblas_callers(void) {
    static const char key[] = "MAX_THREADS=";
    const char *setting = strstr(openblas_get_config(), key);
    const size_t built_for = setting ? strtoul(setting + strlen(key), NULL, 10) : 0;
    return (unsigned)size_max(BUFFERS_MIN, 2 * built_for) - 1;
}

struct cpu_info openblas_info(void) {
    struct cpu_info info = {.core = openblas_get_corename(),
                            .serial = openblas_get_parallel() == OPENBLAS_SEQUENTIAL};
#ifdef __x86_64__
    /* Prescott, of 2004, is what it chooses for a processor newer than itself. */
    info.generic_kernels = !strcasecmp(info.core, "Prescott") && __builtin_cpu_supports("avx");
#endif
    return info;
}

/* A single column has no use for its leading dimension. */
static size_t leading(struct matrix m) {
    m = matrix_stored(m);
    return m.cols > 1 ? m.ld : m.rows;
}

bool openblas_fits(struct matrix m) {
    return m.rows <= INT_MAX && m.cols <= INT_MAX && leading(m) <= INT_MAX;
}

/* A transposed view is a row-major matrix. Each call is made in the layout of its output. */
static enum CBLAS_ORDER layout_of(struct matrix c) {
    return c.transposed ? CblasRowMajor : CblasColMajor;
}

static enum CBLAS_TRANSPOSE relative_to(struct matrix m, struct matrix c) {
    return m.transposed == c.transposed ? CblasNoTrans : CblasTrans;
}

void openblas_gemm(const struct task *task) {
    const struct matrix a = task->a;
    const struct matrix b = task->b;
    const struct matrix c = task->c;
    real_dgemm(layout_of(c), relative_to(a, c), relative_to(b, c), (blasint)c.rows, (blasint)c.cols,
               (blasint)a.cols, scalar_real(task->alpha), a.data, (blasint)leading(a), b.data,
               (blasint)leading(b), scalar_real(task->beta), c.data, (blasint)leading(c));
}

void openblas_trsm(const struct task *task) {
    const struct matrix a = task->a;
    const struct matrix c = task->c;
    const bool upper = a.rows_reversed != (relative_to(a, c) == CblasTrans);
    real_dtrsm(layout_of(c), CblasLeft, upper ? CblasUpper : CblasLower, relative_to(a, c),
               a.unit_diagonal ? CblasUnit : CblasNonUnit, (blasint)c.rows, (blasint)c.cols,
               scalar_real(task->beta), a.data, (blasint)leading(a), c.data, (blasint)leading(c));
}
