/* Which jobs touch which held matrices, worked out once, as each job or hold arrives. Jobs that
 * touch a held matrix run in the order of submission, unless both only read it. */
#ifndef DGEMMD_SCHED_QUEUE_USE_H
#define DGEMMD_SCHED_QUEUE_USE_H

#include "daemon/sched/queue/private.h"

/* Before a job is enlisted: finds the holds that it touches. False when out of memory. */
bool uses_find_holds(struct sched_job *job);
/* Adds a hold to its client's. Finds the jobs that touch it, and the holds that its release
 * will, so that releasing needs no memory. False when out of memory. */
bool uses_add_hold(struct sched_hold *hold);
/* The job lines up at each of its holds. Each turn that it must wait for is one of its obstacles.
 */
void uses_line_up(struct sched_job *job);

/* After these, the jobs whose last obstacle has gone are due. */
void uses_drop_job(struct sched_job *job);
void uses_drop_hold(struct sched_hold *hold);

#endif
