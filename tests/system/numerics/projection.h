/* Checks of large results in quadratic time: both sides of the equation are multiplied by a random
 * vector of positive integers, which one wrong element cannot survive. */
#ifndef DGEMMD_TESTS_PROJECTION_H
#define DGEMMD_TESTS_PROJECTION_H

#include "tests/system/support/support.h"

/* Within the rounding bound, and with every guard intact. */
bool product_projects_right(const struct product *product, struct rng *rng);
bool solve_projects_right(const struct solve *solve, struct rng *rng);
/* With no allowance at all, for small integers. */
bool product_projects_exactly(const struct product *product, struct rng *rng);

#endif
