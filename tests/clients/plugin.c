/* Like a Python extension: it brings a BLAS of its own, whose integers have type INTEGER. */
#include <stdint.h>

void dgemm_(const char *, const char *, const INTEGER *, const INTEGER *, const INTEGER *,
            const double *, const double *, const INTEGER *, const double *, const INTEGER *,
            const double *, double *, const INTEGER *);

void plugin_run(void) {
    /* A 32-bit size has a neighbour that is no part of it, and a 64-bit one needs both halves. */
    const INTEGER m[2] = {(INTEGER)(INT64_C(1) << 32 | 7), -1};
    const INTEGER one = 1;
    double x = 1;
    dgemm_("N", "T", m, &one, &one, &x, &x, m, &x, &one, &x, &x, m);
}
