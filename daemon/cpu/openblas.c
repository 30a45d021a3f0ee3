#include "daemon/cpu/openblas.h"

#include "proto/accessor.h"
#include "proto/routine.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* OpenBLAS has a work buffer for twice its MAX_THREADS callers, and for at least this many. */
enum { BUFFERS_MIN = 50 };

/* Written by openblas_open() alone. A TRMM has the arguments of a TRSM, and the two complex types
 * have the same ones. */
static void *functions[ROUTINE_END][ELEMENT_COUNT];

static bool find_functions(void *library) {
    static const enum routine_id used[] = {ROUTINE_GEMM, ROUTINE_TRSM, ROUTINE_TRMM};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        for (enum element element = 0; element < ELEMENT_COUNT; element++) {
            char name[sizeof "cblas_" + sizeof(struct routine_name)];
            snprintf(name, sizeof name, "cblas_%s", routine_name(used[i], element).text);
            if (!(functions[used[i]][element] = dlsym(library, name)))
                return false;
        }
    return true;
}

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
    const bool complete = library && find_functions(library);
    if (library) {
        stop_own_threads(library);
        dlclose(library);
    }
    if (complete)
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
    if (m.transposed == c.transposed)
        return m.conjugated ? CblasConjNoTrans : CblasNoTrans;
    return m.conjugated ? CblasConjTrans : CblasTrans;
}

/* Room for a scalar of any type. */
union factor {
    float floats[2];
    double doubles[2];
};

static union factor factor_of(enum element element, scalar value) {
    union factor factor = {0};
    element_write(element, &factor, value);
    return factor;
}

void openblas_gemm(const struct task *task) {
    const struct matrix a = task->a, b = task->b, c = task->c;
    void *gemm = functions[ROUTINE_GEMM][c.element];
    const enum CBLAS_TRANSPOSE transa = relative_to(a, c), transb = relative_to(b, c);
    const blasint m = (blasint)c.rows, n = (blasint)c.cols, k = (blasint)a.cols;
    const blasint lda = (blasint)leading(a), ldb = (blasint)leading(b), ldc = (blasint)leading(c);
    const union factor alpha = factor_of(c.element, task->alpha);
    const union factor beta = factor_of(c.element, task->beta);
    if (c.element == ELEMENT_DOUBLE)
        ((__typeof__(cblas_dgemm) *)gemm)(layout_of(c), transa, transb, m, n, k, alpha.doubles[0],
                                          a.data, lda, b.data, ldb, beta.doubles[0], c.data, ldc);
    else if (c.element == ELEMENT_FLOAT)
        ((__typeof__(cblas_sgemm) *)gemm)(layout_of(c), transa, transb, m, n, k, alpha.floats[0],
                                          a.data, lda, b.data, ldb, beta.floats[0], c.data, ldc);
    else
        ((__typeof__(cblas_zgemm) *)gemm)(layout_of(c), transa, transb, m, n, k, &alpha, a.data,
                                          lda, b.data, ldb, &beta, c.data, ldc);
}

void openblas_triangular(const struct task *task) {
    const struct matrix a = task->a, c = task->c;
    void *routine = functions[task->kind == TASK_SOLVE ? ROUTINE_TRSM : ROUTINE_TRMM][c.element];
    const bool upper = a.rows_reversed != (a.transposed != c.transposed);
    const enum CBLAS_UPLO uplo = upper ? CblasUpper : CblasLower;
    const enum CBLAS_TRANSPOSE trans = relative_to(a, c);
    const enum CBLAS_DIAG diag = a.unit_diagonal ? CblasUnit : CblasNonUnit;
    const blasint m = (blasint)c.rows, n = (blasint)c.cols;
    const blasint lda = (blasint)leading(a), ldc = (blasint)leading(c);
    const union factor beta = factor_of(c.element, task->beta);
    if (c.element == ELEMENT_DOUBLE)
        ((__typeof__(cblas_dtrsm) *)routine)(layout_of(c), CblasLeft, uplo, trans, diag, m, n,
                                             beta.doubles[0], a.data, lda, c.data, ldc);
    else if (c.element == ELEMENT_FLOAT)
        ((__typeof__(cblas_strsm) *)routine)(layout_of(c), CblasLeft, uplo, trans, diag, m, n,
                                             beta.floats[0], a.data, lda, c.data, ldc);
    else
        ((__typeof__(cblas_ztrsm) *)routine)(layout_of(c), CblasLeft, uplo, trans, diag, m, n,
                                             &beta, a.data, lda, c.data, ldc);
}
