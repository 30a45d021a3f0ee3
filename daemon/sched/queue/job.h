/* The small changes to a job that the rest of the queue makes. None of them starts or ends one. */
#ifndef DGEMMD_SCHED_QUEUE_JOB_H
#define DGEMMD_SCHED_QUEUE_JOB_H

#include "daemon/sched/queue/private.h"

/* Something has changed, so jobs_start_and_end_then_unlock() is to look at the job. */
void job_mark_due(struct sched_job *job);
/* One thing less keeps the job from starting. */
void job_clear_obstacle(struct sched_job *job);
/* The job is to end early, with this result unless it already has one. */
void job_stop(struct sched_job *job, enum job_result result);
/* Puts its progress or its end in the news. */
void job_announce(struct sched_job *job);

/* Makes it wait for the jobs in its options. */
void job_follow(struct sched_job *job, struct sched_job *const *after);
/* As it ends: its followers wait no longer, and fail if it has. */
void job_end_dependencies(struct sched_job *job);

/* Whether workers have taken all that an active job's gate has let through. */
bool job_waits_at_gate(const struct sched_job *job);
/* Brings up to date whether workers see the job. */
void job_update_visibility(struct sched_job *job);

#endif
