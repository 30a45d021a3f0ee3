/* The three steps of randomised verification. See `struct check`. A matrix with a structure must
 * be whole. */
#ifndef DGEMMD_CHECK_H
#define DGEMMD_CHECK_H

#include "daemon/sched/worker.h"

/* `columns` are a's. */
void check_weigh(const struct check *check, struct range columns);
/* Call before anything writes these columns of c. For TASK_APPLY it needs every weight. */
void check_before(const struct check *check, struct range columns);
/* False if a column is further off than rounding explains. Needs every weight. A column passes
 * unjudged if its input is not finite, or is large enough to overflow. */
bool check_after(const struct check *check, struct range columns);

#endif
