/* A BLAS call as it travels, and the rules for its arguments. Both sides apply them. */
#ifndef DGEMMD_PROTO_CALL_H
#define DGEMMD_PROTO_CALL_H

#include "proto/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A hold is described like a call, whose only operand is the m x n matrix A. */
enum routine { ROUTINE_GEMM = 1, ROUTINE_TRSM = 2, ROUTINE_HOLD = 3 };

/* The values are CBLAS's. */
enum { CALL_ROW_MAJOR = 101, CALL_COL_MAJOR = 102 };
enum { CALL_NO_TRANS = 111, CALL_TRANS = 112, CALL_CONJ_TRANS = 113 };
enum { CALL_UPPER = 121, CALL_LOWER = 122 };
enum { CALL_NON_UNIT = 131, CALL_UNIT = 132 };
enum { CALL_LEFT = 141, CALL_RIGHT = 142 };

enum operand_name { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_COUNT };

struct operand {
    uint64_t region; /* not looked at unless call_uses() the operand */
    uint64_t offset; /* of the first element, in bytes */
    int64_t ld;
};

/* Any member may hold any value until call_check() has passed. */
struct call {
    int64_t routine, layout, transa, transb, side, uplo, diag;
    int64_t m, n, k;
    double alpha, beta;
    struct operand operands[OPERAND_COUNT];
};

/* A column-major rectangle. A row-major matrix is the rectangle of its transpose. */
struct shape {
    int64_t rows, cols, ld;
};

/* Checks flags, sizes and leading dimensions as the reference BLAS does, and that the span of each
 * used operand fits in 63 bits. The functions below take only calls that have passed. */
enum error call_check(const struct call *call, struct cause *cause);

/* How an operand lies in memory. 0 x 0 for one that the routine does not have. */
struct shape call_shape(const struct call *call, enum operand_name name);

/* Whether any element is read or written: not if the output is empty, nor an input's when alpha or
 * k is 0. */
bool call_uses(const struct call *call, enum operand_name name);

/* C for DGEMM, B for DTRSM, A for a hold. */
enum operand_name call_output(const struct call *call);

/* How many columns gates and progress count: C's (its rows, if row-major), or right-hand sides. */
int64_t call_columns(const struct call *call);

/* Checks that a used operand is aligned, and lies inside a region of `region_bytes`. */
enum error call_check_span(const struct call *call, enum operand_name name, uint64_t region_bytes,
                           struct cause *cause);

/* The bytes from the first element to the end of the last, or UINT64_MAX if past 63 bits. */
uint64_t shape_span(struct shape shape);

/* 'A', 'B' or 'C'. */
static inline char operand_letter(enum operand_name name) {
    return (char)('A' + name);
}

#endif
