/* Makes one call under the circumstances that its argument names, and prints the result.
 * It works linked with the drop-in and no BLAS. */
#include <cblas.h>
#include <fenv.h>
#include <link.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static void flush_to_zero(unsigned x86_bit) {
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | x86_bit);
#else
    (void)x86_bit;
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1U << 24);
#endif
}

static jmp_buf out_of_blas;

/* The BLAS calls this for a bad argument. R and Octave leave it by a jump too. */
__attribute__((visibility("default"))) void xerbla_(void) {
    longjmp(out_of_blas, 1);
}

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *, size_t, size_t);

static void jump_out_of_a_call(double *c) {
    const int one = 1;
    if (!setjmp(out_of_blas))
        dgemm_("?", "N", &one, &one, &one, c, c, &one, c, &one, c, c, &one, 1, 1);
}

/* The child has the loader's list locked for ever, as when another thread walks it at a fork. */
static int fork_in_walk(struct dl_phdr_info *info, size_t size, void *child) {
    (void)info, (void)size;
    *(pid_t *)child = fork();
    return 1;
}

int main(int argc, char **argv) {
    const char *way = argc > 1 ? argv[1] : "";
    double a[] = {1, 0x1p-70}, b[] = {1, 1}, c = 0;
    double *output = strcmp(way, "overlap") == 0 ? &b[1] : &c;
    if (strcmp(way, "jump") == 0)
        jump_out_of_a_call(output);
    pid_t child = 0;
    if (strcmp(way, "fork") == 0)
        dl_iterate_phdr(fork_in_walk, &child);
    if (child)
        return waitpid(child, NULL, 0) != child;
    if (strcmp(way, "upward") == 0)
        fesetround(FE_UPWARD);
    if (strcmp(way, "flush") == 0) { /* a subnormal result */
        a[0] = b[0] = 0x1p-520, a[1] = 0;
        flush_to_zero(0x8000);
    }
    if (strcmp(way, "denormals") == 0) { /* a subnormal input */
        a[0] = 0x1p-1040, b[0] = 0x1p1000, a[1] = 0;
        flush_to_zero(0x40);
    }
    if (strcmp(way, "traps") == 0) { /* an exact product raises nothing, and nor may the drop-in */
        a[1] = 1;
        feenableexcept(FE_ALL_EXCEPT);
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 2, 1, a, 1, b, 2,
                output == &c ? 0 : 1, output, 1);
    printf("%a", *output);
    return 0;
}
