/* What holds mean for a job: whom it must follow, and what it finds on the devices. */
#ifndef DGEMMD_HOLD_H
#define DGEMMD_HOLD_H

#include "daemon/sched/state.h"

/* Jobs that touch a held matrix run in the order of submission, unless both only read it. A pass
 * goes over a client's jobs, oldest first, noting each one that has not ended. */
void holds_begin_pass(struct sched_client *client);
bool holds_in_the_way(const struct sched_job *job);
void holds_note(const struct sched_job *job);

enum holds_state { HOLDS_READY, HOLDS_WRITING_BACK, HOLDS_LOST };

/* Brings host memory up to date wherever the job will use it. Call until it is no longer busy. */
enum holds_state holds_prepare(struct sched_job *job);

/* As the job starts: outdates the panels that it overwrites, and finds the holds that it uses. */
void holds_attach(struct sched_job *job);

/* Once it is planned: marks the blocks that wait on a device. False when out of memory. */
bool holds_attach_blocks(struct sched_job *job);

/* As the job ends. */
void holds_detach(struct sched_job *job);

#endif
