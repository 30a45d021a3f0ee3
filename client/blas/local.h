/* The program's own BLAS: finding it, and calling it. */
#ifndef DGEMMBLAS_LOCAL_H
#define DGEMMBLAS_LOCAL_H

#include "client/blas/call.h"
#include "client/blas/policy.h"

#include <stdatomic.h>

/* One set of signatures serves 32-bit and 64-bit integers, which the plain names may have either
 * of. An integer passed by value takes a whole register or stack slot, and one passed by address
 * starts with its low half. So a 64-bit value suits both, and only reading one needs the width. */
_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "libdgemmblas needs a 64-bit little-endian processor");

/* The trailing sizes are the lengths of Fortran's strings. */
typedef void fortran_dgemm_function(const char *, const char *, const void *, const void *,
                                    const void *, const double *, const double *, const void *,
                                    const double *, const void *, const double *, double *,
                                    const void *, size_t, size_t);
typedef void fortran_dtrsm_function(const char *, const char *, const char *, const char *,
                                    const void *, const void *, const double *, const double *,
                                    const void *, double *, const void *, size_t, size_t, size_t,
                                    size_t);
typedef void cblas_dgemm_function(unsigned, unsigned, unsigned, int64_t, int64_t, int64_t, double,
                                  const double *, int64_t, const double *, int64_t, double,
                                  double *, int64_t);
typedef void cblas_dtrsm_function(unsigned, unsigned, unsigned, unsigned, unsigned, int64_t,
                                  int64_t, double, const double *, int64_t, double *, int64_t);

/* A routine of the program's BLAS. Never freed, and constant but for the accounts. */
struct local {
    union {
        void *address;
        fortran_dgemm_function *fortran_dgemm;
        fortran_dtrsm_function *fortran_dtrsm;
        cblas_dgemm_function *cblas_dgemm;
        cblas_dtrsm_function *cblas_dtrsm;
    };
    bool fortran, wide;
    uintptr_t callers_start, callers_end; /* the code whose calls would have gone to it */
    struct local *next;
    struct account accounts[POLICY_KINDS]; /* under dispatch.c's lock */
};

/* A name that this library exports. */
struct symbol {
    const char *name;
    bool fortran, wide;
    struct local *_Atomic locals; /* only ever grows, at its head */
};

/* Searches the loaded objects. With no BLAS to be found, aborts. */
struct local *local_bind(struct symbol *symbol, const void *caller);

/* What the code at `caller` would have reached by this name, were it not for this library. */
static inline struct local *local_find(struct symbol *symbol, const void *caller) {
    struct local *local = atomic_load_explicit(&symbol->locals, memory_order_acquire);
    for (; local; local = local->next)
        if ((uintptr_t)caller >= local->callers_start && (uintptr_t)caller < local->callers_end)
            return local;
    return local_bind(symbol, caller);
}

/* Takes a valid call. */
void local_run(const struct local *local, const struct call *call);

#endif
