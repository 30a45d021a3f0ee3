/* The work that is timed: a level-3 routine in column-major order, with alpha and beta 1. */
#ifndef BENCH_CALL_H
#define BENCH_CALL_H

#include "proto/element.h"

#include <stdbool.h>
#include <stddef.h>

enum { NAME_TEXT_MAX = 96 };

/* Text that is returned by value. */
struct name {
    char text[NAME_TEXT_MAX];
};

struct name name_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A Hermitian routine is in the family of its symmetric twin. */
enum family {
    FAMILY_GEMM,
    FAMILY_GEMMT,
    FAMILY_SYMM,
    FAMILY_SYRK,
    FAMILY_SYR2K,
    FAMILY_TRMM,
    FAMILY_TRSM,
    FAMILY_COUNT
};

/* The values are cuBLAS's. */
enum operation { AS_STORED, TRANSPOSED, ADJOINT };

/* The output is always C, which is m x n, so TRMM and TRSM have no B. With a side, k is the order
 * of A. Flags that a routine lacks are zero, and zero stands for DGEMM. */
struct shape {
    size_t m, n, k;
    enum family family;
    enum element element;
    enum operation transa, transb;
    bool hermitian, right, upper, unit;
    bool named; /* its name starts with the routine's, which only DGEMM and DTRSM can do without */
};

/* Matrices of any element are addressed and counted in doubles. Leading dimensions count elements.
 */
struct call {
    struct shape shape;
    double *a, *b, *c;
    size_t lda, ldb, ldc;
};

/* How many doubles each operand takes up. */
struct counts {
    size_t a, b, c;
};

struct shape shape_product(size_t m, size_t n, size_t k);
struct shape shape_cube(size_t n);
/* Reads "N", "MxNxK", either with transposes as in ":TN", or a solve as in "MxN:LUNN". Or
 * reads "ROUTINE[:SIZES][:FLAGS]", with the routine's sizes and flags in Fortran's order. */
bool shape_parse(const char *text, struct shape *shape);
/* The inverse of shape_parse(). */
struct name shape_name(struct shape shape);
/* Such as "zherk". */
struct name shape_routine(struct shape shape);
bool shape_has_side(struct shape shape);
/* Whether C is overwritten. The other routines add to it. */
bool shape_is_in_place(struct shape shape);
/* Whether only one triangle of C is used. */
bool shape_updates_triangle(struct shape shape);
/* Real operations, without those that the structure saves. */
double shape_flops(struct shape shape);
struct counts shape_counts(struct shape shape);

/* The scalar 1, as an element or as its real part. */
const void *element_one(enum element element);

/* Lays the operands out with no padding. */
struct call call_bind(struct shape shape, double *a, double *b, double *c);
/* The part of an untransposed DGEMM that covers `depth` values of k, from `first` on. */
struct call call_slice(const struct call *call, size_t first, size_t depth);

#endif
