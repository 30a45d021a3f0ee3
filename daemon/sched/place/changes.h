/* Changes that someone else must hear of. */
#ifndef DGEMMD_SCHED_PLACE_CHANGES_H
#define DGEMMD_SCHED_PLACE_CHANGES_H

#include "daemon/sched/place/private.h"

/* queue/ is to look at the job again, or no longer. */
void job_note_change(struct place_job *job);
void job_forget_change(struct place_job *job);
/* It gets no more blocks. Its first failure is the one reported. */
void job_fail(struct place_job *job, enum place_failure failure);

/* Call after anything that may flush, evict or lose a resident of the device. Frees the blocks of
 * those that have left for other workers, and wakes whoever that gives work. */
void follow_residents(struct place_worker *device);

#endif
