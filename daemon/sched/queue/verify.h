/* Verification, as a filter on a job's two counters: columns are noted before the job may read
 * them, and judged before the client hears that they are done. The pool does the sums. */
#ifndef DGEMMD_SCHED_QUEUE_VERIFY_H
#define DGEMMD_SCHED_QUEUE_VERIFY_H

#include "daemon/sched/step.h"

struct verification;

size_t verification_bytes(const struct task *task);
/* NULL when out of memory. Pass it to free(). */
struct verification *verification_create(const struct task *task, uint64_t seed);

/* The leading columns that the job may work on, and that have passed. */
size_t verification_noted(const struct verification *verification);
size_t verification_passed(const struct verification *verification);
bool verification_is_busy(const struct verification *verification);
/* Whether any of the first `ready` columns has yet to be handed out for judging. */
bool verification_is_due(const struct verification *verification, size_t ready);

/* Fills in the next check, if one is due with so many columns ready and computed. */
bool verification_next(struct verification *verification, size_t ready, size_t computed,
                       struct step *step);
/* Returns whether one of its passes has no more steps in flight, and so may have moved on. */
bool verification_step_done(struct verification *verification, const struct step *step);

#endif
