/* A random DGEMM or DTRSM that can be run and checked again and again. */
#ifndef DGEMMCTL_PROBLEM_H
#define DGEMMCTL_PROBLEM_H

#include <dgemmclient.h>
#include <stdbool.h>

/* C += op(A) op(B), or C = inverse(op(A)) C with A lower triangular and k = m. */
struct shape {
    bool solve;
    size_t m, n, k;
    bool transpose_a, transpose_b;
    bool ordinary_memory; /* from malloc(), so that the library has to stage it */
};

double shape_flops(struct shape shape);
double shape_bytes(struct shape shape);
const char *shape_routine(struct shape shape);

struct problem;

/* Each of these prints the cause when it fails. */

/* Connects to the daemon. */
struct problem *problem_create(struct shape shape, uint64_t seed);
bool problem_run(struct problem *problem);
/* Judges the run against a rounding bound, and restores C for the next. */
bool problem_check(struct problem *problem);
void problem_destroy(struct problem *problem);

#endif
