/* A job's life: waiting for its turn, running, winding down, and its news. */
#ifndef DGEMMD_JOB_H
#define DGEMMD_JOB_H

#include "daemon/sched/state.h"

/* Puts a job whose uses have been found behind its client's others. */
void job_enlist(struct sched_job *job, struct sched_job *const *after);

/* Starts or ends the job if it can, and reports progress. */
void job_advance(struct sched_job *job);

/* One thing less keeps the job from starting. */
void job_clear_obstacle(struct sched_job *job);

/* Whether workers have taken all that its gate has let through. */
bool job_waits_at_gate(const struct sched_job *job);

/* Brings its place among its client's runnable and claimed jobs up to date. */
void job_file(struct sched_job *job);

/* The job is to end early, with this result unless it already has one. */
void job_stop(struct sched_job *job, enum job_result result);

/* Makes blocks of the columns that its gate has let through, once the earlier ones are taken. */
void job_open_columns(struct sched_job *job);

/* Ends a waiting job that has been computed on the spot. */
void job_end_computed(struct sched_job *job);

#endif
