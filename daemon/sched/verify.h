/* Verification, as a filter on a job's two counters: columns are noted before the job may read
 * them, and judged before the client hears that they are done. The pool does the sums. */
#ifndef DGEMMD_VERIFY_H
#define DGEMMD_VERIFY_H

#include "daemon/sched/state.h"

/* NULL when out of memory. Pass it to free(). */
struct verification *verification_create(const struct task *task, uint64_t seed);
bool verification_busy(const struct verification *verification);

/* Fills `op` with the job's next check, if one is due. */
bool verification_next(struct sched_job *job, struct op *op);
void verification_done(struct sched_job *job, const struct op *op);

#endif
