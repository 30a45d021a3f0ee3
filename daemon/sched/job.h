/* A job's life: waiting for its turn, running, winding down, and its news. */
#ifndef DGEMMD_JOB_H
#define DGEMMD_JOB_H

#include "daemon/sched/state.h"

/* Starts and ends those of the client's jobs that can, and reports progress. */
void jobs_advance(struct sched_client *client);

/* The job is to end early, with this result unless it already has one. */
void job_stop(struct sched_job *job, enum job_result result);

/* Makes blocks of the columns that its gate has let through, once the earlier ones are taken. */
void job_open_columns(struct sched_job *job);

/* Ends a waiting job that has been computed on the spot. */
void job_end_computed(struct sched_job *job);

#endif
