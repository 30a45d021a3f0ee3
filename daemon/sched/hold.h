/* What holds mean for a job: what it finds on the devices. */
#ifndef DGEMMD_HOLD_H
#define DGEMMD_HOLD_H

#include "daemon/sched/state.h"

/* Whether a hung device may yet write to a held matrix that the job touches. */
bool holds_are_stuck(const struct sched_job *job);

enum holds_state { HOLDS_READY, HOLDS_WRITING_BACK, HOLDS_LOST, HOLDS_SPOILT };

/* Brings host memory up to date wherever the job will use it. If that takes time, the job is
 * stirred when it should call again. */
enum holds_state holds_prepare(struct sched_job *job);

/* As the job starts: outdates the panels that it overwrites, and finds the holds that it uses. */
void holds_attach(struct sched_job *job);

/* Once it is planned: marks the blocks that wait on a device. False when out of memory. */
bool holds_attach_blocks(struct sched_job *job);

/* As the job ends. */
void holds_detach(struct sched_job *job);

#endif
