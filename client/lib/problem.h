/* A call in the one form that the stager cuts up: the columns of `c` are independent of each other,
 * and are the ones that an outcome counts. Plain functions of plain data. */
#ifndef DGEMMC_PROBLEM_H
#define DGEMMC_PROBLEM_H

#include "client/lib/invocation.h"
#include "client/lib/view.h"

/* A product is c = alpha a b + beta c, where a.cols is 0 if the call reads no input.
 * A solve is c = inverse(a) (beta c), and its `b` has no rows. */
struct problem {
    bool solve, upper, unit_diagonal;
    double alpha, beta;
    struct view a, b, c;
};

/* The call's output must not be empty. */
struct problem problem_of(const struct invocation *invocation);

/* The way back, with default options. */
struct invocation problem_invocation(const struct problem *problem);

#endif
