/* The names under which BLAS libraries export a routine. */
#ifndef DGEMMBLAS_SPELLING_H
#define DGEMMBLAS_SPELLING_H

#include "proto/routine.h"

struct spelling {
    const char *prefix, *suffix;
    bool cblas;    /* CBLAS's arguments, else Fortran's */
    bool wide;     /* promises 64-bit integers; the other spellings may have either width */
    bool capitals; /* of the routine's own name */
    bool informal; /* a program may well give such a name to a function that is not BLAS's */
};

struct spelled_routine {
    enum routine_id routine;
    enum element element;
    const struct spelling *spelling;
};

/* False unless `symbol` is some spelling of a routine in the table. */
bool spelling_read(const char *symbol, struct spelled_routine *name);

#endif
