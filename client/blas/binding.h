/* What each stub stands for. A binding is written under the list lock before its stub is given
 * out, and freed when its object is unloaded. */
#ifndef DGEMMBLAS_BINDING_H
#define DGEMMBLAS_BINDING_H

#include "client/blas/arguments.h"
#include "client/blas/lapack.h"
#include "client/blas/loader/scope.h"
#include "client/blas/policy.h"
#include "client/blas/report/unsupported.h"
#include "client/blas/width.h"

#include <stdatomic.h>

enum binding_kind {
    BINDING_FREE,
    BINDING_ROUTINE,     /* a function of one of the program's BLAS or LAPACK libraries */
    BINDING_UNSUPPORTED, /* one that the daemon does not have, taken only for the report */
    BINDING_PBLAS_DEPTH,
    BINDING_PBLAS_MEMORY,
    BINDING_LATE, /* an import that is looked up at its first call */
    BINDING_DLSYM,
    BINDING_DLCLOSE,
    BINDING_EXIT, /* _exit(), taken only for the report */
};

struct binding {
    enum binding_kind kind;
    const struct link_map *object; /* that defines the function, or has the late import */
    union {
        struct {
            void *function;
            struct spelled_routine name;
            struct unsupported_routine unsupported;
            _Atomic enum width width;
            struct size_words sizes;
            struct width_probe probe;
            struct companions companions;    /* of a LAPACK routine */
            struct policy_account *accounts; /* POLICY_KINDS or NULL, under dispatch.c's lock */
        };
        struct {
            struct import import;
            void *_Atomic target; /* NULL until the first call */
        };
    };
};

extern struct binding bindings[STUB_COUNT];

/* BINDING_FREE for a symbol that the drop-in leaves alone. */
enum binding_kind binding_kind_of(const char *symbol);

/* The rest needs the list lock. */

/* False for what only has the name of a routine, such as a variable or a program's own dgemm(),
 * and for a library in another namespace of dlmopen(). */
bool binding_takes(const char *symbol, struct definition definition);
/* The one stub for a function, so that pointers to it compare equal. If it is not taken, or no stub
 * is left, this is the function itself, whose calls then all stay local. */
void *binding_stub(const char *symbol, struct definition definition);
/* NULL with no stub left. */
void *binding_late_stub(const struct import *import);
void binding_free_unloaded(void);

#endif
