/* The work that is timed: C += op(A) op(B), or a triangular solve in place. Column-major. */
#ifndef BENCH_CALL_H
#define BENCH_CALL_H

#include <stdbool.h>
#include <stddef.h>

enum { NAME_TEXT_MAX = 96 };

/* Text that is returned by value. */
struct name {
    char text[NAME_TEXT_MAX];
};

struct name name_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a solve, A is the triangle, k is its order, C holds the right-hand sides and B is unused. */
struct shape {
    size_t m, n, k;
    bool transa, transb;
    bool solve, right, upper, unit;
};

struct call {
    struct shape shape;
    double *a, *b, *c;
    size_t lda, ldb, ldc;
};

/* How many elements each operand has. */
struct counts {
    size_t a, b, c;
};

struct shape shape_product(size_t m, size_t n, size_t k);
struct shape shape_cube(size_t n);
/* Reads "N", "MxNxK", either with transposes as in ":TN", or a solve as in "MxN:LUNN". */
bool shape_parse(const char *text, struct shape *shape);
/* The inverse of shape_parse(). */
struct name shape_name(struct shape shape);
double shape_flops(struct shape shape);
struct counts shape_counts(struct shape shape);

/* Lays the operands out with no padding. */
struct call call_bind(struct shape shape, double *a, double *b, double *c);
/* The part of an untransposed product that covers `depth` values of k, from `first` on. */
struct call call_slice(const struct call *call, size_t first, size_t depth);

#endif
